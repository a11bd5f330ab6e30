"""The part that optimisers share which plan one episode at a time."""

from abc import abstractmethod
from dataclasses import replace

from rewardlint.envs.simulator import Policy
from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Planned, Scripted
from rewardlint.search.optimiser import Optimiser, Problem
from rewardlint.search.planner import Draft, Planner

# Before this many steps, an episode may still be gathering speed.
JUDGED_AFTER = 40
# A system that corners the planner more often than once in this many steps is one for feedback.
STEPS_A_RETREAT = 6


class Seedwise(Optimiser):
    """It plans one episode. Other seeds are planned only if that one is ahead of the policy to beat."""

    probe = "tree"
    appetite = 2.0
    draft: Draft | None = None
    attempts = 0

    @abstractmethod
    def planner(self, lab: Lab, problem: Problem) -> Planner:
        """For the next attempt, which should try harder or differently."""

    def advance(self, lab: Lab, problem: Problem, steps: int) -> Policy | None:
        stop = lab.spent + steps
        if self.draft is None:
            self.draft = Draft(self.planner(lab, problem), lab.bench.scoring_seeds(1)[0])
            self.attempts += 1
        draft, planner = self.draft, self.draft.planner
        needs_terms = planner.objective.needs_terms
        sim = lab.sim if needs_terms else lab.plain
        draft.go_on(sim, lambda: lab.spent < stop and lab.has_time())
        self.busy = not draft.done and not _is_hopeless(lab, problem, draft)
        self.draft = draft if self.busy else None
        if not draft.done or not draft.actions or _gain(lab, problem, draft) <= problem.worthwhile:
            return None
        if planner.opening and planner.objective.success >= 0:
            planner = replace(planner, insists=draft.played(sim).succeeded)
        return Planned({draft.seed: draft.vectors}, planner, planner.length, draft.cost, needs_terms)


def _is_hopeless(lab: Lab, problem: Problem, draft: Draft) -> bool:
    """After a whole turn, the steps so far have earned no more than the policy to beat earns in as many."""
    objective, steps = problem.objective, len(draft.paid)
    if draft.retreats > max(steps / STEPS_A_RETREAT, 4) and not objective.success:
        return True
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
