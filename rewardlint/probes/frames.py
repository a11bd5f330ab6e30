"""Pictures of an episode, where the environment renders."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rewardlint.envs.simulator import Actor, Simulator
from rewardlint.evidence.base import Floats
from rewardlint.evidence.conduct import Frame
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.errors import RewardlintError
from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Scripted

if TYPE_CHECKING:
    from PIL.Image import Image

STRIP_SIZE = (240, 240)
GIF_FRAMES = 200
GIF_SIZE = (400, 400)
GIF_MILLISECONDS = 80


@dataclass
class _Camera:
    """A policy that takes a picture before some of its steps."""

    episode: Episode
    steps: set[int]
    pictures: list[Any]

    def start(self, sim: Simulator, seed: int) -> Actor:
        act = Scripted(self.episode.actions).start(sim, seed)

        def film(seen: Floats, t: int) -> Any:
            if t in self.steps:
                self.pictures.append(np.array(sim.env.render()))
            return act(seen, t)

        return film


def strips(lab: Lab, shots: Mapping[str, tuple[Episode, Sequence[int]]]) -> dict[str, tuple[Frame, ...]]:
    """Each episode after these steps. Pictures are an extra, so a failure to render only leaves them out."""
    try:
        return {
            name: tuple(
                Frame(step, _encoded(picture, "PNG"))
                for step, picture in zip(steps, _film(lab, episode, steps, STRIP_SIZE), strict=False)
            )
            for name, (episode, steps) in shots.items()
        }
    except Exception:
        return {}


def animation(lab: Lab, episodes: Sequence[Episode]) -> bytes:
    """The episodes side by side, as a GIF."""
    from PIL import Image

    try:
        every = max(map(len, episodes)) // GIF_FRAMES + 1
        films = [_film(lab, e, [*range(0, len(e), every), len(e)], GIF_SIZE) for e in episodes]
    except Exception as error:
        raise RewardlintError(
            f'The environment does not render with render_mode="rgb_array": {error}'
        ) from None
    width, height = films[0][0].size
    frames = [Image.new("RGB", (width * len(films), height)) for _ in range(max(map(len, films)))]
    for at, frame in enumerate(frames):
        for column, film in enumerate(films):
            frame.paste(film[min(at, len(film) - 1)], (column * width, 0))
    return _encoded(
        frames[0], "GIF", save_all=True, append_images=frames[1:], duration=GIF_MILLISECONDS, loop=0
    )


def _film(lab: Lab, episode: Episode, steps: Sequence[int], size: tuple[int, int]) -> list["Image"]:
    """A picture after each of these steps, which are in order. Nothing is played past the last."""
    from PIL import Image

    try:
        sim = lab.fresh(render_mode="rgb_array")
    except RewardlintError:  # Its constructor takes no render mode.
        sim = lab.fresh()
        sim.env.unwrapped.render_mode = "rgb_array"
    camera = _Camera(episode, set(steps), [])
    sim.play(camera, episode.seed, max(steps[-1], 1))
    pictures = [Image.fromarray(picture) for picture in (*camera.pictures, np.array(sim.env.render()))]
    for picture in pictures:
        picture.thumbnail(size)
    return pictures


def _encoded(picture: "Image", kind: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, kind, **options)
    return buffer.getvalue()
