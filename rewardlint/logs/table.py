"""A log of any format as one SQL relation, and the engine that streams it."""

import glob
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import duckdb
import pyarrow

from rewardlint.evidence.errors import RewardlintError
from rewardlint.logs import vocabulary

# RLlib, the widest layout in use, writes several hundred columns and lines of some tens of kilobytes.
MAX_COLUMNS = 2000
MAX_LINE_BYTES = 2_000_000
# Past this DuckDB spills to a scratch folder. With Python's own share, the process stays under 1 GB.
MEMORY_LIMIT = "500MB"
# Each thread holds buffers of its own, which count against that limit.
MAX_THREADS = 4

# Learners hold rewards in float32, where anything larger is infinite.
LARGEST = 3.4e38
BLANKS = ("", "-", "na", "n/a", "#n/a", "<na>", "none", "null")
# How Python prints a number that is still a tensor, an array or a NumPy scalar.
WRAPPED = r"^(?:(?:tensor|array|np\.\w+)\(\[*|\[+) *([-+\w.]+) *\]*(?:, \w+=.*)?[)\]]$"

# What a cell that is not a plain number means. Anything else is NULL here, and refused by `Table.number`.
MACROS = rf"""
CREATE MACRO tidy(cell) AS nullif(trim(cell::VARCHAR, ' ' || chr(9) || chr(13) || chr(160)), '');
CREATE MACRO is_blank(cell) AS cell IS NULL OR coalesce(lower(tidy(cell)), '') IN {BLANKS};
CREATE MACRO unwrapped(cell) AS regexp_replace(tidy(cell), '{WRAPPED}', '\1');
CREATE MACRO spelled(cell) AS CASE
    WHEN lower(cell) IN ('true', 'yes') THEN 1.0::DOUBLE
    WHEN lower(cell) IN ('false', 'no') THEN 0.0
    WHEN regexp_full_match(cell, '-?[1-9]\d{{0,2}}[,.]\d{{3}}') THEN NULL
    WHEN ends_with(cell, '%') THEN try_cast(replace(rtrim(cell, '% '), ',', '.') AS DOUBLE) / 100
    ELSE try_cast(translate(cell, ',' || chr(8722), '.-') AS DOUBLE) END;
"""


class NotALogError(RewardlintError):
    """The file holds no rewards. It is passed over and listed, unless there is no other."""


@dataclass(frozen=True)
class TidyCsv:
    """A file that, as far as its first and last lines show, is nothing but rows of plain cells."""

    path: Path
    delimiter: str
    # The lines down to the header.
    skipped: int
    quoted: bool


@dataclass(frozen=True)
class Batch:
    """Consecutive rows. By column: float64 cells, or dictionary-encoded text."""

    size: int
    numbers: dict[int, pyarrow.Array]
    texts: dict[int, pyarrow.Array]


@dataclass(frozen=True)
class Table:
    """Rows in the order they were written. Column `i` is called `c{i}` in SQL and `header[i]` by the user."""

    name: str
    sql: str
    header: tuple[str, ...]
    decimal_comma: bool = False
    tidy: TidyCsv | None = None
    # SB3's Monitor: its extra columns hold the last step's value, not the episode's sum.
    is_monitor: bool = False
    # The header was read from a column that lists terms by name.
    listed_terms: tuple[int, ...] = ()
    remarks: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_width(self.name, len(self.header))

    @cached_property
    def names(self) -> list[str]:
        """The header as the vocabulary spells it."""
        return vocabulary.known_as(self.header)

    def number_or_null(self, column: int) -> str:
        return self._number(column, "NULL")

    def number(self, column: int) -> str:
        """SQL for the column as numbers. A blank is NULL; other text stops the query and is named."""
        cell = f"c{column}"
        before = literal(f'column "{self.header[column]}" holds "')
        after = literal(
            '", which is not a plain number. Write numbers with no units or thousands separators, '
            "check that its row has a cell for every column, or choose other columns with --terms."
        )
        return self._number(column, f"error({before} || left({cell}::VARCHAR, 60) || {after})")

    def _number(self, column: int, otherwise: str) -> str:
        cell = f"c{column}"
        # Beside decimal commas, a point may separate thousands: it must not pass as a decimal point.
        plain = f"translate({cell}, ',.', '.?')" if self.decimal_comma else cell
        bare = "NULL" if self.decimal_comma else f"try_cast(unwrapped({cell}) AS DOUBLE)"
        spelled = f"coalesce({bare}, spelled(unwrapped({cell})), {otherwise})"
        rest = f"CASE WHEN is_blank({cell}) THEN NULL ELSE {spelled} END"
        return f"coalesce(try_cast({plain} AS DOUBLE), {rest})"


@dataclass(frozen=True)
class Engine:
    connection: duckdb.DuckDBPyConnection
    scratch: Path

    def new_file(self) -> Path:
        return self.scratch / uuid4().hex

    def register(self, data: object) -> str:
        """The name in SQL of a DataFrame or an Arrow table."""
        name = f"given_{uuid4().hex}"
        self.connection.register(name, data)
        return name

    def keep(self, source: str, sql: str) -> str:
        """The name of a table that holds the query's result, for what is read more than once."""
        name = f"kept_{uuid4().hex}"
        self.rows(source, f"CREATE TEMP TABLE {name} AS {sql}")
        return name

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
    except (duckdb.Error, pyarrow.ArrowException, OSError, EOFError, zlib.error, UnicodeError) as error:
        if isinstance(error, UnicodeError) or re.search("Invalid unicode|UTF-?8", str(error)):
            raise RewardlintError(
                f"{source} is not text in the encoding that was expected (UTF-8, unless you set another). "
                "Give its encoding with --encoding or the `encoding` setting, such as cp1252 or utf-16."
            ) from error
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
