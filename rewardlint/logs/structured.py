"""Formats that name their own fields: JSON Lines, Parquet and DataFrames."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from rewardlint.evidence.errors import RewardlintError
from rewardlint.logs.delimited import CUT_OFF, read_head, unfinished_line
from rewardlint.logs.table import MAX_LINE_BYTES, Engine, NotALogError, Table, literal, path_literal, reading

if TYPE_CHECKING:
    import pandas
    from duckdb.sqltypes import DuckDBPyType

# RLlib repeats its whole configuration on every line.
SETTINGS_KEY = "config"


def read_json(engine: Engine, path: Path) -> Table:
    """Nested keys are joined with "/". Every line is scanned for keys, since a rare term may come late."""
    opening = next(line.strip() for line in read_head(path) if line.strip())
    is_array = opening.startswith("[")
    if not is_array and not _is_json(opening):
        raise NotALogError(f"{path} is not JSON Lines: its first line is not a whole JSON object.")
    options = "format = 'array'" if is_array else "format = 'newline_delimited', ignore_errors = true"
    objects = f"""read_json_objects({path_literal(path)}, {options}, hive_partitioning = false,
        maximum_object_size = {MAX_LINE_BYTES})"""
    scan = f"SELECT json_group_structure(json), count(*) - count(json) FROM {objects}"
    structure, broken = engine.rows(str(path), scan)[0]
    last = unfinished_line(path)
    cut_off = not is_array and bool(last.strip()) and not _is_json(last)
    if broken > cut_off:
        raise RewardlintError(
            f"{path} has {broken - cut_off:,} lines that are not JSON. Mend or remove them."
        )
    keys = [key for key in _leaves(json.loads(structure or "{}"), ()) if key and key[0] != SETTINGS_KEY]
    if not keys:
        raise NotALogError(f"{path} holds no JSON objects with values in them.")
    pointers = ", ".join(literal(_pointer(key)) for key in keys)
    cells = ", ".join(f"cells[{index + 1}] AS c{index}" for index in range(len(keys)))
    return Table(
        name=str(path),
        sql=f"""SELECT {cells} FROM (
            SELECT json_extract_string(json, [{pointers}]) AS cells FROM {objects} WHERE json IS NOT NULL)""",
        header=tuple("/".join(key) for key in keys),
        remarks=(CUT_OFF.format(path),) if cut_off else (),
    )


def read_parquet(engine: Engine, path: Path) -> Table:
    return _typed(engine, str(path), f"read_parquet({path_literal(path)}, hive_partitioning = false)")


def read_frame(engine: Engine, frame: "pandas.DataFrame", number: int) -> Table:
    """pandas writes a missing value as NaN, so NaN in a frame is missing and not invalid."""
    name = "DataFrame" if number == 1 else f"DataFrame {number}"
    if frame.empty:
        raise NotALogError(f"The {name} is empty.")
    if any(level is not None for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    labels = ["/".join(map(str, each)) if isinstance(each, tuple) else str(each) for each in frame.columns]
    with reading(name):
        engine.connection.register(f"frame{number}", frame.set_axis(labels, axis="columns"))
    return _typed(engine, name, f"frame{number}")


def _typed(engine: Engine, name: str, source: str) -> Table:
    with reading(name):
        relation = engine.connection.sql(f"FROM {source}")
        fields = list(_fields(list(zip(relation.columns, relation.types, strict=True)), ()))
    if not fields:
        raise NotALogError(f"{name} has no columns of numbers.")
    paths = (".".join('"' + part.replace('"', '""') + '"' for part in field) for field in fields)
    cells = ", ".join(f"logged.{path} AS c{index}" for index, path in enumerate(paths))
    return Table(name, f"SELECT {cells} FROM {source} AS logged", tuple("/".join(field) for field in fields))


def _fields(columns: list[tuple[str, "DuckDBPyType"]], parents: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    for name, kind in columns:
        if kind.id == "struct":
            yield from _fields(kind.children, (*parents, name))  # type: ignore[arg-type]
        elif kind.id not in ("list", "array", "map", "blob"):
            yield (*parents, name)


def _leaves(structure: object, parents: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if isinstance(structure, dict):
        for key, inner in structure.items():
            yield from _leaves(inner, (*parents, key))
    elif not isinstance(structure, list):
        yield parents


def _pointer(key: tuple[str, ...]) -> str:
    return "".join("/" + part.replace("~", "~0").replace("/", "~1") for part in key)


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True
