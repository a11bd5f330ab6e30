"""Figures that sum up a logged training run."""

import math
from collections.abc import Sequence
from statistics import fmean


def early_and_late(series: Sequence[float | None]) -> tuple[float | None, float | None]:
    """The means of the first and the last tenth of what was logged."""
    known = [value for value in series if value is not None and math.isfinite(value)]
    if not known:
        return None, None
    tenth = math.ceil(len(known) / 10)
    return fmean(known[:tenth]), fmean(known[-tenth:])
