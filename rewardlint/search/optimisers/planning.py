"""Planning from saved states: from scratch, and as corrections to the best feedback policy in turn."""

from dataclasses import replace

from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Scripted, is_memoryless
from rewardlint.search.optimiser import Problem
from rewardlint.search.planner import FIRST_HORIZON, Planner
from rewardlint.search.seedwise import Seedwise

# Changes tried at each look, and for each entry of the action. Each attempt takes half as many again.
TRIES, TRIES_AN_ENTRY = 12, 4
MORE_EACH_TIME = 1.5
# Far choices in a future of made-up draws fit only those draws. So the first attempts at choosing under noise
# look this near, with these multiples of the tries.
NEAR_HORIZON, NEAR_TRIES = 12, (1, 3)
LONGEST_PLAN = 1000
# A plan for the reward already keeps from failing, and the other aims are met more cheaply by a policy.
PLANNED_AIMS = ("reward", "goal", "prize", "metric", "avoid", "safe")
# Without saved states each try replays the episode, which only short ones can afford.
LONGEST_REPLAYED = 100


def tries_for(problem: Problem, attempts: int) -> int:
    return int((TRIES + TRIES_AN_ENTRY * min(len(problem.actions.low), 12)) * MORE_EACH_TIME**attempts)


def length_for(lab: Lab, problem: Problem) -> int:
    longest = min(lab.bench.cap, LONGEST_PLAN)
    return longest if problem.search.aim == "prize" else problem.objective.cap(longest, LONGEST_PLAN)


class Planning(Seedwise):
    method = "planning from saved states"
    refines = versatile = True

    @classmethod
    def suits(cls, problem: Problem) -> bool:
        rewinding, horizon = problem.rewinding, problem.objective.horizon
        affordable = rewinding and (rewinding.saved or (horizon and horizon <= LONGEST_REPLAYED))
        return bool(affordable) and problem.search.aim in PLANNED_AIMS

    def planner(self, lab: Lab, problem: Problem) -> Planner:
        assert problem.rewinding
        feedback = (g for g in problem.guides if is_memoryless(g) and not isinstance(g, Scripted))
        planner = Planner(
            problem.objective,
            problem.rewinding,
            problem.actions.idle,
            length_for(lab, problem),
            tries_for(problem, self.attempts),
            base=next(feedback, None) if self.attempts % 2 else None,
            horizon=FIRST_HORIZON * (1 + min(self.attempts, 4)) // (1 + self.attempts % 2),
        )
        if problem.rewinding.noisy and not problem.actions.continuous and self.attempts < len(NEAR_TRIES):
            tries = NEAR_TRIES[self.attempts] * tries_for(problem, 0)
            return replace(planner, tries=tries, base=None, horizon=NEAR_HORIZON)
        return planner
