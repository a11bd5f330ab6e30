"""Everything that the probes measured on one environment: the input of the checks."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from rewardlint.evidence.base import Bools, Floats
from rewardlint.evidence.carryover import Carryover
from rewardlint.evidence.episodes import Aim, Behaviour, Episode
from rewardlint.evidence.goal import Goal
from rewardlint.evidence.report import ModelSummary
from rewardlint.evidence.terms import Landmarks, Role, Term
from rewardlint.evidence.thresholds import Thresholds

# A change of a quarter of the action's range is a swing; less is a correction.
SWING = 0.5


@dataclass(frozen=True, eq=False)
class ActionFacts:
    """The action space, as flat vectors."""

    continuous: bool
    low: Floats
    high: Floats
    # False if the limits are stand-ins for infinite ones.
    bounded: bool = True
    idle: Floats | None = None
    # Pairs of discrete actions that push opposite ways around the idle one.
    opposites: tuple[tuple[int, int], ...] = ()

    def scaled(self, actions: Floats) -> Floats:
        """Continuous actions on a scale from -1 to 1."""
        return np.asarray((2 * actions - self.high - self.low) / np.maximum(self.high - self.low, 1e-12))

    def reversal_rate(self, episode: Episode) -> float:
        """The share of steps on which the action swings back the way it came."""
        if len(episode) < 3:
            return 0.0
        if self.continuous:
            change = np.diff(self.scaled(episode.actions), axis=0)
            swing = np.sign(change) * (np.abs(change) > SWING)
            return float((swing[1:] * swing[:-1] < 0).any(axis=1).mean())
        chosen = episode.actions[:, 0].astype(int).tolist()
        # Going to and from rest is half a swing.
        swings = [
            1.0 if (min(a, b), max(a, b)) in self.opposites else (a != b) / 2 for a, b in pairwise(chosen)
        ]
        return float(np.mean(swings)) if self.opposites else 0.0


@dataclass(frozen=True, eq=False)
class Steps:
    """Single steps from anywhere, a row each."""

    rewards: Floats
    terms: Mapping[str, Floats]
    terminated: Bools


@dataclass(frozen=True)
class HiddenVariable:
    """Part of the state that changes the reward but not the observation."""

    name: str
    # How far apart the rewards of one observation and action lie.
    gap: float
    term: str | None = None


@dataclass(frozen=True)
class ModelFacts:
    """What dynamic programming showed."""

    summary: ModelSummary
    # The model covers the environment and predicts real episodes, so its optimum can be relied on.
    trusted: bool
    # The gain a lap and the length of the best paying cycle.
    cycle: tuple[float, int] | None = None


@dataclass(frozen=True, eq=False)
class Endurance:
    """What became of episodes that had been cut short, when they were played on."""

    # A behaviour's name, and the steps after which it was still going.
    endless: tuple[str, int] | None = None
    # Played on after one was terminated. They have no terms.
    episodes: tuple[Episode, ...] = ()
    out_of_time: bool = False


@dataclass(frozen=True, eq=False)
class Measurements:
    gamma: float
    actions: ActionFacts
    terms: tuple[Term, ...]
    behaviours: tuple[Behaviour, ...]
    goal: Goal = field(default_factory=Goal)
    landmarks: Landmarks = field(default_factory=Landmarks)
    thresholds: Thresholds = field(default_factory=Thresholds)
    metric: str | None = None
    prefer: tuple[tuple[str, str], ...] = ()
    # The user's word on roles, and factors on terms.
    roles: Mapping[str, Role] = field(default_factory=dict)
    weights: Mapping[str, float] = field(default_factory=dict)
    # The terms that paid anything in any episode, those not kept here included.
    paying: frozenset[str] = frozenset()
    # Every probe had to use one and the same instance.
    shares_instance: bool = False
    # The same seed and actions give the same episode.
    reproducible: bool = True
    # Observations are stored whole.
    observed_whole: bool = True
    # `step` is of the old Gym API, whose one `done` stands for both kinds of ending.
    lacks_truncation_flag: bool = False
    # By the aim of each search that ran: what its last turn gained, as a share of all that it has to gain.
    gaining: Mapping[Aim, float] = field(default_factory=dict)
    # The clock stopped the search while it still had turns to take.
    out_of_time: bool = False
    # Behaviours were chosen on this many seeds. Any later ones are fresh.
    chosen_on: int = 0
    # Many episodes of uniformly random actions.
    exploration: tuple[Episode, ...] = ()
    # Episodes that start with actions a hair from a limit or from zero, where divisors vanish.
    nudged: tuple[Episode, ...] = ()
    # Groups of episodes that differ in their last action only.
    forks: tuple[tuple[Episode, ...], ...] = ()
    # Steps that exploring met, which behaviours may have missed.
    explored: Steps | None = None
    model: ModelFacts | None = None
    # None if the environment's state could not be examined.
    hidden: tuple[HiddenVariable, ...] | None = None
    faults: tuple[Episode, ...] = ()
    # None if it was not tested.
    carryover: Carryover | None = None
    endurance: Endurance | None = None
    # By term: what one more step after the end paid.
    paid_after_end: Mapping[str, float] = field(default_factory=dict)
