"""Read recorded episodes from an .npz file or a Minari data set. Neither runs any code."""

import json
import os
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rewardlint.envs.tracebacks import one_line
from rewardlint.evidence.errors import RewardlintError

# Episodes past this many are not read.
MOST_EPISODES = 100
MOST_BYTES = 2**31
# The names that an array may have in an .npz file.
NAMES = {
    "actions": ("actions", "action", "acts"),
    "seeds": ("seeds", "seed"),
    "lengths": ("lengths", "episode_lengths"),
    "starts": ("episode_starts",),
    "observations": ("observations", "obs"),
    "terminated": ("terminated",),
}


@dataclass(frozen=True, eq=False)
class Recording:
    name: str
    seed: int | None
    # One for each step, and for observations perhaps one more.
    actions: list[Any]
    observations: list[Any]
    terminated: bool | None = None


def read_recordings(given: str, start: Path, action_size: int) -> tuple[list[Recording], int]:
    """The first episodes, and how many there are."""
    path = start / Path(given).expanduser()
    if path.is_file() and path.suffix not in (".json", ".hdf5"):
        return _from_npz(path, given, action_size)
    home = Path(os.environ.get("MINARI_DATASETS_PATH", Path.home() / ".minari" / "datasets"))
    places = (path.parent if path.is_file() else path, path / "data", home / given / "data")
    if data := next((place for place in places if (place / "metadata.json").is_file()), None):
        return _from_minari(data, given)
    raise RewardlintError(
        f"{given} is no .npz file, Minari folder or id of a Minari data set on this machine."
    )


def _from_npz(path: Path, given: str, action_size: int) -> tuple[list[Recording], int]:
    arrays = _arrays(path, given)
    actions, seeds = arrays["actions"], np.ravel(arrays["seeds"]) if "seeds" in arrays else None
    if seeds is not None and ((seeds < 0).any() or (seeds != np.rint(seeds)).any()):
        raise RewardlintError(f"{given}: `seeds` must be whole numbers, none below 0.")
    # One row for each episode, padded to the longest.
    in_rows = actions.ndim > 1 and np.prod(actions.shape[1:]) != action_size
    in_rows |= actions.ndim > 2 and "lengths" in arrays and len(actions) != arrays["lengths"].sum()
    if np.prod(actions.shape[1 + in_rows :]) != action_size or not actions.size:
        raise RewardlintError(
            f"{given}: `actions` has the shape {actions.shape}, but one action is {action_size} number(s)."
        )
    lengths = _lengths(arrays, in_rows, given)
    if seeds is not None and len(seeds) != len(lengths):
        raise RewardlintError(
            f"{given} has {len(seeds)} seeds for {len(lengths)} episode(s). "
            "Give one seed for each episode, and each episode's number of steps as `lengths`."
        )
    ends = np.cumsum(lengths)
    observations, terminated = arrays.get("observations"), arrays.get("terminated")
    extra = 0 if observations is None or in_rows else (len(observations) - len(actions)) / len(lengths)
    if extra not in (0, 1) or (in_rows and observations is not None and len(observations) != len(lengths)):
        raise RewardlintError(
            f"{given}: `observations` must hold one for each step, or one more for each episode."
        )
    if terminated is not None and terminated.size != len(lengths):
        if terminated.size != actions.size // action_size:
            raise RewardlintError(
                f"{given}: `terminated` must hold a flag for each episode or for each step."
            )
        terminated = terminated[np.arange(len(lengths)), lengths - 1] if in_rows else terminated[ends - 1]

    def rows(array: Any, at: int, more: int) -> list[Any]:
        if in_rows:
            return list(array[at][: lengths[at] + more])
        return list(array[ends[at] - lengths[at] + at * more : ends[at] + (at + 1) * more])

    recordings = [
        Recording(
            f"episode {at} of {given}",
            None if seeds is None else int(seeds[at]),
            rows(actions, at, 0),
            [] if observations is None else rows(observations, at, int(extra or in_rows)),
            None if terminated is None else bool(np.ravel(terminated)[at]),
        )
        for at in range(min(len(lengths), MOST_EPISODES))
    ]
    return recordings, len(lengths)


