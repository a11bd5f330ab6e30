"""A solved model's states as a report lists them, and as a map where they form a grid."""

from collections.abc import Mapping

import numpy as np

from rewardlint.evidence.base import Bools, Floats
from rewardlint.evidence.report import StateValue
from rewardlint.mdp.solvers import Solution
from rewardlint.probes.explored import Explored

MAX_SHOWN_STATES = 2_500


def label(vector: Floats) -> str:
    return ",".join(f"{entry:g}" for entry in vector)


def state_values(explored: Explored, solution: Solution, success: Bools) -> tuple[StateValue, ...]:
    states = np.unique(explored.model.state)[:MAX_SHOWN_STATES].tolist()
    cells = _grid_cells(explored, states)
    return tuple(
        StateValue(
            label=label(explored.observations[state][:12]),
            value=float(solution.values[state]),
            action=label(explored.candidates[solution.policy[state]]),
            cell=cells.get(state),
        )
        for state in states
    )


def _grid_cells(explored: Explored, states: list[int]) -> Mapping[int, tuple[int, int]]:
    """Row and column of each state, if its observation is a position or the number of a cell."""
    seen = explored.observations[states]
    if len(np.unique(seen, axis=0)) < len(states):
        return {}
    seen = seen[:, np.ptp(seen, axis=0) > 0]
    if seen.shape[1] == 2:
        rows, columns = (np.unique(column, return_inverse=True)[1].tolist() for column in seen.T)
        return dict(zip(states, zip(rows, columns, strict=True), strict=True))
    if seen.shape[1] == 1 and (seen == seen.round()).all():
        model, numbers = explored.model, explored.observations.max(axis=1).astype(int)
        jumps, counts = np.unique(
            np.abs(numbers[model.next_state] - numbers[model.state]), return_counts=True
        )
        # On a grid, nearly every move goes to the next number or a whole row further.
        width = int(jumps[np.where(jumps > 1, counts, 0).argmax()])
        if width > 1 and counts[np.isin(jumps, (0, 1, width))].sum() > 0.75 * counts.sum():
            return {state: divmod(int(numbers[state]), width) for state in states}
    return {}
