"""The first rows of a table, from which its layout is worked out."""

from dataclasses import dataclass

import numpy as np

from rewardlint.evidence.base import Floats, Ints
from rewardlint.logs.table import Engine, NotALogError, Table

# Enough for several long episodes, and for rows that only every so often hold an evaluation.
HEAD_ROWS = 20_000
HEAD_CELLS = 400_000


@dataclass(frozen=True, eq=False)
class Sample:
    # By column. Blanks, text and invalid values are NaN.
    numbers: tuple[Floats, ...]
    # By column: equal cells have equal codes, and a blank has 0.
    codes: tuple[Ints, ...]
    # Columns with more text than numbers in them.
    text: frozenset[int]

    def __len__(self) -> int:
        return len(self.codes[0])

    def known(self, column: int) -> Floats:
        values = self.numbers[column]
        return values[np.isfinite(values)]

    def distinct(self, *columns: int | None) -> int:
        """How many combinations of these columns occur."""
        return int(self.groups(*columns).max()) + 1

    def groups(self, *columns: int | None) -> Ints:
        """A number a row, the same for rows that agree on these columns."""
        groups = np.zeros(len(self), dtype=np.int64)
        for column in columns:
            if column is not None:
                codes = np.unique(self.codes[column], return_inverse=True)[1]
                groups = np.unique(groups * len(self) + codes, return_inverse=True)[1]
        return groups

    def is_flag(self, column: int) -> bool:
        return column not in self.text and bool(np.isin(self.known(column), (0, 1)).all())


def take_sample(engine: Engine, table: Table) -> Sample:
    width = len(table.header)
    cells = ", ".join(
        f"{table.number_or_null(index)}, CASE WHEN is_blank(c{index}) THEN 0 ELSE hash(c{index}) END"
        for index in range(width)
    )
    sql = f"SELECT {cells} FROM (FROM ({table.sql}) LIMIT {min(HEAD_ROWS, HEAD_CELLS // width)})"
    arrays = list(engine.arrays(table.name, sql).values())
    if not len(arrays[0]):
        raise NotALogError(f"{table.name} has a header and no rows.")
    numbers, codes = (
        [np.ma.asarray(each) for each in arrays[::2]],
        [np.asarray(each) for each in arrays[1::2]],
    )
    text = frozenset(
        index for index in range(width) if numbers[index].count() < np.count_nonzero(codes[index]) / 2
    )
    filled = (values.filled(np.nan) for values in numbers)
    return Sample(
        tuple(np.where(np.abs(each) <= np.finfo(np.float32).max, each, np.nan) for each in filled),
        tuple(codes),
        text,
    )
