"""Feedback by CMA-ES: a linear policy, or a linear correction to the best policy of any other kind."""

import numpy as np

from rewardlint.evidence.base import Floats
from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Corrected, Linear, is_memoryless
from rewardlint.search.cma import Tuned, is_hard
from rewardlint.search.optimiser import Problem
from rewardlint.search.racing import race

# A step moves each output by about this much, on its scale from -1 to 1.
SIGMA = 0.3
MAX_PARAMETERS = 2000


class Feedback(Tuned):
    method = "a feedback policy tuned by CMA-ES"
    refines = True
    start: Linear | Corrected

    @classmethod
    def suits(cls, problem: Problem) -> bool:
        small = len(problem.actions.low) * problem.basis.size <= MAX_PARAMETERS
        return small and is_hard(problem) and problem.basis.size > 1 and problem.search.aim != "stall"

    def prepare(self, lab: Lab, problem: Problem) -> None:
        actions, basis = lab.plain.actions, problem.basis
        blank = np.zeros((actions.outputs, basis.size))
        usable = (
            guide if isinstance(guide, Linear | Corrected) else Corrected(guide, Linear(basis, blank))
            for guide in problem.guides
            if isinstance(guide, Linear) or (actions.continuous and is_memoryless(guide))
        )
        guide = next(usable, Linear(basis, blank))
        if self.strategy is not None and self.champion is not None:
            own = self.decode(self.champion)
            is_own = np.array_equal(guide.weights, own.weights)
            if is_own or race(lab, [own, guide], problem.objective, 0)[0] == 0:
                return
        self.start = guide
        size = max(float(np.linalg.norm(guide.weights)) / np.sqrt(actions.outputs), 1.0)
        self.restart(lab, guide.weights.ravel().copy(), SIGMA * np.sqrt(size / basis.size))

    def decode(self, parameters: Floats) -> Linear | Corrected:
        linear = Linear(self.start.basis, parameters.reshape(self.start.weights.shape))
        return Corrected(self.start.base, linear) if isinstance(self.start, Corrected) else linear
