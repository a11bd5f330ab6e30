"""Dynamic programming. Section numbers are those of Puterman, Markov Decision Processes (1994).

At gamma 1 a policy's value is its expected total, and going on for ever unpaid is worth zero.
`Diverges` is raised if the start has no finite value; other such states get an infinite one.
"""

from dataclasses import dataclass

import numpy as np

from rewardlint.evidence.base import Floats, Ints
from rewardlint.mdp.matrix import accumulate
from rewardlint.mdp.model import Model
from rewardlint.mdp.process import ROUNDING, Optimum, Process, improved, iterate_policies, magnitude
from rewardlint.mdp.undiscounted import Diverges, make_episodic

__all__ = [
    "Diverges",
    "Solution",
    "evaluate",
    "finite_horizon",
    "policy_iteration",
    "solve",
    "value_iteration",
]

# Greedy backups between exact evaluations, which each cost about as much as this many.
LOOK_AHEAD = 32
# States from which factorising a stochastic model costs more than hundreds of backups.
LARGE_MODEL = 2_000
# On those: backups under the present policy after each greedy one, and the rounds to try so.
POLICY_SWEEPS = 24
PARTIAL_ROUNDS = 200
# Neighbours seldom share a stripe, so one sweep carries a value more than one step.
STRIPES = 3
# At gamma 1 nothing limits how slowly backups converge; exact evaluation takes over after these.
UNDISCOUNTED_SWEEPS = 100_000


@dataclass(frozen=True, eq=False)
class Solution:
    values: Floats
    # States by actions; -inf where the action is not allowed.
    q_values: Floats
    # A best action in each state; 0 where there is none.
    policy: Ints
    start_value: float
    # No value is further than this from the optimum. It counts rounding, so it can exceed a tolerance
    # that floating point cannot meet. At gamma 1 it takes the episodes of `policy` as the horizon.
    error_bound: float
    iterations: int


def solve(model: Model, gamma: float, tolerance: float = 1e-9, guess: Floats | None = None) -> Solution:
    """The optimum by the quickest method for this model. `guess` holds values to start from."""
    process = _process(model, gamma)
    if gamma == 1:
        return _solve_undiscounted(model, process, LOOK_AHEAD)
    # What most states would earn for ever: far from any prize, that is already their value.
    steady = np.median(process.rewards.max(axis=0)) / (1 - gamma)
    values = (
        np.full(model.state_count, steady) if guess is None else np.where(np.isfinite(guess), guess, steady)
    )
    rounds = 0
    if model.state_count >= LARGE_MODEL and (np.diff(process.moves.indptr) > 1).any():
        values, rounds = _iterate_values(process, values, gamma, tolerance, POLICY_SWEEPS, PARTIAL_ROUNDS)
        if rounds < PARTIAL_ROUNDS:
            return _discounted_solution(model, process, gamma, values, rounds)
    optimum = iterate_policies(process, process.q_values(values, gamma).argmax(axis=0), gamma, LOOK_AHEAD)
    return _discounted_solution(model, process, gamma, optimum.values, rounds + optimum.iterations)


def value_iteration(model: Model, gamma: float, tolerance: float = 1e-9) -> Solution:
    """Back up every state until the error bound meets the tolerance (6.3).

    At gamma 1 a small change bounds nothing, so the greedy policy is then checked by exact evaluation.
    """
    process = _process(model, gamma)
    if gamma == 1:
        return _solve_undiscounted(model, process, LOOK_AHEAD, tolerance)
    values, sweeps = _iterate_values(process, np.zeros(model.state_count), gamma, tolerance)
    return _discounted_solution(model, process, gamma, values, sweeps)


def policy_iteration(model: Model, gamma: float) -> Solution:
    """Evaluate exactly and act greedily, until the policy stays the same (6.4)."""
    process = _process(model, gamma)
    if gamma == 1:
        return _solve_undiscounted(model, process, sweeps=1)
    optimum = iterate_policies(process, process.rewards.argmax(axis=0), gamma, sweeps=1)
    return _discounted_solution(model, process, gamma, optimum.values, optimum.iterations)


def finite_horizon(model: Model, gamma: float, horizon: int) -> Solution:
    """Backward induction (4.5): values and best first actions with `horizon` steps left."""
    if horizon < 1:
        raise ValueError(f"the horizon must be at least 1, not {horizon}")
    process = _process(model, gamma)
    values, error = np.zeros(model.state_count), 0.0
    for _ in range(horizon):
        q_values = process.q_values(values, gamma)
        values = q_values.max(axis=0)
        error = gamma * error + ROUNDING * magnitude(values)
    return _solution(model, q_values, Optimum(values, q_values.argmax(axis=0), horizon), error)


