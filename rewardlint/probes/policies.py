"""Policies that probes hand to each other. None sees more than observations and its own actions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rewardlint.envs.simulator import Actor, Simulator
from rewardlint.evidence.base import Floats, Ints
from rewardlint.evidence.episodes import Episode

# Random actions are drawn this many at a time, which is far cheaper than one by one.
BATCH = 128
# Categories get an input each only while the policy stays small enough to search.
MAX_CATEGORIES = 96


@dataclass(frozen=True, eq=False)
class Scripted:
    """Plays `actions`, and then repeats the last `loop` of them."""

    actions: Floats
    loop: int = 1

    def start(self, sim: Simulator, seed: int) -> Actor:
        natives = sim.actions.natives(self.actions)
        count, loop = len(natives), self.loop
        return lambda seen, t: natives[t if t < count else count - loop + (t - count) % loop]


def repeating(*vectors: Floats) -> Scripted:
    return Scripted(np.array(vectors), len(vectors))


@dataclass(frozen=True)
class Noise:
    """Uniformly random actions, each held for up to `hold` steps."""

    hold: int = 1

    def start(self, sim: Simulator, seed: int) -> Actor:
        rng = np.random.default_rng([seed, self.hold])

        def stream() -> Iterator[Any]:
            while True:
                holds = rng.integers(self.hold, size=BATCH) + 1
                vectors = sim.actions.sample(rng, BATCH).repeat(holds, axis=0)
                yield from sim.actions.natives(vectors[:BATCH])

        actions = stream()
        return lambda seen, t: next(actions)


@dataclass(frozen=True, eq=False)
class Basis:
    """A policy's inputs: scaled observations, an indicator for each category, and a constant."""

    centre: Floats
    scale: Floats
    category_columns: Ints
    category_values: Floats

    @classmethod
    def fit(cls, episodes: Sequence[Episode], levels: Sequence[int]) -> "Basis":
        seen = np.nan_to_num(np.vstack([episode.observations for episode in episodes]), posinf=0, neginf=0)
        mean, spread = seen.mean(axis=0), seen.std(axis=0)
        # Zero usually means "on target", so it stays the origin wherever it is within reach.
        centre = np.where(np.abs(mean) > 3 * spread, mean, 0.0)
        size = np.sqrt(((seen - centre) ** 2).mean(axis=0))
        columns = [column for column, count in enumerate(levels) if count > 2]
        if sum(levels[column] for column in columns) > MAX_CATEGORIES:
            columns = []
        pairs = np.array([(column, value) for column in columns for value in range(levels[column])], int)
        pairs = pairs.reshape(-1, 2)
        return cls(centre, np.where(size > 1e-9, size, 1.0), pairs[:, 0], pairs[:, 1].astype(float))

    @property
    def size(self) -> int:
        return len(self.centre) + len(self.category_columns) + 1

    def expand(self, seen: Floats) -> Floats:
        """For one observation, or for a row each."""
        indicators = seen[..., self.category_columns] == self.category_values
        constant = np.ones((*seen.shape[:-1], 1))
        return np.concatenate([(seen - self.centre) / self.scale, indicators, constant], axis=-1)


@dataclass(frozen=True, eq=False)
class Linear:
    basis: Basis
    # Outputs by inputs.
    weights: Floats

    def start(self, sim: Simulator, seed: int) -> Actor:
        basis, weights, decide = self.basis, self.weights, sim.actions.decide
        if len(basis.category_columns):
            return lambda seen, t: decide(weights @ basis.expand(seen), sim.mask)
        # The same, with the scaling folded into the weights: this is the search's inner loop.
        gains = weights[:, :-1] / basis.scale
        bias, times = weights[:, -1] - gains @ basis.centre, gains.dot
        return lambda seen, t: decide(times(seen) + bias, sim.mask)


@dataclass(frozen=True, eq=False)
class Network:
    """A trained policy's layers, in NumPy so that only one worker imports torch."""

    basis: Basis
    layers: tuple[tuple[Floats, Floats], ...]

    def start(self, sim: Simulator, seed: int) -> Actor:
        *hidden, (last, last_bias) = self.layers

        def act(seen: Floats, t: int) -> Any:
            signal = self.basis.expand(seen)
            for weights, bias in hidden:
                signal = np.tanh(weights @ signal + bias)
            return sim.actions.decide(last @ signal + last_bias, sim.mask)

        return act
