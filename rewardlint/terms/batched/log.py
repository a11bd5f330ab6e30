"""Write the episodes of a batch to the recorders' CSV log, many rows at a time."""

import atexit
import math
import os
import threading
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rewardlint.envs.batch.arrays import Rows
from rewardlint.terms.logfile import LogFile

# Sums of float32 over a long episode drift by up to this share of their size.
DRIFT = 1e-4
# Some episode of a large batch ends on nearly every step, and a write costs more than many an episode.
SECONDS_HELD = 1.0
ENDINGS = ("", "terminated", "truncated")
GOING, TERMINATED, TRUNCATED = range(3)
UNKNOWN = -1


class Entries(NamedTuple):
    """Each array has a column for each instance that is logged."""

    # The reward, and then each term.
    sums: Rows
    rows: Rows
    lengths: Rows
    endings: Rows
    success: Rows
    step: int


class BatchLog:
    def __init__(self, file: LogFile) -> None:
        self._file = file
        self._episodes: Counter[int] = Counter()
        self._held: list[Entries] = []
        self._names: Sequence[str] = ()
        self._written_at = -math.inf
        # JAX calls from threads of its own.
        self._lock = threading.RLock()
        owner = os.getpid()
        atexit.register(lambda: self.flush() if os.getpid() == owner else None)

    @property
    def path(self) -> Path | None:
        self.flush()
        return self._file.path

    def write(self, names: Sequence[str], entries: Entries) -> None:
        with self._lock:
            if len(names) != len(self._names):
                self.flush()
                self._names = tuple(names)
            self._held.append(entries)
            if time.monotonic() - self._written_at > SECONDS_HELD:
                self.flush()

    def flush(self) -> None:
        with self._lock:
            held, self._held = self._held, []
            if held:
                self._write(held)
                self._written_at = time.monotonic()

    def abandon(self, rows: Rows) -> None:
        """These rows' episodes were cut short."""
        if len(rows):
            self.flush()
            self._episodes.update(rows.tolist())

    def _write(self, held: list[Entries]) -> None:
        sums = np.hstack([entries.sums for entries in held]).astype(float)
        rest = sums[0] - sums[1:].sum(axis=0)
        rest[abs(rest) <= DRIFT * abs(sums[1:]).sum(axis=0)] = 0
        episodes, places = self._episodes, []
        for _, *facts, step in held:
            for row, length, ending, flag in zip(*(each.tolist() for each in facts), strict=True):
                places.append((row, episodes[row], step, length, ENDINGS[ending], "" if flag < 0 else flag))
                episodes[row] += ending != GOING
        self._file.write_table(places, self._names, np.vstack([sums, rest]).T)
