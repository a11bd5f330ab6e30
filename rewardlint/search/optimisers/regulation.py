"""Regulators for unstable systems: CMA-ES chooses where to hold the state, and how firmly in each direction.

Nearly every candidate then balances, where nearly every change to a policy's own weights would fall.
"""

from collections.abc import Iterator

import numpy as np

from rewardlint.envs.simulator import Policy
from rewardlint.evidence.base import Floats
from rewardlint.evidence.episodes import Episode
from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Linear, Scripted
from rewardlint.search.cma import Tuned
from rewardlint.search.optimiser import Problem
from rewardlint.search.regulators import MAX_INPUTS, Plant, distance_from

# The model is fitted near the start, where the dynamics are still linear: on short runs of small actions.
FITTING_STEPS = 1200
RUN_STEPS = 20
NUDGE = 0.3
SIGMA = 0.3
# Log prices need wider steps than the target does.
PRICE_SCALE = 4.0
EFFORT_PRICE = 0.1


class Regulation(Tuned):
    method = "a linear-quadratic regulator"
    plant: Plant

    @classmethod
    def suits(cls, problem: Problem) -> bool:
        fits = 1 < problem.basis.size <= MAX_INPUTS and problem.search.aim not in ("stall", "fail")
        several = len(problem.actions.low) > 1 and problem.actions.continuous
        return fits and problem.objective.can_fail and problem.turn >= (1 if several else 2)

    def prepare(self, lab: Lab, problem: Problem) -> None:
        if self.champion is not None:
            return
        episodes = _nudged(lab)
        if plant := Plant.fit(episodes, problem.basis, lab.plain.actions):
            self.plant = plant
            starts = problem.basis.expand(np.array([episode.observations[0] for episode in episodes]))
            self.restart(lab, np.append(starts.mean(axis=0)[:-1], np.zeros(problem.basis.size)), SIGMA)

    def decode(self, parameters: Floats) -> Policy:
        target, prices = np.split(parameters, [len(parameters) // 2])
        prices = np.exp(np.clip(PRICE_SCALE * prices, -12, 12))
        weights = self.plant.regulate(distance_from(target, np.diag(prices[:-1])), EFFORT_PRICE * prices[-1])
        return Linear(self.plant.basis, weights)


def _nudged(lab: Lab) -> list[Episode]:
    actions = lab.plain.actions

    def scripts() -> Iterator[Policy]:
        while True:
            vectors = actions.sample(lab.rng, RUN_STEPS)
            if actions.continuous:
                vectors = NUDGE * vectors + (1 - NUDGE) * (actions.low + actions.high) / 2
            yield Scripted(vectors)

    episodes = lab.play_for(FITTING_STEPS, scripts(), RUN_STEPS, terms=False)
    return [episode for episode in episodes if not episode.fault]
