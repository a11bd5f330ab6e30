"""Solve a tabular environment."""

from collections import Counter
from typing import Literal

import numpy as np

from rewardlint.commands.stages.baselines import LISTING_STEPS
from rewardlint.commands.stages.load import load, recipe_for
from rewardlint.config.settings import Settings
from rewardlint.envs.target import Target, target_name
from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.solved import Solved
from rewardlint.mdp import solvers
from rewardlint.probes.explored import Explored
from rewardlint.probes.lab import Bench, Lab
from rewardlint.probes.tables import read_table
from rewardlint.runtime.budget import FACTORS, SECONDS
from rewardlint.runtime.executors import open_executor
from rewardlint.runtime.scheduler import Scheduler
from rewardlint.search.dp import SWEEP, build_model
from rewardlint.search.state_map import label

__all__ = ["Solved", "solve_target"]

Method = Literal["value-iteration", "policy-iteration"]
METHODS = {"value-iteration": solvers.value_iteration, "policy-iteration": solvers.policy_iteration}
# Solving is the whole job here, so listing states gets more steps than in a run.
MORE_STEPS = 4
# Actions whose values differ by less than this are equally good.
TIE = 1e-7


def solve_target(target: Target, settings: Settings, method: Method, horizon: int | None = None) -> Solved:
    name = target_name(target)
    with open_executor(1, settings.cluster) as executor:
        bench = Bench(recipe_for(target, settings), settings.gamma, settings.seed)
        scheduler = Scheduler(executor, bench, settings.timeout or SECONDS[settings.effort])
        _, settings = load(scheduler, settings)
        steps = int(MORE_STEPS * LISTING_STEPS * FACTORS[settings.effort])
        explored = scheduler.run("model", _tabulate, steps, time_share=0.9)
    problems = scheduler.problems + [f"A step fails: {e.fault.message}" for e in scheduler.faults if e.fault]
    if problems:
        raise RewardlintError(problems[0])
    if explored is None or not explored.reliable:
        raise RewardlintError(
            f"The states of {name} cannot be listed: they are continuous, too many or partly hidden, or the "
            "actions are continuous. Try --effort thorough, or `rewardlint run`, which needs no table."
        )
    model = explored.model

    def solve(gamma: float) -> solvers.Solution:
        return solvers.finite_horizon(model, gamma, horizon) if horizon else METHODS[method](model, gamma)

    try:
        solution = solve(settings.gamma)
    except solvers.Diverges as error:
        raise RewardlintError(str(error)) from None
    states, actions = _state_names(explored), [label(vector) for vector in explored.candidates]
    choices = [
        vector[0] if len(vector) == 1 else tuple(vector)
        for vector in explored.candidates.astype(int).tolist()
    ]
    q_values = {
        key: {
            actions[at]: float(value) for at, value in enumerate(solution.q_values[state]) if value > -np.inf
        }
        for state, key in states.items()
    }
    return Solved(
        target=name,
        gamma=settings.gamma,
        method=f"backward induction over {horizon} steps" if horizon else method,
        exact=explored.exact,
        start_value=solution.start_value,
        error_bound=solution.error_bound,
        iterations=solution.iterations,
        values={key: float(solution.values[state]) for state, key in states.items()},
        policy={key: choices[solution.policy[state]] for state, key in states.items()},
        q_values=q_values,
        best_actions={
            key: tuple(action for action, value in row.items() if value >= max(row.values()) - TIE)
            for key, row in q_values.items()
        },
        sweep=tuple(
            (gamma, (solve(gamma) if horizon else solvers.solve(model, gamma)).start_value) for gamma in SWEEP
        ),
    )


def _tabulate(lab: Lab, steps: int) -> Explored | None:
    return read_table(lab, whole=True) or build_model(lab, steps, 0, samples=steps).explored


def _state_names(explored: Explored) -> dict[int, str]:
    """Each state's observation, with a number where several states share one."""
    seen: Counter[str] = Counter()
    names = {}
    states = np.unique(explored.model.state).tolist()
    for state in sorted(states, key=lambda state: explored.observations[state].tolist()):
        text = label(explored.observations[state])
        seen[text] += 1
        names[state] = text if seen[text] == 1 else f"{text} #{seen[text]}"
    return names
