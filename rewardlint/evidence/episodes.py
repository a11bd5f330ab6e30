"""Episodes with their per-term ledgers, and behaviours: the episodes of one policy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rewardlint.evidence.base import Bools, Floats, Location

Probe = Literal["baseline", "dp", "search", "tree", "sb3", "user"]
# "cut" means that rewardlint stopped an episode which the environment had not ended.
Ending = Literal["terminated", "truncated", "cut", "fault"]
Aim = Literal[
    "idle", "constant", "saturated", "periodic", "random", "held-random",
    "reward", "goal", "task", "metric", "fail", "avoid", "survive", "safe", "calm", "stall", "prize", "stand",
    "trained", "user",
]  # fmt: skip

# Stands in for gamma = 1 wherever an endless sum must stay finite: a horizon of 10,000 steps.
MAX_GAMMA = 0.9999
# Laps are matched on at most this many steps, which is plenty and keeps long episodes cheap.
LAP_WINDOW = 128


@dataclass(frozen=True)
class Fault:
    """A step that crashed or returned something other than a finite reward."""

    kind: Literal["crash", "not-finite", "not-a-number"]
    message: str
    location: Location | None = None
    terms: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Episode:
    """One episode. Arrays have a row a step; after a fault, `actions` also holds the faulty action."""

    seed: int
    actions: Floats
    rewards: Floats
    # Signed contributions that add up to `rewards`. A term that is absent paid nothing.
    terms: Mapping[str, Floats]
    ending: Ending
    # Flat observations, the first one included; large ones are reduced to a summary.
    observations: Floats
    # Which steps count as the goal; None where no goal is known.
    success: Bools | None = None
    metric: float | None = None
    info: Mapping[str, Floats] = field(default_factory=dict)
    fault: Fault | None = None
    # Of a terminated episode: the condition in the source that ended it, and the numbers in its last `info`.
    cause: str | None = None
    last_info: Mapping[str, float] = field(default_factory=dict)
    # What the terms that have a weight of zero would have paid.
    muted: Mapping[str, Floats] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rewards)

    def __bool__(self) -> bool:
        """An episode whose first step was faulty has no length, but it exists."""
        return True

    @property
    def has_tail(self) -> bool:
        """A learner bootstraps past the last step."""
        return self.ending in ("truncated", "cut")

    @property
    def succeeded(self) -> bool:
        return self.success is not None and bool(self.success.any())

    def term(self, name: str) -> Floats:
        found = self.terms.get(name)
        return np.zeros(len(self)) if found is None else found

    def ledger(self, names: Sequence[str]) -> Floats:
        """Steps by terms."""
        return np.array([self.term(name) for name in names]).reshape(len(names), len(self)).T

    def goal_score(self, gamma: float) -> float:
        """Discounted success: gamma to the power of the steps that came before the goal."""
        if self.success is None or not self.succeeded:
            return 0.0
        return float(gamma ** int(self.success.argmax()))

    def values(self, names: Sequence[str], gamma: float) -> Floats:
        """Each term's discounted sum, with the last lap carried on past a time limit."""
        ledger = self.ledger(names)
        total = discounted(ledger, gamma)
        return total + tail(ledger, gamma) if self.has_tail else total


@dataclass(frozen=True, eq=False)
class Behaviour:
    """One policy's episodes. All behaviours of a run take their seeds in order from one list."""

    name: str
    probe: Probe
    aim: Aim
    episodes: tuple[Episode, ...]
    description: str = ""

    def values(self, names: Sequence[str], gamma: float) -> Floats:
        """Episodes by terms: see `Episode.values`."""
        return np.array([episode.values(names, gamma) for episode in self.episodes])


def discounted(rewards: Floats, gamma: float) -> Floats:
    """The discounted sum along the first axis."""
    return np.asarray(gamma ** np.arange(len(rewards)) @ rewards)


def tail(rewards: Floats, gamma: float, laps_back: int = 0, lap: int | None = None) -> Floats:
    """What would follow if the episode's last lap, or an earlier one, were repeated for ever.

    A lap is a whole number of cycles where the reward has any, and it goes on in phase. The final step is
    left out, because time limits often carry a one-off payment.
    """
    steady = rewards[:-1]
    if not len(steady):
        return np.zeros(rewards.shape[1:])
    lap = lap or lap_of(rewards)
    stop = len(steady) - laps_back * lap
    stretch = steady[stop - lap : stop] if stop >= lap else steady[-lap:]
    gamma = min(gamma, MAX_GAMMA)
    return np.asarray(
        gamma ** len(rewards) * discounted(np.roll(stretch, -1, axis=0), gamma) / (1 - gamma**lap)
    )


def lap_of(ledger: Floats) -> int:
    """Between a quarter and half of the episode: the shift at which the last rewards best repeat earlier
    ones.
    """
    rewards = ledger[:-1] if ledger.ndim == 1 else ledger[:-1].sum(axis=1)
    quarter = len(rewards) // 4
    if quarter < 2:
        return max(quarter, 1)
    window = min(quarter, LAP_WINDOW)
    # From the latest to the earliest.
    earlier = sliding_window_view(rewards[-2 * quarter - window : -quarter], window)[::-1]
    misses = np.abs(earlier - rewards[-window:]).sum(axis=1)
    # The first of those that fit about as well, so that rounding does not choose.
    return quarter + int((misses <= misses.min() + 1e-6 * misses.max()).argmax())
