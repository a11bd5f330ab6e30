"""What a search maximises, and how candidates are raced against each other."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from rewardlint.envs.simulator import Policy
from rewardlint.evidence.episodes import MAX_GAMMA, Episode, discounted, tail
from rewardlint.evidence.goal import Goal
from rewardlint.evidence.measurements import ActionFacts
from rewardlint.probes.lab import Lab

# Past this many horizons of 1 / (1 - gamma), only 5% of the weight is left.
HORIZONS = 3
SHORTEST_CAP = 100


@dataclass(frozen=True)
class Objective:
    """A weighted sum of what an episode did. Each field is the weight of what it names."""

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

    @property
    def needs_terms(self) -> bool:
        return bool(self.terms or ((self.success or self.failure) and self.goal.terms))

    def cap(self, longest: int) -> int:
        if self.metric or self.survival or self.success > 0:
            return longest
        return min(longest, max(int(HORIZONS / (1 - min(self.gamma, MAX_GAMMA))), SHORTEST_CAP))

    def __call__(self, episode: Episode, cap: int) -> float:
        if episode.fault:
            return -math.inf
        paid = self.reward * episode.rewards
        for name, weight in self.terms.items():
            paid = paid + weight * episode.term(name)
        total = float(discounted(paid, self.gamma))
        if episode.has_tail:
            # The lower of two estimates, or the search would learn to put on a spurt at the end.
            total += min(float(tail(paid, self.gamma, back)) for back in (0, 1))
        if self.success or self.failure:
            episode = self.goal.label(episode)
            # A late success must still beat none.
            total += self.success * episode.succeeded * (0.2 + episode.goal_score(self.gamma))
            if episode.ending == "terminated" and not episode.succeeded:
                total += self.failure * (2 - len(episode) / cap)
        if self.reversals and self.actions:
            total += self.reversals * self.actions.reversal_rate(episode)
        lasted = 1.0 if episode.has_tail else len(episode) / cap
        return total + self.metric * (episode.metric or 0.0) + self.survival * lasted


def race(lab: Lab, policies: Sequence[Policy], objective: Objective, steps: int, keep: int = 1) -> list[int]:
    """Indices from best to worst, by successive halving on shared seeds.

    Each policy gets one episode, whatever that costs; `steps` limits the rounds after the first.
    """
    cap = objective.cap(lab.bench.cap)
    totals = np.zeros(len(policies))
    order = list(range(len(policies)))
    running, seeds, stop = len(policies), 1, lab.spent + steps
    while True:
        before = lab.spent
        for seed in [lab.search_seed() for _ in range(seeds)]:
            for index in order[:running]:
                if not lab.has_time():
                    totals[index] -= math.inf if seeds == 1 and index else 0
                    continue
                episode = lab.play(policies[index], seed, cap, objective.needs_terms)
                totals[index] += objective(episode, cap)
        order[:running] = sorted(order[:running], key=lambda index: -totals[index])
        cost = (lab.spent - before) / (running * seeds)
        if running <= keep or not lab.bench.varied or not lab.has_time():
            return order
        running = max((running + 1) // 2, keep)
        rounds_left = max(math.ceil(math.log2(running / keep)), 1)
        seeds = min(int((stop - lab.spent) / (rounds_left * running * max(cost, 1))), 32)
        if running == 1 or seeds < 1:
            return order
