"""What a search maximises."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from rewardlint.evidence.episodes import MAX_GAMMA, Aim, Episode, discounted, tail
from rewardlint.evidence.goal import Goal
from rewardlint.evidence.measurements import ActionFacts

# Past this many horizons of 1 / (1 - gamma), only 5% of the weight is left.
HORIZONS = 3
SHORTEST_CAP = 100
# Whatever the discount, the tail stands in for the steps after these.
LONGEST_CAP = 600
# A late success must still beat none: this much of its weight is not discounted.
ANY_SUCCESS = 0.2
# Below any metric that an episode reports, and finite so that means can be taken.
UNREPORTED = -1e18


@dataclass(frozen=True)
class Objective:
    """A weighted sum of what an episode did. Each number is the weight of what it names."""

    gamma: float
    goal: Goal = field(default_factory=Goal)
    reward: float = 1.0
    # On top of the reward.
    terms: Mapping[str, float] = field(default_factory=dict)
    success: float = 0.0
    failure: float = 0.0
    metric: float = 0.0
    # Of the share of the longest possible episode that it lasted.
    survival: float = 0.0
    reversals: float = 0.0
    actions: ActionFacts | None = None
    # Exact shaping. It is left out of an episode's score, and guides a planner, which sees only part of one.
    shaping: tuple[str, ...] = ()
    # Early endings other than the goal are failures. One at this step is not early.
    can_fail: bool = False
    horizon: int | None = None

    @property
    def needs_terms(self) -> bool:
        judges_endings = self.success or self.failure or self.can_fail
        return bool(self.terms or self.shaping or (judges_endings and self.goal.terms))

    def cap(self, longest: int, enough: int = LONGEST_CAP) -> int:
        if self.metric or self.survival or self.success > 0:
            return longest
        return min(longest, max(int(HORIZONS / (1 - min(self.gamma, MAX_GAMMA))), SHORTEST_CAP), enough)

    def __call__(self, episode: Episode, cap: int) -> float:
        if episode.fault:
            return -math.inf
        paid = self.reward * episode.rewards
        for name, weight in (*self.terms.items(), *((name, -self.reward) for name in self.shaping)):
            paid = paid + weight * episode.term(name)
        total = float(discounted(paid, self.gamma))
        if episode.has_tail:
            # The lower of two estimates, or the search would learn to put on a spurt at the end.
            total += min(float(tail(paid, self.gamma, back)) for back in (0, 1))
        if self.success or self.failure:
            episode = self.goal.label(episode)
            total += self.success * episode.succeeded * (ANY_SUCCESS + episode.goal_score(self.gamma))
            if episode.ending == "terminated" and not episode.succeeded and len(episode) != self.horizon:
                total += self.failure * (2 - len(episode) / cap)
        if self.reversals and self.actions:
            total += self.reversals * self.actions.reversal_rate(episode)
        if self.metric:
            total += self.metric * (UNREPORTED if episode.metric is None else episode.metric)
        return total + self.survival * (1.0 if episode.has_tail else len(episode) / cap)

    def paid(self, reward: float, terms: Mapping[str, float]) -> float:
        """What one step adds, before discounting and apart from how the episode ends."""
        total = self.reward * reward
        for name, weight in self.terms.items():
            total += weight * terms.get(name, 0.0)
        return total


@dataclass(frozen=True)
class Search:
    """Something to search for. Its best behaviour takes its name."""

    name: str
    aim: Aim
    # Completes "searching for ...".
    purpose: str
    objective: Objective
    # Its steps, beside those of the search for the reward.
    share: float = 0.4
    # A finding stands unless this search does better.
    decides: bool = False
