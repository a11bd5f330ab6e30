"""The part that optimisers share which plan one episode at a time."""

from abc import abstractmethod

from rewardlint.envs.simulator import Policy
from rewardlint.evidence.base import Floats
from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Planned, Scripted
from rewardlint.search.optimiser import Optimiser, Problem
from rewardlint.search.planner import Draft, Planner

# Plans are made for this many seeds; for more where chance keeps acting.
SEEDS, NOISY_SEEDS = 3, 6
# Before this many steps, an episode may still be gathering speed.
JUDGED_AFTER = 40


class Seedwise(Optimiser):
    """It plans one episode, and goes on to the other seeds only while it is ahead of the policy to beat."""

    probe = "tree"
    appetite = 2.0
    draft: Draft | None = None
    attempts = 0

    def __init__(self) -> None:
        self.plans: dict[int, Floats] = {}
        self.gains: list[float] = []
        self.cost = 0

    @abstractmethod
    def planner(self, lab: Lab, problem: Problem) -> Planner:
        """For the next attempt, which should try harder or differently."""

    def advance(self, lab: Lab, problem: Problem, steps: int) -> Policy | None:
        assert problem.rewinding
        stop = lab.spent + steps
        count = (NOISY_SEEDS if problem.rewinding.noisy else SEEDS) if lab.bench.varied else 1
        seeds = lab.bench.scoring_seeds(min(count, lab.bench.episodes))
        if self.draft is None:
            self.draft, self.plans, self.gains = Draft(self.planner(lab, problem), seeds[0]), {}, []
            self.attempts += 1
        while True:
            draft, planner = self.draft, self.draft.planner
            draft.go_on(
                lab.sim if planner.objective.needs_terms else lab.plain,
                lambda: lab.spent < stop and lab.has_time(),
            )
            self.busy = not draft.done
            if self.busy and not self.gains and _is_hopeless(lab, problem, draft):
                self.busy, self.draft = False, None
            if not draft.done:
                return None
            self.plans[draft.seed], self.cost, self.draft = draft.vectors, draft.cost, None
            self.gains.append(_gain(lab, problem, draft))
            finished = len(self.plans) == len(seeds)
            # One unlucky seed must not end an attempt that has been well ahead.
            if sum(self.gains) <= problem.worthwhile * (len(self.gains) if finished else 1):
                return None
            if finished:
                if not lab.bench.varied:
                    self.plans = dict.fromkeys(lab.bench.scoring_seeds(lab.bench.episodes), draft.vectors)
                return Planned(self.plans, planner, planner.length, self.cost)
            self.draft = Draft(planner, seeds[len(self.plans)])


def _is_hopeless(lab: Lab, problem: Problem, draft: Draft) -> bool:
    """A turn has gone by, and the steps so far have earned no more than the policy to beat earns in as many.
    """
    objective, steps = problem.objective, len(draft.paid)
    if steps < JUDGED_AFTER or objective.success or objective.metric or problem.sparse:
        return False
    rival = lab.play(problem.guides[0], draft.seed, steps, objective.needs_terms)
    paid = [
        objective.paid(r, {name: rival.term(name)[t] for name in objective.terms})
        for t, r in enumerate(rival.rewards)
    ]
    return len(rival) == steps and sum(draft.paid) <= sum(paid)


def _gain(lab: Lab, problem: Problem, draft: Draft) -> float:
    cap, objective = draft.planner.length, problem.objective
    ours, theirs = (
        objective(lab.play(policy, draft.seed, cap, objective.needs_terms), cap)
        for policy in (Scripted(draft.vectors), problem.guides[0])
    )
    return ours - theirs