def _arrays(path: Path, given: str) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(each.file_size for each in archive.infolist()) > MOST_BYTES:
                raise RewardlintError(f"{given} holds over 2 GiB. Save fewer episodes, or no observations.")
        with np.load(path, allow_pickle=False) as file:
            held = file.files
            arrays = {key: file[name] for key, names in NAMES.items() for name in names[::-1] if name in held}
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        pickled = (
            " Join the episodes with np.concatenate, and give `lengths`." if "pickle" in str(error) else ""
        )
        raise RewardlintError(
            f"{given} is not an .npz file of plain arrays ({one_line(error)}).{pickled}"
        ) from None
    if "actions" not in arrays:
        raise RewardlintError(f"{given} has no array `actions`. It holds: {', '.join(held) or 'nothing'}.")
    for key, array in arrays.items():
        if not isinstance(array, np.ndarray) or array.dtype.kind not in "fiub":
            raise RewardlintError(f"{given}: `{key}` must hold numbers.")
    return arrays | {"actions": np.atleast_1d(arrays["actions"])}


def _lengths(arrays: Mapping[str, Any], in_rows: bool, given: str) -> Any:
    actions = arrays["actions"]
    if "lengths" in arrays:
        lengths = np.ravel(arrays["lengths"]).astype(int)
    elif "starts" in arrays and not in_rows:
        lengths = np.diff([*np.flatnonzero(arrays["starts"]), len(actions)])
    else:
        lengths = np.full(len(actions), actions.shape[1]) if in_rows else np.array([len(actions)])
    fits = (
        len(lengths) == len(actions) and max(lengths) <= actions.shape[1]
        if in_rows
        else lengths.sum() == len(actions)
    )
    if not fits or (lengths < 1).any():
        raise RewardlintError(
            f"{given}: the episodes' lengths ({lengths.sum()} steps in all, each above 0) do not fit "
            f"`actions`, whose shape is {actions.shape}."
        )
    return lengths


def _from_minari(data: Path, given: str) -> tuple[list[Recording], int]:
    try:
        from minari.dataset.minari_storage import MinariStorage

        metadata = json.loads((data / "metadata.json").read_bytes())
        # Minari would otherwise import and build the environment that the file names.
        if not {"observation_space", "action_space"} <= metadata.keys():
            raise RewardlintError(f"{given} does not store its spaces. Save it again with a current Minari.")
        storage = MinariStorage.read(data)
        first = range(min(storage.total_episodes, MOST_EPISODES))
        recordings = [
            Recording(
                f"episode {at} of {given}",
                None if facts.get("seed") in (None, "None") else int(facts["seed"]),
                list(_steps(episode["actions"])),
                # Images are stored as JPEG, and would never match.
                [] if _has_images(storage) else list(_steps(episode["observations"])),
                bool(episode["terminations"][-1]),
            )
            for at, episode, facts in zip(
                first, storage.get_episodes(first), storage.get_episode_metadata(first), strict=True
            )
        ]
        return recordings, storage.total_episodes
    except ImportError:
        raise RewardlintError(f"Reading {given} needs Minari: pip install 'rewardlint-gym[minari]'") from None
    except RewardlintError:
        raise
    except Exception as error:
        raise RewardlintError(f"{given} cannot be read as a Minari data set ({one_line(error)}).") from None


def _has_images(storage: Any) -> bool:
    from minari.dataset.minari_storage import is_image_space

    space = storage.observation_space
    parts = getattr(space, "spaces", [space])
    return any(map(is_image_space, parts.values() if isinstance(parts, Mapping) else parts))


def _steps(column: Any) -> Iterator[Any]:
    """Minari keeps a Dict or Tuple of arrays. This gives one Dict or Tuple for each step."""
    if isinstance(column, Mapping):
        return (
            dict(zip(column, row, strict=True)) for row in zip(*map(_steps, column.values()), strict=True)
        )
    return zip(*map(_steps, column), strict=True) if isinstance(column, tuple) else iter(column)
