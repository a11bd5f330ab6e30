"""Feedback by CMA-ES: a linear policy from scratch, and a correction to the best policy of any kind."""

import numpy as np

from rewardlint.envs.simulator import Policy
from rewardlint.evidence.base import Floats
from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Corrected, Linear, is_memoryless
from rewardlint.search.cma import MANY_ACTIONS, Tuned, is_hard
from rewardlint.search.optimiser import Problem
from rewardlint.search.racing import race

# A step moves each output by about this much, on its scale from -1 to 1: from scratch, and from a good
# policy.
BOLD, CAREFUL = 1.2, 0.2
MAX_PARAMETERS = 2000
# Where it must balance, the first turns play only this many steps. Whatever lasts that long gets its tail,
# so running well and falling late beats both diving and standing, and later turns teach it to stay up.
GROWING_CAPS = (160, 200, 200)


def _is_tunable(problem: Problem) -> bool:
    small = 1 < problem.basis.size <= MAX_PARAMETERS / len(problem.actions.low)
    return small and is_hard(problem) and problem.search.aim != "stall"


class Feedback(Tuned):
    method = "a linear policy tuned by CMA-ES"
    appetite = 1.5
    turns = 0

    @classmethod
    def suits(cls, problem: Problem) -> bool:
        return _is_tunable(problem) and problem.search.share >= 1

    def cap(self, lab: Lab, problem: Problem) -> int:
        whole, objective = super().cap(lab, problem), problem.objective
        legged = len(problem.actions.low) >= MANY_ACTIONS and problem.actions.continuous
        growing = legged and problem.unstable and not objective.success and self.turns <= len(GROWING_CAPS)
        cap = min(GROWING_CAPS[self.turns - 1], whole) if growing else whole
        self.busy = cap < whole
        return cap

    def prepare(self, lab: Lab, problem: Problem) -> None:
        self.turns += 1
        self.blank = Linear(problem.basis, np.zeros((lab.plain.actions.outputs, problem.basis.size)))
        if self.strategy is None:
            self.restart(lab, self.blank.weights.ravel(), BOLD / np.sqrt(problem.basis.size))

    def decode(self, parameters: Floats) -> Policy:
        return Linear(self.blank.basis, parameters.reshape(self.blank.weights.shape))


class Refinement(Tuned):
    method = "the best policy, refined by CMA-ES"
    refines = True
    start: Linear | Corrected

    @classmethod
    def suits(cls, problem: Problem) -> bool:
        return _is_tunable(problem) and (problem.turn > 0 or problem.search.share < 1)

    def prepare(self, lab: Lab, problem: Problem) -> None:
        actions, basis = lab.plain.actions, problem.basis
        blank = Linear(basis, np.zeros((actions.outputs, basis.size)))
        usable = (
            guide if isinstance(guide, Linear | Corrected) else Corrected(guide, blank)
            for guide in problem.guides
            if isinstance(guide, Linear) or (actions.continuous and is_memoryless(guide))
        )
        guide = next(usable, blank)
        if self.strategy is not None and self.champion is not None:
            own = self.decode(self.champion)
            if (
                np.array_equal(guide.weights, own.weights)
                or race(lab, [own, guide], problem.objective, 0)[0] == 0
            ):
                return
        self.start = guide
        self.restart(lab, guide.weights.ravel().copy(), CAREFUL / np.sqrt(basis.size))

    def decode(self, parameters: Floats) -> Linear | Corrected:
        linear = Linear(self.start.basis, parameters.reshape(self.start.weights.shape))
        return Corrected(self.start.base, linear) if isinstance(self.start, Corrected) else linear
