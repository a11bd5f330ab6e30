"""Turn any observation into a short flat vector, as a copy: environments reuse their buffers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import Space, spaces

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
