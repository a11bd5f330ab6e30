"""Figures that are drawn with HTML alone: the terms' log axis, and the map of states."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from rewardlint.evidence.report import StateValue
from rewardlint.evidence.terms import Term

MAX_TICKS = 6
# A term that dies away would stretch the axis to rounding error, so it stops this far below any median.
DECADES_BELOW = 2
# Beyond this many columns a cell is too small for its text.
MAX_LABELLED_COLUMNS = 12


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


@dataclass(frozen=True)
class StateMap:
    tiles: list[Tile]
    columns: int
    lowest: float
    highest: float

    @property
    def is_labelled(self) -> bool:
        return self.columns <= MAX_LABELLED_COLUMNS


def state_map(states: Sequence[StateValue]) -> StateMap | None:
    """None unless every state has a cell to itself."""
    placed = {state.cell: state for state in states if state.cell is not None}
    values = [state.value for state in states if math.isfinite(state.value)]
    if not values or len(placed) < len(states):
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
