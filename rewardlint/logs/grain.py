"""What one row of a table is, and what its step counts, told from the values."""

from collections.abc import Sequence

import numpy as np

from rewardlint.evidence.base import Floats
from rewardlint.evidence.training import Grain
from rewardlint.logs.sample import Sample

# A seed names a run only if it lasts; some logs give every episode its own.
MIN_RECORDS_A_SEED = 5
# Episodes average more than two steps, so in a per-step log most rows end nothing.
MAX_END_RATE = 0.5


def find_grain(
    sample: Sample,
    streams: Sequence[int | None],
    episode: int | None,
    step: int | None,
    length: int | None,
    cause: int | None,
    flags: tuple[int, ...],
) -> Grain:
    seldom_ends = 0 < sample.ends(flags, cause).mean() < MAX_END_RATE
    if episode is not None:
        if sample.distinct(*streams, episode) > len(sample) * MAX_END_RATE:
            return "episode"
        if step is not None and ticks(sample, streams, episode, step):
            return "step"
        # Runs that follow each other repeat their episodes' numbers too, but not row after row.
        numbers = sample.codes[episode][np.argsort(sample.groups(*streams), kind="stable")]
        lasts = (
            np.mean(numbers[1:] == numbers[:-1]) >= MAX_END_RATE
            and sample.ends(flags, cause).mean() < MAX_END_RATE
        )
        return "step" if length is None and (lasts or seldom_ends) else "episode"
    if length is not None:
        return "episode"
    if seldom_ends:
        return "step"
    return "row" if step is None or runs_on(sample, streams, None, step) else "step"


def runs_on(sample: Sample, streams: Sequence[int | None], episode: int | None, step: int) -> bool:
    """The step counts through the whole run, instead of starting again with each episode."""
    values = sample.numbers[step]
    if episode is None:
        restarts = np.count_nonzero(values == np.nanmin(values, initial=np.inf)) / sample.distinct(*streams)
        return bool(restarts < MIN_RECORDS_A_SEED or not _counts_by_one(values))
    episodes = sample.groups(episode)
    starts = np.full(episodes.max() + 1, np.inf)
    np.fmin.at(starts, episodes, values)
    return bool(np.mean(starts == starts.min()) <= 0.5)


def ticks(sample: Sample, streams: Sequence[int | None], episode: int, step: int) -> bool:
    """Within an episode, the column takes one value after another."""
    pairs = np.unique(np.column_stack([sample.groups(*streams, episode), sample.numbers[step]]), axis=0)
    episodes, steps = np.diff(pairs, axis=0).T
    return bool(np.count_nonzero((episodes == 0) & (steps == 1)) >= MAX_END_RATE * len(pairs))


def _counts_by_one(values: Floats) -> bool:
    """Episodes' steps take every value from the first on, and environments may write them in any order."""
    taken = np.unique(values[np.isfinite(values)])
    return bool(taken[0] <= 1 and np.median(np.diff(taken, prepend=taken[0] - 1)) == 1)
