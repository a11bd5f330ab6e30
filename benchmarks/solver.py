"""Solve a slippery grid to 1e-6 at gamma 0.99, beside QuantEcon: python benchmarks/solver.py [SIDE]"""

import sys
import time
from dataclasses import replace

import numpy as np
from harness import header, row
from quantecon.markov import DiscreteDP
from scipy.sparse import csr_matrix

from rewardlint.mdp.model import Model
from rewardlint.mdp.solvers import solve, value_iteration

GAMMA, TOLERANCE = 0.99, 1e-6
MOVES = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])


def slippery_grid(side: int) -> Model:
    """A move costs 0.04 and slips to either side one time in ten. The far corner pays 1 and ends."""
    count = side * side
    state, action, slip = np.indices((count, 4, 3)).reshape(3, -1)
    cell = np.clip(np.column_stack(np.divmod(state, side)) + MOVES[(action + slip - 1) % 4], 0, side - 1)
    next_state = cell @ (side, 1)
    ended = next_state == count - 1
    start = (np.arange(count) == 0).astype(float)
    return Model(
        count, 4, start, state, action, next_state, np.where(slip == 1, 0.8, 0.1), ended - 0.04, ended
    )


def for_quantecon(model: Model) -> DiscreteDP:
    """It knows no endings, so they lead to one more state, which stays put for nothing."""
    pairs, end = model.state_count * 4, model.state_count
    rows = np.append(model.state * 4 + model.action, pairs)
    columns = np.append(np.where(model.terminated, end, model.next_state), end)
    transitions = csr_matrix((np.append(model.probability, 1), (rows, columns)))
    rewards = np.bincount(rows, np.append(model.probability * model.reward, 0))
    return DiscreteDP(rewards, transitions, GAMMA, *np.divmod(np.arange(pairs + 1), 4))


def contenders(model: Model) -> dict:
    """Our times include arranging the model; QuantEcon's do not."""
    peer = for_quantecon(model)

    def quantecon(method: str):
        return lambda: peer.solve(method, epsilon=2 * TOLERANCE, max_iter=100_000).v[:-1]

    return {
        "rewardlint solve": lambda: solve(model, GAMMA, TOLERANCE).values,
        "rewardlint value iteration": lambda: value_iteration(model, GAMMA, TOLERANCE).values,
        "QuantEcon modified policy iteration": quantecon("modified_policy_iteration"),
        "QuantEcon value iteration": quantecon("value_iteration"),
    }


def main(side: int = 317) -> None:
    # Imports and QuantEcon's compilation happen here, off the clock.
    for run in contenders(slippery_grid(70)).values():
        run()
    model = slippery_grid(side)
    # Ties go to the first action, so it matters whether that one happens to point at the goal.
    towards, away = compare(model), compare(replace(model, action=(model.action + 2) % 4))
    header(f"{model.state_count:,} states", "First action towards the goal", "Away from it")
    for name in towards:
        row(name, towards[name], away[name])


def compare(model: Model) -> dict[str, str]:
    truth, cells = solve(model, GAMMA, 1e-10).values, {}
    for name, run in contenders(model).items():
        started = time.perf_counter()
        error = np.abs(run() - truth).max()
        cells[name] = f"{time.perf_counter() - started:.2f} s, within {error:.0e}"
    return cells


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
