"""Line charts as plain data, which drawing.js draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from rewardlint.evidence.base import Floats
from rewardlint.evidence.numbers import number
from rewardlint.reports.wording import printable

SIGNIFICANT_DIGITS = 4

# How neighbouring points merge when there are too many: "peak" keeps the one furthest from zero.
Merge = Literal["mean", "peak", "low", "high", "last"]
# "band" shades down to the series before it.
Shape = Literal["line", "dashed", "area", "edge", "band"]


@dataclass(frozen=True)
class Series:
    name: str
    colour: str
    values: ArrayLike | Sequence[float | None]
    shape: Shape = "line"
    merge: Merge = "mean"
    # The value that its line is carried on to, past its last point.
    value: float | None = None
    # On a path, each series has its own x, and the chart has none.
    x: Floats | None = None

    def as_data(self, stride: int, max_points: int) -> dict[str, Any]:
        y = np.asarray(self.values, dtype=float)
        data = {"name": printable(self.name), "colour": self.colour, "shape": self.shape, "value": self.value}
        if self.value is not None:
            data["valueText"] = number(self.value)
        if self.x is None:
            return data | {"y": rounded(merged(y, stride, self.merge)).tolist()}
        kept = np.unique(np.linspace(0, len(y) - 1, max_points).round().astype(int))
        return data | {"x": rounded(self.x[kept]).tolist(), "y": rounded(y[kept]).tolist()}


@dataclass(frozen=True)
class Chart:
    # Names it in a menu of charts.
    label: str
    x_title: str
    x: ArrayLike
    series: Sequence[Series]
    # Upright lines: where, and their text.
    marks: Sequence[tuple[float, str]] = ()
    is_percent: bool = False
    # Room is kept on the right for what follows a time limit.
    has_tail: bool = False
    y_title: str = ""
    is_downward: bool = False

    def as_data(self, max_points: int) -> dict[str, Any]:
        x = np.asarray(self.x, dtype=float)
        stride = max(-(-len(x) // max_points), 1)
        return {
            "xTitle": printable(self.x_title),
            "yTitle": printable(self.y_title),
            "x": [int(each) if each.is_integer() else each for each in merged(x, stride, "last").tolist()],
            "marks": self.marks,
            "isPercent": self.is_percent,
            "isPath": any(each.x is not None for each in self.series),
            "isDownward": self.is_downward,
            "hasTail": self.has_tail,
            "series": [each.as_data(stride, max_points) for each in self.series],
        }


def merged(values: Floats, stride: int, merge: Merge) -> Floats:
    """One value for every `stride`. Gaps are skipped."""
    if stride == 1 or not len(values):
        return values
    starts = np.arange(0, len(values), stride)
    if merge == "last":
        return np.asarray(values[np.minimum(starts + stride, len(values)) - 1])
    if merge == "mean":
        known = np.isfinite(values)
        sums = np.add.reduceat(np.where(known, values, 0.0), starts)
        with np.errstate(invalid="ignore"):
            return np.asarray(sums / np.add.reduceat(known * 1.0, starts))
    lows, highs = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    return {"low": lows, "high": highs, "peak": np.where(-lows > highs, lows, highs)}[merge]


def rounded(values: Floats, digits: int = SIGNIFICANT_DIGITS) -> Floats:
    """Short figures make a small page. A series that moves little beside its size keeps more digits."""
    known = values[np.isfinite(values)]
    span = np.ptp(known) if len(known) else 0
    with np.errstate(all="ignore"):
        places = digits - 1 - np.floor(np.log10(np.minimum(np.abs(values), span or np.inf)))
        scale = 10.0 ** np.clip(np.nan_to_num(places), 0, 22)
        return np.asarray(np.round(values * scale) / scale)
