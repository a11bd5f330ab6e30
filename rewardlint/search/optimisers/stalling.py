"""Follow a behaviour to just short of the goal, and plan from there for what pays best without finishing."""

from dataclasses import dataclass

from rewardlint.envs.simulator import Policy, Simulator
from rewardlint.evidence.base import Floats
from rewardlint.probes.lab import Lab
from rewardlint.search.optimiser import Problem
from rewardlint.search.optimisers.planning import length_for, tries_for
from rewardlint.search.planner import Planner
from rewardlint.search.seedwise import Seedwise

# Attempts branch off this many steps short of the goal in turn: far enough to brake, near enough to be a
# pair.
STEPS_SHORT = (6, 2, 15)


@dataclass(frozen=True)
class Approach:
    """It knows when the finisher would arrive, which is no gain: it only makes the two a pair."""

    finisher: Policy
    steps_short: int
    cap: int

    def __call__(self, planner: Planner, sim: Simulator, seed: int) -> Floats:
        way = planner.objective.goal.label(sim.play(self.finisher, seed, self.cap))
        arrival = int(way.success.argmax()) + 1 if way.success is not None and way.succeeded else 0
        return way.actions[: max(arrival - self.steps_short, 0)]


class Stalling(Seedwise):
    method = "planning from just short of the goal"
    versatile = True

    @classmethod
    def suits(cls, problem: Problem) -> bool:
        return problem.search.aim == "stall" and bool(problem.rewinding and problem.finisher)

    def planner(self, lab: Lab, problem: Problem) -> Planner:
        assert problem.rewinding and problem.finisher
        self.branches_off = problem.finisher
        approach = Approach(problem.finisher, STEPS_SHORT[self.attempts % len(STEPS_SHORT)], lab.bench.cap)
        return Planner(
            problem.objective,
            problem.rewinding,
            problem.actions.idle,
            min(length_for(lab, problem) + problem.arrival, lab.bench.cap),
            tries_for(problem, self.attempts),
            opening=approach,
        )
