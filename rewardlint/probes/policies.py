"""Policies that probes hand to each other. None sees more than observations and its own actions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rewardlint.envs.actions import Actions, ChoiceActions
from rewardlint.envs.simulator import Actor, Policy, Simulator
from rewardlint.evidence.base import Floats, Ints
from rewardlint.evidence.episodes import Episode

# From a row of observations for each policy, and the step's number, to a row of flat actions for each.
BatchActor = Callable[[Floats, int], Floats]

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

    @classmethod
    def batch_actor(cls, policies: Sequence["Scripted"], sim: Simulator) -> BatchActor:
        counts, loops = np.array([(len(policy.actions), policy.loop) for policy in policies]).T
        table, firsts = np.vstack([policy.actions for policy in policies]), np.cumsum(counts) - counts
        return lambda seen, t: table[firsts + np.where(t < counts, t, counts - loops + (t - counts) % loops)]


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

    @classmethod
    def batch_actor(cls, policies: Sequence["Linear"], sim: Simulator) -> BatchActor:
        outputs = _outputs(policies)
        return lambda seen, t: _vectors(sim.actions, outputs(seen))


def _outputs(policies: Sequence[Linear]) -> Callable[[Floats], Floats]:
    """Each policy's outputs for its own row of observations."""
    weights, expand = np.array([policy.weights for policy in policies]), policies[0].basis.expand
    return lambda seen: np.matmul(weights, expand(seen)[:, :, None])[:, :, 0]


def _vectors(actions: Actions, outputs: Floats) -> Floats:
    """The flat actions that rows of outputs stand for."""
    if isinstance(actions, ChoiceActions):
        return np.asarray(
            actions.low + np.column_stack([outputs[:, group].argmax(axis=1) for group in actions.groups])
        )
    return np.asarray(actions.low + (actions.high - actions.low) * (np.clip(outputs, -1, 1) + 1) / 2)


@dataclass(frozen=True, eq=False)
class Oscillator:
    """A sine wave on each output, which swells over the first period so that the start is no jolt."""

    period: float
    offsets: Floats
    amplitudes: Floats
    phases: Floats

    def start(self, sim: Simulator, seed: int) -> Actor:
        natives: list[Any] = []

        def act(seen: Floats, t: int) -> Any:
            while t >= len(natives):
                times = np.arange(len(natives), len(natives) + BATCH)[:, None]
                waves = _waves(times, self.period, self.offsets, self.amplitudes, self.phases)
                natives.extend(sim.actions.natives(_vectors(sim.actions, waves)))
            return natives[t]

        return act

    @classmethod
    def batch_actor(cls, policies: Sequence["Oscillator"], sim: Simulator) -> BatchActor:
        periods = np.array([[policy.period] for policy in policies])
        shapes = np.array([(p.offsets, p.amplitudes, p.phases) for p in policies]).transpose(1, 0, 2)
        return lambda seen, t: _vectors(sim.actions, _waves(t, periods, *shapes))


def _waves(t: Any, period: Any, offsets: Floats, amplitudes: Floats, phases: Floats) -> Floats:
    swell = np.minimum(2 * (t + 1) / period, 1)
    # In float32, which actions are, the sine is many times faster.
    waves = np.sin((2 * np.pi * (t % period) / period + phases).astype(np.float32))
    return np.asarray(offsets + swell * amplitudes * waves)


@dataclass(frozen=True, eq=False)
class Corrected:
    """Any policy for continuous actions, with linear feedback added to what it does."""

    base: Policy
    correction: Linear

    @property
    def basis(self) -> Basis:
        return self.correction.basis

    @property
    def weights(self) -> Floats:
        return self.correction.weights

    def start(self, sim: Simulator, seed: int) -> Actor:
        act, actions, expand, weights = (
            self.base.start(sim, seed),
            sim.actions,
            self.basis.expand,
            self.weights,
        )
        return lambda seen, t: actions.decide(
            actions.scores(act(seen, t).ravel()) + weights @ expand(seen), None
        )

    @classmethod
    def batch_actor(cls, policies: Sequence["Corrected"], sim: Simulator) -> BatchActor | None:
        bases: list[Any] = [policy.base for policy in policies]
        kind, actions = type(bases[0]), sim.actions
        if {type(base) for base in bases} != {kind} or not hasattr(kind, "batch_actor"):
            return None
        act, correct = kind.batch_actor(bases, sim), _outputs([policy.correction for policy in policies])
        return act and (lambda seen, t: _vectors(actions, actions.scores(act(seen, t)) + correct(seen)))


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


@dataclass(frozen=True, eq=False)
class Planned:
    """Works out each episode's actions before it plays them, without seeing that episode's draws to come."""

    # By seed. Others are planned when they are asked for.
    plans: dict[int, Floats]
    planner: Callable[[Simulator, int], Floats]
    # Episodes are cut after this many steps, as later ones count for too little to be worth planning.
    length: int
    # The steps that it takes to plan one.
    cost: int
    # Planning must be done on an instance that splits the reward, which is slower.
    needs_terms: bool

    def start(self, sim: Simulator, seed: int) -> Actor:
        if seed not in self.plans:
            self.plans[seed] = self.planner(sim, seed)
        return Scripted(self.plans[seed]).start(sim, seed)


def plans_ahead(policy: Policy) -> bool:
    """Whether a new seed costs it far more than an episode."""
    return isinstance(policy, Planned)


def is_memoryless(policy: Policy) -> bool:
    """Whether its action follows from the observation and the step's number, so that it can be rewound."""
    return isinstance(policy, Scripted | Linear | Oscillator | Network | Corrected) or bool(
        getattr(policy, "memoryless", False)
    )
