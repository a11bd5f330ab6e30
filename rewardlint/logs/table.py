"""A log of any format as one SQL relation, and the engine that streams it."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

from rewardlint.evidence.errors import RewardlintError

# RLlib, the widest layout in use, writes several hundred columns and lines of some tens of kilobytes.
MAX_COLUMNS = 2000
MAX_LINE_BYTES = 2_000_000
# Past this DuckDB spills to a scratch folder. With Python's own share, the process stays under 1 GB.
MEMORY_LIMIT = "500MB"
# Each thread holds buffers of its own, which count against that limit.
MAX_THREADS = 4

# What a cell that is not a plain number means. Anything else is NULL here, and refused by `Table.number`.
MACROS = r"""
-- Learners hold rewards in float32, where anything larger is infinite. NaN sorts above every number.
CREATE MACRO is_valid(number) AS abs(number) <= 3.4e38;
CREATE MACRO tidy(cell) AS nullif(trim(cell::VARCHAR, ' ' || chr(9) || chr(13) || chr(160)), '');
CREATE MACRO is_blank(cell) AS cell IS NULL
    OR coalesce(lower(tidy(cell)), '-') IN ('-', 'na', 'n/a', '#n/a', '<na>', 'none', 'null');
CREATE MACRO spelled(cell) AS CASE
    WHEN lower(cell) IN ('true', 'yes') THEN 1.0::DOUBLE
    WHEN lower(cell) IN ('false', 'no') THEN 0.0
    WHEN regexp_full_match(cell, '-?[1-9]\d{0,2}[,.]\d{3}') THEN NULL
    WHEN ends_with(cell, '%') THEN try_cast(replace(rtrim(cell, '% '), ',', '.') AS DOUBLE) / 100
    ELSE try_cast(translate(cell, ',' || chr(8722), '.-') AS DOUBLE) END;
"""


class NotALogError(RewardlintError):
    """The file holds no rewards. In a folder it is passed over; named outright it is an error."""


@dataclass(frozen=True)
class Table:
    """Rows in the order they were written. Column `i` is called `c{i}` in SQL and `header[i]` by the user."""

    name: str
    sql: str
    header: tuple[str, ...]
    decimal_comma: bool = False
    # SB3's Monitor: its extra columns hold the last step's value, not the episode's sum.
    is_monitor: bool = False
    # The header was read from a column that lists terms by name.
    listed_terms: tuple[int, ...] = ()
    remarks: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_width(self.name, len(self.header))

    def number_or_null(self, column: int) -> str:
        return self._number(column, "NULL")

    def number(self, column: int) -> str:
        """SQL for the column as numbers. A blank is NULL; other text stops the query and is named."""
        cell = f"c{column}"
        before = literal(f'column "{self.header[column]}" holds "')
        after = literal(
            '", which is not a plain number. Write numbers with no units or thousands separators, '
            "or choose other columns with --terms."
        )
        return self._number(column, f"error({before} || left({cell}::VARCHAR, 60) || {after})")

    def _number(self, column: int, otherwise: str) -> str:
        cell = f"c{column}"
        # Beside decimal commas, a point may separate thousands: it must not pass as a decimal point.
        plain = f"translate({cell}, ',.', '.?')" if self.decimal_comma else cell
        rest = f"CASE WHEN is_blank({cell}) THEN NULL ELSE coalesce(spelled(tidy({cell})), {otherwise}) END"
        return f"coalesce(try_cast({plain} AS DOUBLE), {rest})"


@dataclass(frozen=True)
class Engine:
    connection: duckdb.DuckDBPyConnection
    scratch: Path

    def rows(self, source: str, sql: str) -> list[tuple[Any, ...]]:
        """Run a query. A failure is reported as a fault of the log called `source`."""
        with reading(source):
            return list(self.connection.execute(sql).fetchall())

    def arrays(self, source: str, sql: str) -> dict[str, Any]:
        """As `rows`, with a NumPy array a column. NULL is masked."""
        with reading(source):
            return dict(self.connection.execute(sql).fetchnumpy())


@contextmanager
def reading(source: str) -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, OSError) as error:
        # DuckDB follows the cause with advice on options that our users cannot set.
        lines = str(error).partition("Possible ")[0].partition("\nLINE ")[0].splitlines()
        cause = " ".join(line[:300] for line in lines if line).split(" Error: ", 1)[-1]
        raise RewardlintError(f"Cannot read {source}: {cause}") from error


@contextmanager
def open_engine() -> Iterator[Engine]:
    with TemporaryDirectory(prefix="rewardlint-") as scratch:
        config: dict[str, str | bool | int | float | list[str]] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": scratch,
        }
        with duckdb.connect(config=config) as connection:
            connection.execute(f"SET threads = least(current_setting('threads'), {MAX_THREADS})")
            connection.execute(f"SET enable_progress_bar = false; {MACROS}")
            yield Engine(connection, Path(scratch))


def check_width(source: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise RewardlintError(
            f"{source} has more than {MAX_COLUMNS:,} columns or names, which is the limit. "
            "Save a copy that keeps only the step, the reward and its terms."
        )


def literal(text: str) -> str:
    return "'" + text.replace("\0", "").replace("'", "''") + "'"


def path_literal(path: Path) -> str:
    """DuckDB takes a path as a pattern, and sweeps put brackets in their folders' names."""
    return literal(glob.escape(str(path.resolve())))
