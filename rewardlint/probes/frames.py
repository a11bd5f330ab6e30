"""Pictures of an episode, where the environment renders."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rewardlint.envs.simulator import Actor, Simulator
from rewardlint.evidence.base import Floats
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.errors import RewardlintError
from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Scripted

if TYPE_CHECKING:
    from PIL.Image import Image

STRIP_FRAMES = 6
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


def strips(lab: Lab, episodes: dict[str, Episode]) -> dict[str, tuple[bytes, ...]]:
    """A few PNG frames of each. Pictures are an extra, so any failure to render only leaves them out."""
    try:
        return {
            name: tuple(_encoded(picture, "PNG") for picture in _film(lab, episode, STRIP_FRAMES, STRIP_SIZE))
            for name, episode in episodes.items()
        }
    except Exception:
        return {}


def animation(lab: Lab, episodes: Sequence[Episode]) -> bytes:
    """The episodes side by side, as a GIF."""
    from PIL import Image

    try:
        every = max(map(len, episodes)) // GIF_FRAMES + 1
        films = [_film(lab, episode, len(episode) // every + 1, GIF_SIZE) for episode in episodes]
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


def _film(lab: Lab, episode: Episode, count: int, size: tuple[int, int]) -> list["Image"]:
    from PIL import Image

    try:
        sim = lab.fresh(render_mode="rgb_array")
    except RewardlintError:  # Its constructor takes no render mode.
        sim = lab.fresh()
        sim.env.unwrapped.render_mode = "rgb_array"
    camera = _Camera(episode, set(np.linspace(0, len(episode), count).astype(int).tolist()), [])
    sim.play(camera, episode.seed, len(episode.actions))
    pictures = [Image.fromarray(picture) for picture in (*camera.pictures, np.array(sim.env.render()))]
    for picture in pictures:
        picture.thumbnail(size)
    return pictures


def _encoded(picture: "Image", kind: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, kind, **options)
    return buffer.getvalue()
