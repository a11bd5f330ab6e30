"""Of all that was read, the few quantities that tell two behaviours apart."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median_low
from typing import Any, Literal

import numpy as np

from rewardlint.evidence.base import Floats
from rewardlint.evidence.conduct import Origin, Quantity, Watched
from rewardlint.evidence.words import hints
from rewardlint.verdict.conduct.vocabulary import LEFT_OVER, is_bookkeeping, looks_like_the_aim

# Over an episode: its last value, its mean, or the mean of its size, which tells of swings either way.
Statistic = Literal["last", "mean", "size"]
SUMMED_UP: dict[Statistic, Callable[[Floats], Any]] = {
    "last": lambda values: values[-1],
    "mean": np.mean,
    "size": lambda values: np.abs(values).mean(),
}

ENTRY = re.compile(r"\[\d+\]$")

# An author reports in `info` what matters to them. An entry of the observation has no name at all.
INTEREST: dict[Origin, float] = {"info": 1.0, "attribute": 0.7, "observation": 0.3}
# Factors on that interest.
THE_AIM, UNNAMED_ENTRY, PRIVATE = 3.0, 0.6, 0.5
# Behaviours that differ by less than this part of a quantity's range are alike in it.
ALIKE = 0.015
# Two quantities that correlate more than this say one thing.
COPY = 0.97
# A quantity whose steps are smaller than this part of its spread has a level, which its last value gives.
SMOOTH = 0.35
# A plainer figure is told unless another differs clearly more.
PLAINNESS: dict[Statistic, float] = {"last": 1.0, "mean": 0.8, "size": 0.6}
# A figure under this part of a quantity's range reads as zero.
NEGLIGIBLE = 1e-4


@dataclass(frozen=True, eq=False)
class Track:
    """One quantity over all the episodes that were watched."""

    quantity: Quantity
    # By behaviour, and then by seed.
    series: Mapping[str, Mapping[int, Floats]]
    # It is the number of a discrete state, whose mean says nothing.
    is_label: bool = False

    @cached_property
    def pooled(self) -> Floats:
        return np.concatenate([each for seeds in self.series.values() for each in seeds.values()])

    @cached_property
    def stepped(self) -> Floats:
        """The same, with a gap for each reset: what stands then may be left from the episode before."""
        episodes = (each for seeds in self.series.values() for each in seeds.values())
        return np.concatenate([np.append(np.nan, each[1:]) for each in episodes])

    @cached_property
    def changes(self) -> Floats:
        steps = np.concatenate([np.diff(each) for seeds in self.series.values() for each in seeds.values()])
        return np.asarray(steps[np.isfinite(steps)])

    @cached_property
    def span(self) -> float:
        return float(np.nanmax(self.pooled) - np.nanmin(self.pooled))

    @cached_property
    def is_flag(self) -> bool:
        return bool(np.isin(self.pooled[np.isfinite(self.pooled)], (0, 1)).all())

    @cached_property
    def ways_to_sum_up(self) -> tuple[Statistic, ...]:
        if self.is_label or (self.changes >= 0).all() or (self.changes <= 0).all():
            return ("last",)
        is_count = np.isin(self.changes, (-1, 0, 1)).all() and self.span > 2
        is_smooth = is_count or np.sqrt(np.mean(self.changes**2)) < SMOOTH * np.nanstd(self.pooled)
        if is_smooth and looks_like_the_aim(self.quantity.name) and not self.is_flag:
            return ("last",)
        means: tuple[Statistic, ...] = ("mean", "size") if np.nanmin(self.pooled) < 0 else ("mean",)
        return ("last", *means) if is_smooth and not self.is_flag else means

    def figures(self, statistic: Statistic, behaviour: str, seeds: Sequence[int]) -> Floats:
        """One for each seed; NaN where the episode did not have the quantity."""
        episodes = (self.series[behaviour][seed][1:] for seed in seeds)
        known = [each[np.isfinite(each)] for each in episodes]
        figures = np.array([SUMMED_UP[statistic](each) if len(each) else np.nan for each in known])
        return np.where(np.abs(figures) < NEGLIGIBLE * self.span, 0.0, figures)


@dataclass(frozen=True, eq=False)
class Telling:
    """A quantity, and for each of the behaviours that were compared, its figure in the median episode."""

    track: Track
    statistic: Statistic
    figures: dict[str, float]
    interest: float

    @property
    def name(self) -> str:
        return self.track.quantity.name


def tracks_of(episodes: Mapping[str, Mapping[int, Watched]]) -> list[Track]:
    """The quantities that behaviour changes: no constants, clocks, prices or echoes of the action."""
    watched = [each for seeds in episodes.values() for each in seeds.values()]
    echoes = _echoes(watched)
    tracks = []
    for quantity in dict.fromkeys(quantity for each in watched for quantity in each.series):
        series = {
            behaviour: {seed: _finite(each, quantity) for seed, each in seeds.items()}
            for behaviour, seeds in episodes.items()
        }
        track = Track(quantity, series, all(_is_state_number(each, quantity) for each in watched))
        # What `info` gives only as an episode ends has no changes, and may well be its score.
        varies = track.changes.any() or (not len(track.changes) and np.isfinite(track.pooled).any())
        if varies and track.span and not _says_nothing_new(quantity):
            stepped = np.concatenate([each[1:] for seeds in series.values() for each in seeds.values()])
            # The table of behaviours gives each term already.
            term = np.concatenate([each.episode.term(quantity.name.rpartition(".")[2]) for each in watched])
            is_echo = any(np.allclose(stepped, echo, rtol=1e-5, atol=0) for echo in (*echoes, term, -term))
            tracks += [] if is_echo or _is_beyond_control(track) else [track]
    return tracks


def _says_nothing_new(quantity: Quantity) -> bool:
    is_left_over = quantity.origin == "attribute" and hints(quantity.name, LEFT_OVER)
    return is_left_over or is_bookkeeping(quantity.name)


def _is_state_number(watched: Watched, quantity: Quantity) -> bool:
    seen = watched.episode.observations
    is_whole = seen.shape[1] == 1 and (seen == seen.round()).all()
    return bool(is_whole and np.array_equal(watched.series.get(quantity, ()), seen[:, 0]))


def _finite(watched: Watched, quantity: Quantity) -> Floats:
    values = watched.series.get(quantity, np.full(len(watched.episode) + 1, np.nan))
    return np.where(np.abs(values) < 1e100, values, np.nan)


def _echoes(watched: Sequence[Watched]) -> list[Floats]:
    """The reward and each entry of the action, which the report gives already."""
    episodes = [each.episode for each in watched]
    if not episodes:
        return []
    return [np.concatenate([e.rewards for e in episodes]), *np.vstack([e.actions for e in episodes]).T]


def _is_beyond_control(track: Track) -> bool:
    """On each seed it moves alike under every behaviour, or it is carried over from the episode before."""
    moves_alike = []
    for seed in {seed for seeds in track.series.values() for seed in seeds}:
        longest, *others = sorted(
            (s[seed] for s in track.series.values() if seed in s), key=len, reverse=True
        )
        for other in others:
            if (track.changes >= 0).all() and abs(other[0] - longest[0]) > 0:
                return True
            ours, theirs = np.diff(other), np.diff(longest[: len(other)])
            if np.nan_to_num(ours).any() or np.nan_to_num(theirs).any():
                moves_alike.append(np.allclose(ours, theirs, rtol=1e-3, atol=0, equal_nan=True))
    return bool(moves_alike) and all(moves_alike)


def most_telling(
    tracks: Sequence[Track],
    behaviours: Sequence[str],
    seeds: Sequence[int],
    count: int,
) -> list[Telling]:
    """Those in which two behaviours differ most, or that move most under one, without copies."""
    found = [telling for track in tracks if (telling := _telling(track, behaviours, seeds))]
    named = [each for each in found if each.track.quantity.origin != "observation"]
    # A flag alone says little.
    found = found if all(each.track.is_flag for each in named) else named
    summed = {track.quantity.name for track in tracks if track.quantity.name.startswith("sum(")}
    chosen: dict[str, Telling] = {}
    for telling in sorted(found, key=lambda each: -each.interest):
        # An array of amounts is mentioned once, by its sum or by one entry.
        its_sum = f"sum({ENTRY.sub('', telling.name)})"
        subject = its_sum if its_sum in summed else telling.name
        if len(chosen) < count and not any(_are_copies(telling, each) for each in chosen.values()):
            chosen.setdefault(subject, telling)
    return list(chosen.values())


def _telling(track: Track, behaviours: Sequence[str], seeds: Sequence[int]) -> Telling | None:
    options = []
    for statistic in track.ways_to_sum_up:
        figures = np.array([track.figures(statistic, behaviour, seeds) for behaviour in behaviours])
        figures = figures[:, np.isfinite(figures).all(axis=0)]
        if not figures.size:
            continue
        gaps = figures[0] - (figures[1] if len(figures) > 1 else np.nanmedian(track.pooled))
        # A difference that comes and goes with the seed is luck.
        apart = (abs(gaps.mean()) - gaps.std()) / track.span
        if apart > ALIKE or (looks_like_the_aim(track.quantity.name) and gaps.any()):
            usual = dict(zip(behaviours, map(median_low, figures.tolist()), strict=True))
            interest = np.sqrt(max(apart, ALIKE)) * _interest(track.quantity)
            options.append(Telling(track, statistic, usual, interest))
    return max(options, key=lambda e: e.interest * PLAINNESS[e.statistic], default=None)


def at_the_end(track: Track, behaviours: Sequence[str], seeds: Sequence[int]) -> Telling:
    """Its last value, whether or not that tells the behaviours apart."""
    return Telling(
        track, "last", {b: float(median_low(track.figures("last", b, seeds))) for b in behaviours}, 0
    )


def _interest(quantity: Quantity) -> float:
    name = quantity.name
    factors = [
        (THE_AIM, looks_like_the_aim(name)),
        (UNNAMED_ENTRY, ENTRY.search(name)),
        (PRIVATE, "._" in name),
    ]
    return INTEREST[quantity.origin] * math.prod(factor for factor, holds in factors if holds)


def _are_copies(first: Telling, second: Telling) -> bool:
    """One may lag the other by a step, as a delayed reading does."""
    ours, theirs = first.track.stepped, second.track.stepped
    for left, right in ((ours, theirs), (ours[1:], theirs[:-1]), (ours[:-1], theirs[1:])):
        known = np.isfinite(left) & np.isfinite(right)
        left, right = left[known], right[known]
        if len(left) > 2 and np.ptp(left) and np.ptp(right) and abs(np.corrcoef(left, right)[0, 1]) > COPY:
            return True
    return False
