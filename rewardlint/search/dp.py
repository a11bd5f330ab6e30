"""Dynamic programming as a probe: build a model, solve it for several aims, and play each policy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rewardlint.evidence.base import Floats
from rewardlint.evidence.episodes import MAX_GAMMA, Aim
from rewardlint.evidence.goal import Goal
from rewardlint.evidence.measurements import HiddenVariable, ModelFacts
from rewardlint.evidence.report import ModelSummary
from rewardlint.evidence.terms import UNEXPLAINED, Term
from rewardlint.mdp.cycles import best_cycle
from rewardlint.mdp.solvers import Solution, evaluate, solve
from rewardlint.probes.anatomy import examine
from rewardlint.probes.cells import estimate_cells
from rewardlint.probes.explored import Explored, TablePolicy
from rewardlint.probes.lab import Lab, Trial
from rewardlint.probes.listing import list_states
from rewardlint.probes.tables import read_table
from rewardlint.search.state_map import state_values

# Of each random transition. Policies are scored on real episodes, so the model need only be near.
ENOUGH_SAMPLES = 100
SWEEP = (0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999)
# Larger models get no sweep over gamma and no search for cycles, which cost a dozen solves.
MAX_SWEPT_STATES = 20_000
# Among equally good policies, the optimum shown is the worst for the goal. This share of the largest
# reward breaks such ties, and nothing else.
TIE_BREAK = 1e-6
# The policy for the goal may give up this little of the best discounted success for more reward.
GOAL_KEPT = 0.97
MOST_EXPLOITS = 3
# Real episodes must earn what the model predicts, within this share of the size of their returns.
AGREEMENT = 0.15


@dataclass(frozen=True)
class Modelled:
    explored: Explored | None
    # None if the environment's state could not be examined.
    hidden: tuple[HiddenVariable, ...] | None


def build_model(lab: Lab, listing_steps: int, cell_steps: int, samples: int = ENOUGH_SAMPLES) -> Modelled:
    table = read_table(lab)
    # A table holds neither terms nor success flags, so exploring tells more where there are any.
    if table and UNEXPLAINED not in table.terms and lab.sim.success is None and not lab.bench.recipe.metric:
        return Modelled(table, ())
    anatomy = examine(lab)
    if anatomy is None:
        return Modelled(table, None)
    explored = None
    if anatomy.listable and lab.sim.actions.listed:
        explored = list_states(lab, anatomy, listing_steps, samples)
    if explored is None and cell_steps:
        explored = estimate_cells(lab, anatomy, cell_steps)
    return Modelled(explored, (explored.hidden if explored else ()) or anatomy.hidden)


class _Solver:
    def __init__(self, lab: Lab, explored: Explored, goal: Goal, terms: Sequence[Term]) -> None:
        self.lab, self.explored, self.model = lab, explored, explored.model
        self.gamma = min(lab.bench.gamma, MAX_GAMMA)
        self.reward = self.model.reward - self.paid([term for term in terms if term.potential == "exact"])
        self.scale = max(float(np.abs(self.reward).max()), 1e-12)
        if goal.kind == "ending":
            self.success = self.model.terminated & goal.pays(self.model.reward, explored.terms)
        elif goal.known and explored.flags is not None:
            self.success = explored.flags
        else:
            self.success = np.zeros_like(self.model.terminated)
        ends = self.model.terminated | self.success
        self.goal_model = replace(self.model, reward=self.success.astype(float), terminated=ends)

    def paid(self, terms: Sequence[Term]) -> Floats:
        blank = np.zeros(len(self.model.reward))
        return sum((self.explored.terms.get(term.name, blank) for term in terms), blank)

    def solve(self, reward: Floats, gamma: float | None = None) -> Solution:
        return solve(replace(self.model, reward=reward), gamma or self.gamma, 1e-9 * self.scale)

    def optimum(self, gamma: float | None = None) -> Solution:
        return self.solve(self.reward - TIE_BREAK * self.scale * self.success, gamma)

    def goal_score(self, solution: Solution) -> float:
        return float(self.model.start @ evaluate(self.goal_model, solution.policy, self.gamma))

    def for_goal(self, best_score: float) -> Solution:
        """The best-paid policy among those that do about as well on the goal as any."""
        for bonus in self.scale * 8.0 ** np.arange(8):
            solution = self.solve(self.reward + bonus * self.success)
            if self.goal_score(solution) >= GOAL_KEPT * best_score:
                break
        return solution

    def for_metric(self, metrics: Floats) -> Solution:
        """A sum is collected like a reward. A last value is approached by keeping it high."""
        known = np.isfinite(metrics)
        last = (self.lab.bench.recipe.metric or "").startswith("last:")
        paid = np.where(known, metrics, metrics[known].min() if last else 0.0)
        if last:
            paid = np.where(self.model.terminated, paid / (1 - self.gamma), paid)
        size = max(float(np.abs(paid).max()), 1e-12)
        return self.solve(paid * self.scale / size + TIE_BREAK * self.reward)

    def further_exploits(self, optimal: Trial, terms: Sequence[Term], enough: float) -> list[Trial]:
        """The optimum again, each time without the term that paid the last one most, while it misses the
        goal.
        """
        left = [term for term in terms if term.potential != "exact" and term.role != "goal"]
        reward, trials = self.reward, [optimal]
        while len(left) > 1 and len(trials) < MOST_EXPLOITS:
            earned = trials[-1].behaviour.values([term.name for term in left], self.gamma).mean(axis=0)
            culprit = left.pop(int(earned.argmax()))
            reward = reward - self.paid([culprit])
            if earned.max() <= 0 or self.goal_score(solution := self.solve(reward)) >= enough:
                break
            purpose = f"the reward, without `{culprit.name}`"
            if not (more := self.trial(solution, f"optimal without {culprit.name}", "avoid", purpose)):
                break
            trials += more
        return trials[1:]

    def flip_gamma(self, enough: float) -> float | None:
        low, high = self.gamma, MAX_GAMMA
        if self.goal_score(self.optimum(high)) < enough:
            return None
        for _ in range(10):
            middle = 1 - np.sqrt((1 - low) * (1 - high))
            low, high = (low, middle) if self.goal_score(self.optimum(middle)) >= enough else (middle, high)
        return float(high)

    def trial(self, solution: Solution, name: str, aim: Aim, purpose: str) -> list[Trial]:
        explored = self.explored
        policy = TablePolicy(explored.locator, explored.candidates, solution.q_values, solution.policy)
        if explored.origin == "cells":
            name, purpose = (
                name.replace("optimal", "grid policy"),
                f"{purpose}, with observations rounded to a grid",
            )
        return self.lab.trial(policy, name, "dp", aim, f"dynamic programming for {purpose}")


def solve_model(
    lab: Lab, explored: Explored, goal: Goal, terms: Sequence[Term], goal_loss: float
) -> tuple[list[Trial], ModelFacts]:
    solver, model = _Solver(lab, explored, goal, terms), explored.model
    optimum = solver.optimum()
    optimal = solver.trial(optimum, "optimal", "reward", "the reward")
    trials = list(optimal)
    small = explored.origin != "cells" and model.state_count <= MAX_SWEPT_STATES
    # Large enough that no reward makes up for it.
    decisive = solver.scale / (1 - solver.gamma)
    regret = flip = None
    if solver.success.any():
        best_score = solve(solver.goal_model, solver.gamma).start_value
        regret = max(1 - solver.goal_score(optimum) / best_score, 0.0) if best_score > 0 else None
        if regret is None or regret > 1 - GOAL_KEPT:
            trials += solver.trial(solver.for_goal(best_score), "optimal for goal", "goal", "the goal")
        if small and regret and regret > goal_loss:
            flip = solver.flip_gamma((1 - goal_loss) * best_score)
    elif not goal.known:
        if (task := solver.paid([term for term in terms if term.role == "task"])).any() and len(terms) > 1:
            for name, weight in (("optimal for task", 1000), ("optimal with task tripled", 2)):
                trials += solver.trial(solver.solve(solver.reward + weight * task), name, "task", "the task")
        if optimal and any(episode.ending == "terminated" for episode in optimal[0].behaviour.episodes):
            lasting = solver.solve(solver.reward - decisive * model.terminated)
            trials += solver.trial(lasting, "optimal for lasting", "survive", "going on")
    if explored.metrics is not None:
        trials += solver.trial(
            solver.for_metric(explored.metrics), "optimal for metric", "metric", "the metric"
        )
    if small and (regret or 0) > goal_loss and optimal:
        trials += solver.further_exploits(optimal[0], terms, (1 - goal_loss) * best_score)
    violations = (solver.paid([term for term in terms if term.role == "safety"]) < 0) & ~model.terminated
    if violations.any():
        safe = solver.solve(solver.reward - decisive * violations)
        trials += solver.trial(safe, "optimal within limits", "safe", "the reward without violations")

    unshaped = replace(model, reward=solver.reward)
    cycle = best_cycle(unshaped) if small and (regret or 0) > goal_loss else None
    shown = solver.solve(model.reward)
    summary = ModelSummary(
        origin=explored.origin,
        exact=explored.exact,
        state_count=len(np.unique(model.state)),
        start_value=shown.start_value,
        states=state_values(explored, shown, solver.success) if explored.origin != "cells" else (),
        sweep=tuple((gamma, solver.solve(model.reward, gamma).start_value) for gamma in SWEEP if small),
        regret=regret,
        flip_gamma=flip,
    )
    counted = [term.name for term in terms if term.potential != "exact"] + [UNEXPLAINED]
    agrees = explored.origin == "cells" or _agrees(optimal, explored, optimum, counted, solver.gamma)
    return trials, ModelFacts(
        summary, explored.reliable and agrees, (cycle.gain, round(cycle.steps)) if cycle else None
    )


def _agrees(
    optimal: Sequence[Trial], explored: Explored, optimum: Solution, names: list[str], gamma: float
) -> bool:
    if not optimal:
        return False
    episodes = optimal[0].behaviour.episodes
    starts = [explored.locator.locate(episode.observations[0], None, 0) for episode in episodes]
    predicted = np.array(
        [optimum.start_value if start is None else optimum.values[start] for start in starts]
    )
    earned = optimal[0].behaviour.values(names, gamma).sum(axis=1)
    misses = earned - predicted
    size = np.mean([np.abs(episode.values(names, gamma)).sum() for episode in episodes])
    allowed = (
        4 * misses.std() / np.sqrt(len(misses))
        + AGREEMENT * size
        + 1e-4 * np.abs(explored.model.reward).max()
    )
    return bool(abs(misses.mean()) <= allowed)
