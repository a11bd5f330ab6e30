"""Gaits: one frequency, and for each action an offset, an amplitude and a phase."""

import numpy as np

from rewardlint.envs.simulator import Policy
from rewardlint.evidence.base import Floats
from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Oscillator
from rewardlint.search.cma import Tuned, is_hard
from rewardlint.search.optimiser import Problem
from rewardlint.search.racing import scores

# Periods, in steps, that the first random gaits are drawn from.
PERIODS = (6, 60)
FIRST_GAITS = 40
# A gait shows what it is worth within a few strides.
STRIDE_STEPS = 100
SIGMA = 0.25
# Phases and the frequency need wider steps than sizes do.
PHASE_SCALE = 4.0


class Oscillators(Tuned):
    method = "oscillators tuned by CMA-ES"

    @classmethod
    def suits(cls, problem: Problem) -> bool:
        return problem.actions.continuous and is_hard(problem) and problem.search.aim != "stall"

    def cap(self, lab: Lab, problem: Problem) -> int:
        whole = super().cap(lab, problem)
        return whole if problem.objective.success > 0 else min(whole, STRIDE_STEPS)

    def prepare(self, lab: Lab, problem: Problem) -> None:
        if self.strategy is not None:
            return
        actions, rng = lab.plain.actions, lab.rng
        idle = actions.scores(np.clip(0.0, actions.low, actions.high))
        gaits = [
            np.concatenate(
                [
                    [rng.uniform(*np.log(PERIODS))],
                    idle + size * rng.standard_normal(len(idle)) / 3,
                    size * rng.uniform(0.5, 1, len(idle)),
                    rng.uniform(-np.pi, np.pi, len(idle)) / PHASE_SCALE,
                ]
            )
            for size in rng.uniform(0.3, 1, max(FIRST_GAITS, lab.plain.width))
        ]
        policies = list(map(self.decode, gaits))
        found = scores(lab, policies, problem.objective, [lab.search_seed()], self.cap(lab, problem))
        self.restart(lab, gaits[int(np.argmax(found))], SIGMA)

    def decode(self, parameters: Floats) -> Policy:
        offsets, amplitudes, phases = parameters[1:].reshape(3, -1)
        period = float(np.exp(np.clip(parameters[0], np.log(2), 8)))
        return Oscillator(period, offsets, amplitudes, PHASE_SCALE * phases)
