"""Write the episodes of a batch to the recorders' CSV log, many rows at a time."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from rewardlint.envs.batch.arrays import Rows
from rewardlint.terms.logfile import LogFile

# Sums of float32 over a long episode drift by up to this share of their size.
DRIFT = 1e-4
ENDINGS = ("", "terminated", "truncated")
GOING, TERMINATED, TRUNCATED = range(3)
UNKNOWN = -1


class BatchLog:
    def __init__(self, file: LogFile) -> None:
        self._file = file
        self._episodes: Counter[int] = Counter()

    def write(
        self,
        names: Sequence[str],
        sums: Rows,
        rows: Rows,
        step: int,
        lengths: Rows,
        endings: Rows,
        success: Rows,
    ) -> None:
        """`sums` has a column for each of the rows: the reward, and then each term."""
        rest = sums[0] - sums[1:].sum(axis=0)
        rest[abs(rest) <= DRIFT * abs(sums[1:]).sum(axis=0)] = 0
        episodes, places = self._episodes, []
        for row, length, ending, flag in zip(
            *(each.tolist() for each in (rows, lengths, endings, success)), strict=True
        ):
            places.append(
                (row, episodes[row], step, length, ENDINGS[ending], "" if flag == UNKNOWN else flag)
            )
            episodes[row] += ending != GOING
        self._file.write_table(places, names, np.vstack([sums, rest]).T)

    def abandon(self, rows: Rows) -> None:
        """These rows' episodes were cut short."""
        self._episodes.update(rows.tolist())
