"""The part that optimisers share which tune a vector of parameters by CMA-ES (Hansen, 2016)."""

from abc import abstractmethod
from typing import Any

import numpy as np

from rewardlint.envs.simulator import Policy
from rewardlint.evidence.base import Floats
from rewardlint.probes.lab import Lab
from rewardlint.search.optimiser import Optimiser, Problem
from rewardlint.search.racing import race, scores

# With more parameters than this, a full covariance takes more episodes to learn than there are.
FULL_COVARIANCE = 60
# The part of a turn that is kept for choosing among the last generations' best.
FINAL_RACE = 0.1
FINALISTS = 4
# Importing `cmaes` takes most of a second. With fewer actions than this, or in the first turns, the other
# optimisers are usually done before it would pay.
MANY_ACTIONS = 3
EARLY_TURNS = 2


def is_hard(problem: Problem) -> bool:
    many = problem.actions.continuous and len(problem.actions.low) >= MANY_ACTIONS
    return many or problem.turn >= EARLY_TURNS


class Tuned(Optimiser):
    strategy: Any = None
    champion: Floats | None = None

    @abstractmethod
    def prepare(self, lab: Lab, problem: Problem) -> None:
        """Before each turn. Calls `restart` on the first, and whenever there is a better place to start."""

    @abstractmethod
    def decode(self, parameters: Floats) -> Policy: ...

    def cap(self, lab: Lab, problem: Problem) -> int:
        return problem.objective.cap(lab.bench.cap)

    def restart(self, lab: Lab, mean: Floats, sigma: float) -> None:
        from cmaes import CMA, SepCMA

        kind = CMA if len(mean) <= FULL_COVARIANCE else SepCMA
        size = max(4 + int(3 * np.log(len(mean))), lab.plain.width)
        self.strategy = kind(mean=mean, sigma=sigma, population_size=size)
        self.champion = mean

    def advance(self, lab: Lab, problem: Problem, steps: int) -> Policy | None:
        stop = lab.spent + steps * (1 - FINAL_RACE)
        self.prepare(lab, problem)
        if self.strategy is None or self.champion is None:
            return None
        # Its generator is not pickled with it.
        self.strategy.reseed_rng(lab.search_seed())
        cap, winners = self.cap(lab, problem), list[tuple[float, Floats]]()
        while (not winners or lab.spent < stop) and lab.has_time():
            asked = [self.strategy.ask() for _ in range(self.strategy.population_size)]
            found = scores(lab, list(map(self.decode, asked)), problem.objective, [lab.search_seed()], cap)
            self.strategy.tell(list(zip(asked, -np.maximum(found, -1e30), strict=True)))
            winners.append((max(found), asked[int(np.argmax(found))]))
            if self.strategy.should_stop():
                break
        best = [x for _, x in sorted(winners, key=lambda pair: -pair[0])[: FINALISTS - 1]]
        finalists = [self.champion, self.strategy.mean.copy(), *best]
        order = race(lab, list(map(self.decode, finalists)), problem.objective, int(steps * FINAL_RACE))
        self.champion = finalists[order[0]]
        policy = self.decode(self.champion)
        if self.strategy.should_stop():
            self.strategy = None
        return policy
