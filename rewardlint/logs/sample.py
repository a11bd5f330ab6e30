"""The first rows of a table, from which its layout is worked out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rewardlint.evidence.base import Bools, Floats, Ints
from rewardlint.logs import vocabulary
from rewardlint.logs.table import LARGEST, Engine, NotALogError, Table

# Enough for several long episodes, and for rows that only every so often hold an evaluation.
HEAD_ROWS = 20_000
HEAD_CELLS = 400_000
MIN_ROWS = 200
CELL_LETTERS = 40
# One number with a unit, a currency, brackets or separators about it.
DRESSED_NUMBER = re.compile(r"[^\d{\[]{0,4}\d[\d.,'\s]*[^\d]{0,12}")


@dataclass(frozen=True, eq=False)
class Sample:
    # By column. Blanks, text and invalid values are NaN.
    numbers: tuple[Floats, ...]
    # By column: equal cells have equal codes, and a blank has 0.
    codes: tuple[Ints, ...]
    # Columns with more text than numbers in them.
    text: frozenset[int]
    # Those of them whose text is meant as numbers, such as "3 J".
    dressed: frozenset[int]
    # Columns of true and false.
    spelled: frozenset[int]
    # By column of text: its cells, in lower case.
    cells: dict[int, list[str]]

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

    def ends(self, flags: Sequence[int], cause: int | None) -> Bools:
        """The rows on which these columns say that an episode ended."""
        marks = [self.numbers[flag] == 1 for flag in flags]
        marks += (
            [np.isin(self.cells[cause], ["", *vocabulary.GOING_ON], invert=True)]
            if cause in self.cells
            else []
        )
        return np.asarray(np.any([np.zeros(len(self), bool), *marks], axis=0))

    def is_flag(self, column: int) -> bool:
        return column not in self.text and bool(np.isin(self.known(column), (0, 1)).all())


def take_sample(engine: Engine, table: Table) -> Sample:
    columns = range(len(table.header))
    head = engine.keep(
        table.name, f"FROM ({table.sql}) LIMIT {max(min(HEAD_ROWS, HEAD_CELLS // len(columns)), MIN_ROWS)}"
    )
    # One expression over all cells: DuckDB takes seconds to plan one for each of RLlib's columns.
    cells = f"SELECT unnest([{', '.join(f'c{at}::VARCHAR' for at in columns)}]) AS c0 FROM {head}"
    read = f"SELECT {table.number_or_null(0)}, CASE WHEN is_blank(c0) THEN 0 ELSE hash(c0) END FROM ({cells})"
    values, hashes = (each.reshape(-1, len(columns)).T for each in engine.arrays(table.name, read).values())
    numbers, codes = [np.ma.asarray(each) for each in values], [np.ascontiguousarray(each) for each in hashes]
    if not len(codes[0]):
        raise NotALogError(f"{table.name} has a header and no rows.")
    text = [at for at in columns if numbers[at].count() < np.count_nonzero(codes[at]) / 2]
    lowered = [
        f"CASE WHEN is_blank(c{at}) THEN '' ELSE lower(left(tidy(c{at}), {CELL_LETTERS})) END" for at in text
    ]
    rows = engine.rows(table.name, f"SELECT {', '.join(lowered)} FROM {head}") if text else []
    texts = dict(zip(text, map(list, zip(*rows, strict=True)), strict=True))
    first = engine.rows(table.name, f"SELECT any_value(COLUMNS(*)::VARCHAR) FROM {head}")[0]
    filled = (values.filled(np.nan) for values in numbers)
    return Sample(
        numbers=tuple(np.where(np.abs(each) <= LARGEST, each, np.nan) for each in filled),
        codes=tuple(codes),
        text=frozenset(text),
        dressed=frozenset(at for at in text if DRESSED_NUMBER.fullmatch(next(filter(None, texts[at])))),
        spelled=frozenset(at for at in columns if str(first[at]).lower() in ("true", "false")),
        cells=texts,
    )
