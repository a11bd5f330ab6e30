"""Whether a series moved between two stretches of a run by more than its noise, and when it began to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rewardlint.evidence.base import Floats
from rewardlint.evidence.training import Series

# Standard errors. Hundreds of stretches are compared in each run, so the usual 2 would fire by chance.
SURE = 4.5
# Learning wanders, so averaging over more than this part of a run is not trusted to remove more noise.
WANDER = 0.05
# The standard deviation of normal noise, over the median size of its second differences.
FROM_SECOND_DIFFERENCES = 1 / (0.6745 * 6**0.5)
RAMP_ENDS = 40


@dataclass(frozen=True)
class Level:
    """A series over one stretch of bins."""

    mean: float
    variance: float
    count: float
    # The noise that averaging does not remove.
    wander: float

    def error_beside(self, other: "Level") -> float:
        """The standard error of the difference. A short stretch that looks calm is not believed."""
        short, long = sorted((self, other), key=lambda level: level.count)
        sampling = max(short.variance, long.variance) / short.count + long.variance / long.count
        return float(np.sqrt(max(sampling, self.wander**2 + other.wander**2)))

    def surely_above(self, other: "Level") -> bool:
        gap = self.mean - other.mean
        return bool(gap > 0 and gap > SURE * self.error_beside(other))

    def clear_of(self, other: "Level") -> bool:
        """Surely above it, or so far above that their records do not overlap, however the run wanders."""
        return (
            self.surely_above(other)
            or self.mean - other.mean > SURE * (self.variance + other.variance) ** 0.5
        )

    def part_above(self, other: "Level") -> float:
        """The gap as a part of the larger of the two."""
        return (self.mean - other.mean) / (max(abs(self.mean), abs(other.mean)) or 1.0)


@dataclass(frozen=True, eq=False)
class Trend:
    series: Series

    def level(self, bins: slice) -> Level:
        """NaN if the stretch holds no value; every comparison with it is then false."""
        counts, sums, squares = self._running[:, bins.stop] - self._running[:, bins.start]
        if counts < 1:
            return Level(np.nan, np.nan, 1.0, np.nan)
        variance = max(squares / counts - (sums / counts) ** 2, 0.0)
        return Level(float(sums / counts + self._centre), float(variance), float(counts), self._wander)

    def onset(self, bins: slice) -> int:
        """The bin at which the series leaves one level for another: the best fit of flat, ramp, flat."""
        places = np.arange(bins.start, bins.stop)[self.series.counts[bins] > 0]
        values = self.series.means[places] - self.series.means[places].mean()
        spans = np.unique(np.geomspace(1, max(len(places), 2), RAMP_ENDS).round())
        order = np.arange(len(places))
        ramps = np.clip((order - order[:-1, None, None]) / spans[:, None], 0, 1)
        ramps -= ramps.mean(axis=2, keepdims=True)
        explained = ((ramps @ values) ** 2 / (ramps**2).sum(axis=2)).max(axis=1)
        return int(places[explained.argmax()]) if len(explained) else bins.start

    @cached_property
    def _centre(self) -> float:
        return float(np.nan_to_num(self.series.mean()))

    @cached_property
    def _running(self) -> Floats:
        series, means = self.series, self.series.means - self._centre
        parts = np.nan_to_num(
            [series.counts, series.counts * means, series.counts * (series.variances + means**2)]
        )
        return np.pad(parts.cumsum(axis=1), ((0, 0), (1, 0)))

    @cached_property
    def _wander(self) -> float:
        """From second differences of block means, which a steady trend does not disturb."""
        means = self.series.means[self.series.counts > 0]
        width = max(round(WANDER * len(means)), 1)
        if len(means) < 3 * width:
            return np.inf
        blocks = np.convolve(means, np.ones(width) / width, mode="valid")
        bends = blocks[2 * width :] - 2 * blocks[width:-width] + blocks[: -2 * width]
        return float(np.median(np.abs(bends)) * FROM_SECOND_DIFFERENCES)
