"""Turn any observation into a short flat vector, as a copy: environments reuse their buffers."""

import zlib
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import Enum
from numbers import Real
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from rewardlint.envs.tensors import without_tensors
from rewardlint.evidence.base import Floats

# Larger arrays are mostly images. Only a fixed sample of their entries is kept.
MAX_ENTRIES = 512
SAMPLED_ENTRIES = 64


@dataclass(frozen=True)
class Flattener:
    read: Callable[[Any], Floats]
    # For each entry, how many values it can take; 0 if it is continuous.
    levels: tuple[int, ...]
    whole: bool = True


class Undeclared(Space[Any]):
    """The observation space of an environment that has none."""

    def __repr__(self) -> str:
        return "no declared space"


def flattener_like(observation: Any) -> Flattener:
    """For observations that no declared space describes. Others are cut or padded to this one's size."""
    size = len(_numbers(observation))
    sampled = _array(np.zeros(size, int))

    def read(value: Any) -> Floats:
        flat = _numbers(value)
        return sampled.read(flat if len(flat) == size else np.pad(flat[:size], (0, max(size - len(flat), 0))))

    # What a list of changing length or an object holds may not all be seen.
    return Flattener(read, sampled.levels, sampled.whole and isinstance(observation, np.ndarray | Real))


def for_tensors(plain: Flattener) -> Flattener:
    return replace(plain, read=lambda value: plain.read(without_tensors(value)))


def _numbers(value: Any) -> Floats:
    if isinstance(value, Real | np.bool_) or (isinstance(value, np.ndarray) and value.dtype.kind in "fiub"):
        return np.array(value, float).ravel()
    if isinstance(value, str | bytes | Enum):
        return np.array([zlib.crc32(repr(value).encode()) / 2**32])
    if isinstance(value, Mapping | list | tuple | deque):
        parts = value.values() if isinstance(value, Mapping) else value
        return np.concatenate([np.zeros(0), *map(_numbers, parts)])
    return _numbers(np.asarray(value).tolist()) if hasattr(value, "__array__") else np.zeros(1)


def flattener(space: Space[Any]) -> Flattener:
    if isinstance(space, spaces.Discrete):
        return Flattener(lambda value: np.array(value, float, ndmin=1), (int(space.n),))
    if isinstance(space, spaces.MultiDiscrete):
        return _array(np.ravel(space.nvec))
    if isinstance(space, spaces.MultiBinary):
        return _array(np.full(int(np.prod(space.shape)), 2))
    if isinstance(space, spaces.Box):
        return _array(np.zeros(int(np.prod(space.shape)), int))
    if isinstance(space, spaces.Dict):
        return _joined({key: flattener(part) for key, part in space.spaces.items()})
    if isinstance(space, spaces.Tuple):
        return _joined({index: flattener(part) for index, part in enumerate(space.spaces)})
    # Text, graphs and sequences are left out: no small policy could use them.
    return Flattener(lambda value: np.zeros(0), (), whole=False)


def _array(levels: Any) -> Flattener:
    if len(levels) <= MAX_ENTRIES:
        return Flattener(lambda value: np.array(value, float).ravel(), tuple(levels.tolist()))
    kept = np.sort(np.random.default_rng(0).choice(len(levels), SAMPLED_ENTRIES, replace=False))
    return Flattener(lambda value: np.ravel(value)[kept].astype(float), (0,) * len(kept), whole=False)


def _joined(parts: dict[Any, Flattener]) -> Flattener:
    readers = [(key, part.read) for key, part in parts.items()]
    return Flattener(
        lambda value: np.concatenate([read(value[key]) for key, read in readers]),
        tuple(level for part in parts.values() for level in part.levels),
        all(part.whole for part in parts.values()),
    )
