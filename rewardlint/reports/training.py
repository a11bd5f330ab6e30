"""Figures that sum up a logged training run."""

import math
from collections.abc import Sequence
from statistics import fmean

from rewardlint.evidence.report import TrainingRun

STAGES = ("early", "middle", "late")
CORRELATIONS_SHOWN = 6


def by_stage(series: Sequence[float | None]) -> list[float | None]:
    """The means of the first, the middle and the last tenth of what was logged."""
    known = [value for value in series if value is not None and math.isfinite(value)]
    tenth = math.ceil(len(known) / 10)
    last = len(known) - tenth
    return [fmean(known[start : start + tenth]) if known else None for start in (0, last // 2, last)]


def strongest_correlations(run: TrainingRun) -> list[tuple[str, str, float]]:
    """Each pair once."""
    pairs = {
        frozenset((first, second)): (first, second, correlation)
        for first, row in run.correlations.items()
        for second, correlation in row.items()
        if first != second and correlation is not None and math.isfinite(correlation)
    }
    return sorted(pairs.values(), key=lambda pair: -abs(pair[2]))[:CORRELATIONS_SHOWN]
