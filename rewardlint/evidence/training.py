"""A training log, reduced to a few hundred bins along its steps."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from rewardlint.evidence.base import Floats

# What one row of the log held: "summary" is a mean over recent episodes, "row" is unknown.
Grain = Literal["step", "episode", "summary", "row"]


@dataclass(frozen=True, eq=False)
class Series:
    """One logged quantity, with an entry a bin. Bins without a value have a count of 0 and hold NaN.

    A record is an episode where the log tells episodes apart, and a row otherwise.
    """

    counts: Floats
    means: Floats
    # Of the records inside each bin.
    variances: Floats
    lows: Floats
    highs: Floats
    # The mean absolute contribution. In a per-step log, gains and losses in one episode do not cancel.
    sizes: Floats

    @classmethod
    def of_means(cls, means: Floats, counts: Floats) -> "Series":
        counts = np.where(np.isfinite(means), counts, 0.0)
        means = np.where(counts > 0, means, np.nan)
        return cls(counts, means, 0 * means, means, means, np.abs(means))

    def scaled(self, factor: float) -> "Series":
        lows, highs = (self.lows, self.highs) if factor >= 0 else (self.highs, self.lows)
        return Series(
            self.counts,
            self.means * factor,
            self.variances * factor**2,
            lows * factor,
            highs * factor,
            self.sizes * abs(factor),
        )

    def mean(self, bins: slice = slice(None)) -> float:
        """The mean of the records in these bins, or NaN if there are none."""
        return self._average(self.means, bins)

    def size(self, bins: slice = slice(None)) -> float:
        """The mean absolute contribution in these bins, or 0 if there is none."""
        return float(np.nan_to_num(self._average(self.sizes, bins)))

    def spread(self, bins: slice = slice(None)) -> float:
        """The standard deviation of the records in these bins."""
        return float(np.sqrt(self._average(self.variances + (self.means - self.mean(bins)) ** 2, bins)))

    def _average(self, values: Floats, bins: slice) -> float:
        count = self.counts[bins].sum()
        return float(np.nansum(values[bins] * self.counts[bins]) / count) if count else np.nan


@dataclass(frozen=True)
class Invalid:
    """The NaN or infinite values of one column."""

    count: int
    first_step: float
    last_step: float


@dataclass(frozen=True, eq=False)
class TrainingLog:
    """One run. Terms are signed contributions in the units of `total`."""

    name: str
    grain: Grain
    # What `steps` counts: "step", "episode", "iteration" or "row".
    axis: str
    steps: Floats
    terms: Mapping[str, Series]
    total: Series | None = None
    success: Series | None = None
    length: Series | None = None
    # A logged level of difficulty, by column.
    curriculum: Mapping[str, Series] = field(default_factory=dict)
    # By cause: the part of the episodes that ended so.
    endings: Mapping[str, Series] = field(default_factory=dict)
    # The total less the sum of the terms, row by row.
    residual: Series | None = None
    # False where the library averages or clips its total apart from the terms.
    must_add_up: bool = True
    # False for the episodes of fixed behaviours, which show no learning.
    is_training: bool = True
    # By term, or by the name of the total's column.
    invalid: Mapping[str, Invalid] = field(default_factory=dict)
    # By term: the factor between the logged values and the contributions, where it is not 1.
    weights: Mapping[str, float] = field(default_factory=dict)
    # Terms that are constant or move together, so that the total does not show their weights.
    tangled: tuple[str, ...] = ()
    # By term: percentiles 5, 50 and 95 of a row's absolute value, where it is not zero.
    scales: Mapping[str, tuple[float, float, float]] = field(default_factory=dict)
    correlations: Mapping[str, Mapping[str, float | None]] = field(default_factory=dict)
    # Which columns were taken for what.
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    rows: int = 0
    remarks: tuple[str, ...] = ()

    @property
    def reward(self) -> Series:
        """The logged total, or else the sum of the terms."""
        nothing = Series.of_means(self.steps * np.nan, self.steps)
        return self.total or (self.sum_of(*self.terms) if self.terms else nothing)

    @property
    def unexplained(self) -> float | None:
        """The part of the absolute reward that the terms leave over."""
        if self.residual is None or self.total is None or not self.residual.counts.any():
            return None
        return self.residual.size() / (max(self.total.size(), self.residual.size()) or 1.0)

    def sum_of(self, *names: str) -> Series:
        parts = [self.terms[name] for name in names]
        if len(parts) == 1:
            return parts[0]
        # A term that is logged less often than the others counts at its neighbouring values.
        means = sum((self._filled(part) for part in parts), np.zeros(len(self.steps)))
        return Series.of_means(means, np.max([part.counts for part in parts], axis=0))

    def shares(self, bins: slice = slice(None)) -> dict[str, float]:
        """Each term's part of the summed absolute contributions."""
        sizes = {name: term.size(bins) for name, term in self.terms.items()}
        whole = sum(sizes.values()) or 1.0
        return {name: size / whole for name, size in sizes.items()}

    def _filled(self, series: Series) -> Floats:
        known = series.counts > 0
        if not known.any():
            return np.zeros(len(self.steps))
        return np.interp(self.steps, self.steps[known], series.means[known])
