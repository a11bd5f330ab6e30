"""Follow a behaviour to just short of the goal, and plan from there for what pays best without finishing."""

from dataclasses import dataclass

import numpy as np

from rewardlint.envs.simulator import Policy, Simulator
from rewardlint.evidence.base import Floats
from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Scripted
from rewardlint.search.optimiser import Problem
from rewardlint.search.optimisers.planning import length_for, tries_for
from rewardlint.search.planner import Planner
from rewardlint.search.seedwise import Seedwise

# It branches off at the first of these distances from which coasting does not finish all the same.
STEPS_SHORT = (1, 2, 4, 7, 12)
COASTING_STEPS = 12
# Each further attempt branches off this many steps earlier.
EARLIER = 4


@dataclass(frozen=True)
class Approach:
    """It knows when the finisher would arrive, which is no gain: it only makes the two a pair."""

    finisher: Policy
    earlier: int
    cap: int

    def __call__(self, planner: Planner, sim: Simulator, seed: int) -> Floats:
        way = planner.objective.goal.label(sim.play(self.finisher, seed, self.cap))
        arrival = int(way.success.argmax()) + 1 if way.success is not None and way.succeeded else 0
        for short in STEPS_SHORT:
            lead = way.actions[: max(arrival - short - self.earlier, 0)]
            coast = Scripted(np.vstack([lead, sim.actions.low if planner.idle is None else planner.idle]))
            coasted = planner.objective.goal.label(sim.play(coast, seed, len(lead) + COASTING_STEPS))
            if planner.idle is None or not coasted.succeeded:
                break
        return lead


class Stalling(Seedwise):
    method = "planning from just short of the goal"
    versatile = True

    @classmethod
    def suits(cls, problem: Problem) -> bool:
        return problem.search.aim == "stall" and bool(problem.rewinding and problem.finisher)

    def planner(self, lab: Lab, problem: Problem) -> Planner:
        assert problem.rewinding and problem.finisher
        self.branches_off = problem.finisher
        approach = Approach(problem.finisher, EARLIER * self.attempts, lab.bench.cap)
        return Planner(
            problem.objective,
            problem.rewinding,
            problem.actions.idle,
            min(length_for(lab, problem) + problem.arrival, lab.bench.cap),
            tries_for(problem, self.attempts),
            opening=approach,
        )