def evaluate(model: Model, policy: Ints, gamma: float) -> Floats:
    """The exact value of each state under a policy, given as an action a state (6.1)."""
    process = _process(model, gamma)
    policy = np.where(np.bincount(model.state, minlength=model.state_count) > 0, policy, 0)
    taken = np.arange(model.action_count)[:, None] == policy
    if len(barred := np.flatnonzero(~(taken & process.allowed).any(axis=0))):
        raise ValueError(f"action {policy[barred[0]]} is not allowed in state {barred[0]}")
    if gamma == 1:
        return _solve_undiscounted(model, process.only(taken), sweeps=1).values
    chain, rewards = process.follow(policy)
    return accumulate(chain, rewards, gamma)


def _process(model: Model, gamma: float) -> Process:
    if not 0 <= gamma <= 1:
        raise ValueError(f"gamma must be between 0 and 1, not {gamma}")
    return Process.of(model)


def _iterate_values(
    process: Process,
    values: Floats,
    gamma: float,
    tolerance: float,
    policy_sweeps: int = 0,
    max_rounds: float = np.inf,
) -> tuple[Floats, int]:
    """Value iteration or, with `policy_sweeps`, modified policy iteration (6.5)."""
    rounds = 0
    while rounds < max_rounds:
        q_values = process.q_values(values, gamma)
        best = q_values.max(axis=0)
        rounds += 1
        noise = ROUNDING * magnitude(best)
        if magnitude(best - values) <= max(tolerance * (1 - gamma) - noise, noise):
            break
        values = best
        if policy_sweeps:
            # All actions tie until news of a reward arrives. Taking turns fetches it from every side.
            in_turn = np.full(len(values), rounds % len(q_values))
            _sweep_policy(process, improved(in_turn, q_values, best, noise), values, gamma, policy_sweeps)
    return values, rounds


def _sweep_policy(process: Process, policy: Ints, values: Floats, gamma: float, sweeps: int) -> None:
    """Gauss-Seidel, in place: each stripe of states sees the new values of those before it."""
    stripes = []
    for first in range(STRIPES):
        states = slice(first, None, STRIPES)
        chain, rewards = process.follow(policy, states)
        stripes.append((values[states], gamma * chain, rewards))
    for _ in range(sweeps):
        for stripe, chain, rewards in stripes:
            np.add(chain @ values, rewards, out=stripe)


def _solve_undiscounted(model: Model, full: Process, sweeps: int, tolerance: float | None = None) -> Solution:
    """Policy iteration; given a tolerance, value iteration comes first."""
    episodic = make_episodic(full, model.start)
    process, policy, backups = episodic.process, episodic.policy, 0
    if tolerance is not None:
        policy, backups = _rise_from(process, policy, tolerance)
    optimum = iterate_policies(process, policy, 1.0, sweeps)
    chain, _ = process.follow(optimum.policy)
    horizon = magnitude(accumulate(chain, np.ones(model.state_count), 1.0))
    error = horizon * _residual(process.q_values(optimum.values, 1.0), optimum.values)

    q_values = full.q_values(optimum.values, 1.0)
    for infinity in (np.inf, -np.inf):
        q_values[full.allowed & full.enters(episodic.unbounded == infinity)] = infinity
    values, policy = optimum.values + episodic.unbounded, episodic.real_actions(optimum.policy)
    return _solution(model, q_values, Optimum(values, policy, backups + optimum.iterations), error)


def _rise_from(process: Process, policy: Ints, tolerance: float) -> tuple[Ints, int]:
    """Undiscounted value iteration from below. From above, a free loop would keep any value it got."""
    chain, rewards = process.follow(policy)
    values, greedy, sweeps = accumulate(chain, rewards, 1.0), policy, 0
    while sweeps < UNDISCOUNTED_SWEEPS:
        q_values = process.q_values(values, 1.0)
        values, before = q_values.max(axis=0), values
        sweeps += 1
        tie = max(tolerance, ROUNDING * magnitude(values))
        greedy = improved(greedy, q_values, values, tie)
        if magnitude(values - before) <= tie:
            break
    return np.where(process.endless(greedy), policy, greedy), sweeps


def _residual(q_values: Floats, values: Floats) -> float:
    return magnitude(q_values.max(axis=0) - values) + ROUNDING * magnitude(values)


def _discounted_solution(
    model: Model, process: Process, gamma: float, values: Floats, iterations: int
) -> Solution:
    q_values = process.q_values(values, gamma)
    optimum = Optimum(q_values.max(axis=0), q_values.argmax(axis=0), iterations)
    return _solution(model, q_values, optimum, _residual(q_values, values) / (1 - gamma))


def _solution(model: Model, q_values: Floats, optimum: Optimum, error_bound: float) -> Solution:
    q_values[:, np.bincount(model.state, minlength=model.state_count) == 0] = -np.inf
    starts = model.start > 0
    start_value = float(model.start[starts] @ optimum.values[starts])
    return Solution(optimum.values, q_values.T, optimum.policy, start_value, error_bound, optimum.iterations)
