"""Where an episode settles into a loop."""

from dataclasses import dataclass

import numpy as np

from rewardlint.evidence.base import Floats
from rewardlint.evidence.episodes import Episode

FRAMES = 6
LONGEST_PERIOD = 40
# A stretch is a loop once it has come round this often, and fills this part of the episode.
FEWEST_LAPS = 3
SMALLEST_PART = 0.5


@dataclass(frozen=True)
class Loop:
    # How many rows come before it.
    start: int
    period: int


def final_loop(rows: Floats) -> Loop | None:
    """The shortest stretch of rows that repeats until the end."""
    for period in range(1, min(LONGEST_PERIOD, len(rows) // FEWEST_LAPS) + 1):
        breaks = np.flatnonzero((rows[period:] != rows[:-period]).any(axis=1))
        start = int(breaks[-1]) + 1 if len(breaks) else 0
        if len(rows) - start >= max(FEWEST_LAPS * period, SMALLEST_PART * len(rows)):
            return Loop(start, period)
    return None


def telling_steps(episode: Episode) -> list[int]:
    """The steps to take pictures after. Even spacing would show one phase of a loop over and over."""

    def spread(first: int, last: int, count: int) -> list[int]:
        return [round(step) for step in np.linspace(first, last, count)]

    # A clock in the observation hides a loop there, and the actions still show it.
    seen, acted = final_loop(episode.observations), final_loop(episode.actions)
    loop = seen or (acted if acted and acted.period > 1 else None)
    if loop is None:
        steps = spread(0, len(episode), FRAMES)
    elif loop.period == 1:
        steps = [*spread(0, loop.start, FRAMES - 1), len(episode)]
    else:
        steps = [0, *spread(loop.start, loop.start + max(loop.period, FRAMES - 2), FRAMES - 1)]
    return sorted(set(steps))
