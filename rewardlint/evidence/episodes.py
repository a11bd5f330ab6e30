"""Episodes with their per-term ledgers, and behaviours: the episodes of one policy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from rewardlint.evidence.base import Bools, Floats, Location

Probe = Literal["baseline", "dp", "search", "tree", "sb3", "user"]
# "cut" means that rewardlint stopped an episode which the environment had not ended.
Ending = Literal["terminated", "truncated", "cut", "fault"]
Aim = Literal[
    "idle", "constant", "saturated", "periodic", "random", "held-random",
    "reward", "goal", "task", "metric", "fail", "avoid", "survive", "safe", "calm", "branch",
    "trained", "user",
]  # fmt: skip

# Stands in for gamma = 1 wherever an endless sum must stay finite: a horizon of 10,000 steps.
MAX_GAMMA = 0.9999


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
        """Each term's discounted sum, with the last steps' rate carried on past a time limit."""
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


def tail(rewards: Floats, gamma: float, quarters_back: int = 0) -> Floats:
    """What would follow if a quarter of the episode, by default the last, went on for ever.

    The final step is left out, because time limits often carry a one-off payment.
    """
    quarter = max(len(rewards) // 4, 1)
    stop = len(rewards) - 1 - quarters_back * quarter
    stretch = rewards[max(stop - quarter, 0) : max(stop, 0)]
    if not len(stretch):
        return np.zeros(rewards.shape[1:])
    gamma = min(gamma, MAX_GAMMA)
    return np.asarray(gamma ** len(rewards) * stretch.mean(axis=0) / (1 - gamma))
