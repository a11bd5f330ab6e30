"""Which row plays which episode.

Where rows cannot be seeded apart, seed `s` means row `s % width` of the reset whose first seed is
`s - s % width`. So a seed still names one start, and behaviours still meet on the same starts.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

# Scoring takes seeds below this and searching takes seeds above it, so that no score is overfitted.
SEARCH_SEEDS_FROM = 2**30


@dataclass(frozen=True)
class Round:
    """One reset of the batch."""

    # A seed for each row.
    seeds: Sequence[int]
    # The row of each play, by the play's index.
    rows: dict[int, int]


def seeds_around(seed: int, width: int, apart: bool) -> tuple[int, Sequence[int]]:
    """The row that plays a seed by itself, and the seeds of all rows."""
    row = 0 if apart else seed % width
    return row, [seed] * width if apart else range(seed - row, seed - row + width)


def rounds(seeds: Sequence[int], width: int, apart: bool, shares_starts: bool = False) -> Iterator[Round]:
    """As few as possible. A search's seed is arbitrary, so it gives way to that of any free row."""
    waiting = list(range(len(seeds)))
    while waiting:
        if apart:
            taken = [seeds[play] for play in waiting[:width]]
            found = Round(
                taken + taken[:1] * (width - len(taken)), dict(zip(waiting, range(width), strict=False))
            )
        else:
            found = _shared_round(seeds, waiting, width, shares_starts)
        waiting = [play for play in waiting if play not in found.rows]
        yield found


def _shared_round(seeds: Sequence[int], waiting: list[int], width: int, shares_starts: bool) -> Round:
    _, together = seeds_around(seeds[waiting[0]], width, apart=False)
    free, rows = dict.fromkeys(range(width)), {}
    for play in waiting:
        if (home := seeds[play] - together[0]) in free:
            rows[play] = home
            del free[home]
    # A search must not learn the starts that behaviours are scored on.
    if seeds[waiting[0]] >= SEARCH_SEEDS_FROM:
        loose = [play for play in waiting if play not in rows and seeds[play] >= SEARCH_SEEDS_FROM]
        rows |= zip(loose, free, strict=False)
    given = list(together)
    if shares_starts:
        first: dict[int, int] = {}
        for play, row in rows.items():
            given[row] = first.setdefault(seeds[play], given[row])
    return Round(given, rows)
