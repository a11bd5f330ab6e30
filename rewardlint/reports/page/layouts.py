"""Figures that are drawn with HTML alone: the terms' log axis, and the map of states."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from rewardlint.evidence.report import Mark, StateValue
from rewardlint.evidence.terms import Term

MAX_TICKS = 6
# A term that dies away would stretch the axis to rounding error, so it stops this far below any median.
DECADES_BELOW = 2
# Beyond this many columns a cell is too small for its value, and beyond that many for its arrow.
MAX_LABELLED_COLUMNS, MAX_ARROWED_COLUMNS = 14, 60
# By rows down and columns to the right.
ARROWS = {
    (-1, -1): "↖", (-1, 0): "↑", (-1, 1): "↗",
    (0, -1): "←", (0, 1): "→",
    (1, -1): "↙", (1, 0): "↓", (1, 1): "↘",
}  # fmt: skip
# A mark's word, and its sign where there is no room for that.
MARKS: dict[Mark, tuple[str, str]] = {
    "start": ("start", ""),
    "goal": ("goal", "★"),
    "failure": ("fails", "✕"),
    "end": ("ends", "■"),
    "setback": ("sent back", "↩"),
}


@dataclass(frozen=True)
class LogAxis:
    """Runs from one power of ten to another."""

    first: int
    last: int

    def position(self, size: float) -> float:
        """In percent of the axis."""
        exponent = math.log10(size) if size > 0 else self.first
        return round(
            100 * (min(max(exponent, self.first), self.last) - self.first) / (self.last - self.first), 2
        )

    @property
    def ticks(self) -> list[float]:
        stride = math.ceil((self.last - self.first + 1) / MAX_TICKS)
        return [10.0**exponent for exponent in range(self.first, self.last + 1, stride)]


def log_axis(terms: Sequence[Term]) -> LogAxis | None:
    exponents = [math.log10(size) for term in terms for size in term.scale or () if 0 < size < 1e300]
    if not exponents:
        return None
    medians = [math.log10(term.scale[1]) for term in terms if term.scale and 0 < term.scale[1] < 1e300]
    lowest = max(min(exponents), min(medians, default=-math.inf) - DECADES_BELOW)
    return LogAxis(math.ceil(lowest) - 1, math.floor(max(exponents)) + 1)


@dataclass(frozen=True)
class Tile:
    state: StateValue
    # From 1, as CSS counts.
    row: int
    column: int
    # 0 for the lowest value, 100 for the highest.
    heat: int

    @property
    def sign(self) -> str:
        """An arrow for a move, the number of another action, or what stands for its mark."""
        state = self.state
        if state.action or not state.mark:
            return ARROWS.get(state.move or (0, 0), state.action)
        return MARKS[state.mark][1]

    @property
    def word(self) -> str:
        return MARKS[self.state.mark][0] if self.state.mark else ""


@dataclass(frozen=True)
class StateMap:
    tiles: list[Tile]
    columns: int
    lowest: float
    highest: float

    @property
    def is_labelled(self) -> bool:
        return self.columns <= MAX_LABELLED_COLUMNS

    @property
    def has_signs(self) -> bool:
        return self.columns <= MAX_ARROWED_COLUMNS

    @property
    def marked(self) -> list[Tile]:
        """One tile for each kind of mark."""
        return list({tile.state.mark: tile for tile in self.tiles if tile.state.mark}.values())


def state_map(states: Sequence[StateValue]) -> StateMap | None:
    """None unless every state has a cell. Of states that share one, a marked one is shown."""
    placed = {each.cell: each for each in sorted(states, key=lambda each: bool(each.mark)) if each.cell}
    values = [state.value for state in states if state.action and math.isfinite(state.value)]
    if not values or not all(state.cell for state in states):
        return None
    top, left = map(min, zip(*placed, strict=True))
    lowest, highest = min(values), max(values)

    def heat(value: float) -> int:
        return round(100 * (value - lowest) / (highest - lowest)) if lowest < value <= highest else 0

    tiles = [
        Tile(each, row - top + 1, column - left + 1, heat(each.value))
        for (row, column), each in placed.items()
    ]
    return StateMap(tiles, max(tile.column for tile in tiles), lowest, highest)
