"""One view of the supported action spaces: flat vectors, a few candidates, and masks."""

import itertools
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from rewardlint.evidence.base import Bools, Floats
from rewardlint.evidence.errors import RewardlintError

# Up to this many discrete actions are all tried; beyond it, a sample.
MAX_LISTED = 128
# Bounds beyond this stand for "no limit"; such actions are probed within one unit of zero.
UNBOUNDED = 1e8


class Actions(ABC):
    continuous = False
    bounded = True
    low: Floats
    high: Floats
    # How many scores `decide` takes.
    outputs: int
    # Flat vectors: every action, if `listed`, else a spread of them.
    candidates: Floats
    listed = False

    @abstractmethod
    def native(self, vector: Any) -> Any:
        """The action as the environment takes it."""

    @abstractmethod
    def sample(self, rng: np.random.Generator, count: int) -> Floats:
        """Uniformly random flat vectors."""

    @abstractmethod
    def decide(self, scores: Floats, mask: Bools | None) -> Any:
        """The action that a policy's outputs stand for."""

    @abstractmethod
    def scores(self, vectors: Floats) -> Floats:
        """Outputs from which `decide` gives these actions."""

    def natives(self, vectors: Floats) -> list[Any]:
        return [self.native(vector) for vector in vectors]

    def fits(self, vectors: Floats) -> bool:
        if vectors.shape[1] != len(self.low):
            return False
        return self.continuous or np.array_equal(vectors, np.clip(np.rint(vectors), self.low, self.high))

    def allowed(self, action: Any, mask: Bools, rng: np.random.Generator) -> Any:
        """The action, or a random legal one if the mask forbids it."""
        wanted = self.scores(np.reshape(action, (1, -1)))[0]
        return self.decide(wanted + 0.5 * rng.random(self.outputs), mask)


class BoxActions(Actions):
    continuous = True

    def __init__(self, space: spaces.Box) -> None:
        self.shape, self.dtype = space.shape, space.dtype
        low, high = space.low.ravel().astype(float), space.high.ravel().astype(float)
        self.bounded = bool((np.abs([low, high]) < UNBOUNDED).all())
        self.limits = (low, high)
        self.zero = np.clip(0.0, low, high)
        self.low = np.where(low > -UNBOUNDED, low, self.zero - 1)
        self.high = np.where(high < UNBOUNDED, high, self.zero + 1)
        self.middle, self.reach = (self.high + self.low) / 2, (self.high - self.low) / 2
        self.outputs = len(low)
        self.whole = np.issubdtype(space.dtype, np.integer)
        self.candidates = self.middle + self.reach * self._grid()

    def _grid(self) -> Floats:
        size = self.outputs
        if size <= 2:
            return np.array(list(itertools.product(np.linspace(-1, 1, 5 if size == 1 else 3), repeat=size)))
        axes = np.eye(size)[:8]
        return np.vstack([np.zeros(size), axes, -axes, self.corners(8)])

    def corners(self, most: int) -> Floats:
        """Sign patterns: all of them, or the two uniform ones and a fixed sample."""
        if 2**self.outputs <= most:
            return np.array(list(itertools.product((-1.0, 1.0), repeat=self.outputs)))
        signs = np.random.default_rng(0).choice((-1.0, 1.0), (most, self.outputs))
        signs[0], signs[1] = -1, 1
        return signs

    def native(self, vector: Any) -> Any:
        return self.natives(np.reshape(vector, (1, -1)))[0]

    def natives(self, vectors: Floats) -> list[Any]:
        # Rounding must never put an action outside the space.
        inside = np.clip(np.rint(vectors) if self.whole else vectors, *self.limits)
        return list(inside.astype(self.dtype).reshape(-1, *self.shape))

    def sample(self, rng: np.random.Generator, count: int) -> Floats:
        return rng.uniform(self.low, self.high, (count, self.outputs))

    def decide(self, scores: Floats, mask: Bools | None) -> Any:
        inside = np.minimum(np.maximum(self.middle + self.reach * scores, self.low), self.high)
        return (np.rint(inside) if self.whole else inside).astype(self.dtype).reshape(self.shape)

    def scores(self, vectors: Floats) -> Floats:
        return np.asarray((vectors - self.middle) / np.where(self.reach > 0, self.reach, 1))


class ChoiceActions(Actions):
    """Several choices at once: MultiDiscrete and MultiBinary."""

    def __init__(self, sizes: Any, starts: Any, space: Space[Any]) -> None:
        self.shape, self.dtype = space.shape or (), space.dtype
        self.sizes = np.ravel(sizes).astype(int)
        self.low = np.ravel(starts) + np.zeros(len(self.sizes))
        self.high = self.low + self.sizes - 1
        self.offsets = np.cumsum(self.sizes) - self.sizes
        self.groups = [slice(at, at + size) for at, size in zip(self.offsets, self.sizes, strict=True)]
        self.outputs = int(self.sizes.sum())
        self.listed = bool(np.prod(self.sizes, dtype=float) <= MAX_LISTED)
        if self.listed:
            self.candidates = self.low + np.array(list(np.ndindex(*self.sizes)))
        else:
            plain = [self.low, (self.low + self.high) // 2, self.high]
            self.candidates = np.unique(
                np.vstack([*plain, self.sample(np.random.default_rng(0), 13)]), axis=0
            )

    def native(self, vector: Any) -> Any:
        return np.array(vector, self.dtype).reshape(self.shape)

    def sample(self, rng: np.random.Generator, count: int) -> Floats:
        return np.asarray(self.low + rng.integers(self.sizes, size=(count, len(self.sizes))))

    def decide(self, scores: Floats, mask: Bools | None) -> Any:
        if mask is not None:
            scores = np.where(mask, scores, -np.inf)
        return self.native(self.low + [scores[group].argmax() for group in self.groups])

    def scores(self, vectors: Floats) -> Floats:
        scores = np.zeros((len(vectors), self.outputs))
        np.put_along_axis(scores, (vectors - self.low).astype(int) + self.offsets, 1.0, axis=1)
        return scores


class DiscreteActions(ChoiceActions):
    """Actions are NumPy integers of the space's type, as from `sample` and from training libraries."""

    def __init__(self, space: "spaces.Discrete[Any]") -> None:
        super().__init__(space.n, space.start, space)
        self.start = int(space.start)
        self.values = np.arange(self.start, self.start + int(space.n)).astype(space.dtype)

    def native(self, vector: Any) -> Any:
        return np.ravel(vector).astype(self.dtype)[0]

    def natives(self, vectors: Floats) -> list[Any]:
        return list(np.ravel(vectors).astype(self.dtype))

    def decide(self, scores: Floats, mask: Bools | None) -> Any:
        return self.values[(scores if mask is None else np.where(mask, scores, -np.inf)).argmax()]

    def allowed(self, action: Any, mask: Bools, rng: np.random.Generator) -> Any:
        return action if mask[int(action) - self.start] else self.decide(rng.random(self.outputs), mask)


def actions_of(space: Space[Any]) -> Actions:
    if isinstance(space, spaces.Discrete):
        return DiscreteActions(space)
    if isinstance(space, spaces.MultiDiscrete):
        return ChoiceActions(space.nvec, space.start, space)
    if isinstance(space, spaces.MultiBinary):
        return ChoiceActions(np.full(space.shape, 2), 0, space)
    if isinstance(space, spaces.Box):
        return BoxActions(space)
    raise RewardlintError(
        f"Actions of type {type(space).__name__} are not supported. Wrap the environment so that they are "
        "Discrete, MultiDiscrete, MultiBinary or Box, or a Tuple or Dict of those."
    )
