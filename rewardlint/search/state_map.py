"""A solved model's states as a report lists them, and as a map where they form a grid."""

from collections.abc import Mapping

import numpy as np

from rewardlint.evidence.base import Bools, Floats
from rewardlint.evidence.report import Mark, StateValue
from rewardlint.mdp.model import Model
from rewardlint.mdp.solvers import Solution
from rewardlint.probes.explored import Explored

MAX_SHOWN_STATES = 2_500
# An action is a move if it goes this part of a cell one way, on average. On FrozenLake's ice it goes a third.
LEAST_DRIFT = 0.1

Cell = tuple[int, int]


def label(vector: Floats) -> str:
    return ",".join(f"{entry:g}" for entry in vector)


def state_values(explored: Explored, solution: Solution, success: Bools) -> tuple[StateValue, ...]:
    """The states in which the agent acts and, on a grid, the cells in which it cannot."""
    model = explored.model
    states = np.unique(model.state)[:MAX_SHOWN_STATES].tolist()
    cells = _grid_cells(explored, states) if _observation_decides(explored, solution, states) else {}
    grid = _Grid(model, cells) if cells else None
    # Where an episode may start anywhere, marking every cell would say nothing.
    has_start = np.count_nonzero(model.start) <= len(states) / 2
    acting = (
        StateValue(
            label=label(explored.observations[state][:12]),
            value=float(solution.values[state]),
            action=label(explored.candidates[solution.policy[state]]),
            cell=cells.get(state),
            move=grid.moves.get(int(solution.policy[state])) if grid else None,
            mark="start" if has_start and model.start[state] else None,
        )
        for state in states
    )
    return (*acting, *(grid.dead_ends(success) if grid else ()))


class _Grid:
    """`cells` may also place states in which episodes end."""

    def __init__(self, model: Model, cells: Mapping[int, Cell]) -> None:
        self.model = model
        places = np.full((model.state_count, 2), np.nan)
        places[list(cells)] = list(cells.values())
        self.occupied = {cells[state] for state in np.unique(model.state).tolist() if state in cells}
        # A row for each outcome.
        self.before, self.after = places[model.state], places[model.next_state]
        self.distance = np.abs(self.after - self.before).max(axis=1)
        found = {action: self._move(action) for action in range(model.action_count)}
        self.moves = {action: move for action, move in found.items() if move}

    def _move(self, action: int) -> Cell | None:
        """The step to a neighbour that its drift points at. On ice, slips to either side cancel out."""
        taken = (self.model.action == action) & np.isfinite(self.distance)
        stepped = taken & (self.distance == 1)
        shifts, chances = (self.after - self.before)[stepped], self.model.probability[stepped]
        drift = chances @ shifts
        if not np.hypot(*drift) > LEAST_DRIFT * self.model.probability[taken].sum():
            return None
        options = np.unique(shifts, axis=0)
        rows, columns = options[(options @ drift / np.hypot(*options.T)).argmax()]
        return int(rows), int(columns)

    def dead_ends(self, success: Bools) -> list[StateValue]:
        model = self.model
        marks: dict[Cell, Mark] = {}
        ending: Mark = "failure" if success.any() else "end"
        for at in np.flatnonzero((model.terminated | success) & np.isfinite(self.distance)):
            cell = _cell(self.after[at])
            marks[cell] = "goal" if success[at] else marks.get(cell, ending)
        # Such a cell is never entered, so it is known by the moves that aim at it.
        is_sent_back = (self.distance > 0) & ~model.terminated & (model.reward < np.median(model.reward))
        pairs = model.state * model.action_count + model.action
        is_certain = np.isclose(np.bincount(pairs, model.probability * is_sent_back), 1)[pairs]
        for at in np.flatnonzero(is_sent_back & is_certain):
            if move := self.moves.get(int(model.action[at])):
                marks.setdefault(_cell(self.before[at] + move), "setback")
        return [
            StateValue(label=label(np.array(cell)), value=0, action="", cell=cell, mark=mark)
            for cell, mark in marks.items()
            if cell not in self.occupied
        ]


def _cell(place: Floats) -> Cell:
    return int(place[0]), int(place[1])


def _observation_decides(explored: Explored, solution: Solution, states: list[int]) -> bool:
    """States that look alike can share a cell if they are worth the same."""
    _, first, looks_like = np.unique(
        explored.observations[states], axis=0, return_index=True, return_inverse=True
    )
    values = solution.values[states]
    return bool(np.allclose(values, values[first[looks_like.ravel()]], rtol=1e-4, atol=0))


def _grid_cells(explored: Explored, states: list[int]) -> Mapping[int, Cell]:
    """Row and column of each state, if its observation is a position or the number of a cell."""
    model, seen = explored.model, explored.observations[states]
    varies = np.ptp(seen, axis=0) > 0
    placed = [*states, *np.setdiff1d(model.next_state[model.terminated], model.state).tolist()]
    seen = explored.observations[placed][:, varies]
    if seen.shape[1] == 2:
        rows, columns = (np.unique(column, return_inverse=True)[1].tolist() for column in seen.T)
        return dict(zip(placed, zip(rows, columns, strict=True), strict=True))
    if seen.shape[1] == 1 and (seen == seen.round()).all():
        numbers = explored.observations[:, varies][:, 0].astype(int)
        jumps, counts = np.unique(
            np.abs(numbers[model.next_state] - numbers[model.state]), return_counts=True
        )
        # On a grid, nearly every move goes to the next number or a whole row further.
        width = int(jumps[np.where(jumps > 1, counts, 0).argmax()])
        if width > 1 and counts[np.isin(jumps, (0, 1, width))].sum() > 0.75 * counts.sum():
            return {state: divmod(int(numbers[state]), width) for state in placed}
    return {}
