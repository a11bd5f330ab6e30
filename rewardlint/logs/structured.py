"""Formats that name their own fields: JSON, Parquet and DataFrames."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rewardlint.evidence.errors import RewardlintError
from rewardlint.logs.table import MAX_LINE_BYTES, Engine, NotALogError, Table, literal, path_literal, reading
from rewardlint.logs.text import CUT_OFF, Text

if TYPE_CHECKING:
    import pandas
    from duckdb.sqltypes import DuckDBPyType

# RLlib repeats its whole configuration on every line.
SETTINGS_KEY = "config"
# One JSON document is parsed whole, which takes about ten times its size in memory.
MAX_DOCUMENT_BYTES = 100_000_000


def read_json(engine: Engine, text: Text) -> Table:
    """Nested keys are joined with "/". Every line is scanned for keys, since a rare term may come late."""
    opening, *more = (line for line in text.head() if line.strip())
    if not (more and _is_json(opening)):
        text = _as_lines(engine, text)
    objects = f"""read_json_objects({path_literal(text.path)}, format = 'newline_delimited',
        ignore_errors = true, hive_partitioning = false, maximum_object_size = {MAX_LINE_BYTES})"""
    scan = f"SELECT json_group_structure(json), count(*) - count(json) FROM {objects}"
    structure, broken = engine.rows(text.name, scan)[0]
    last = text.tail()[-1]
    cut_off = bool(last.strip()) and not _is_json(last)
    if broken > cut_off:
        raise RewardlintError(
            f"{text.name} has {broken - cut_off:,} lines that are not JSON. Mend or remove them."
        )
    keys = [key for key in _leaves(json.loads(structure or "{}"), ()) if key and key[0] != SETTINGS_KEY]
    if not keys:
        raise NotALogError(f"{text.name} holds no JSON objects with values in them.")
    pointers = ", ".join(literal(_pointer(key)) for key in keys)
    cells = ", ".join(f"cells[{index + 1}] AS c{index}" for index in range(len(keys)))
    return Table(
        name=text.name,
        sql=f"""SELECT {cells} FROM (
            SELECT json_extract_string(json, [{pointers}]) AS cells FROM {objects} WHERE json IS NOT NULL)""",
        header=tuple("/".join(key) for key in keys),
        remarks=(CUT_OFF.format(text.name),) if cut_off else (),
    )


def _as_lines(engine: Engine, text: Text) -> Text:
    """The records of one JSON document, such as TRL's trainer_state.json, as JSON Lines."""
    if text.path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise NotALogError(
            f"{text.name} is one JSON document of over {MAX_DOCUMENT_BYTES:,} bytes, the limit. "
            "Save it as JSON Lines."
        )
    try:
        records = _records(json.loads(text.path.read_text(encoding="utf-8-sig")))
    except (json.JSONDecodeError, RecursionError) as error:
        raise NotALogError(f"{text.name} is neither JSON nor JSON Lines: {error}.") from None
    if not records:
        raise NotALogError(f"{text.name} holds no list of records.")
    lines = engine.new_file()
    lines.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return Text(text.name, lines)


def _records(document: object) -> list[Any]:
    """The longest table in it: a list of objects, or lists of equal length side by side."""
    if not isinstance(document, dict):
        return [each for each in document if isinstance(each, dict)] if isinstance(document, list) else []
    lists = {key: each for key, each in document.items() if isinstance(each, list) and not _records(each)}
    longest = max(map(len, lists.values()), default=0)
    columns = {key: each for key, each in lists.items() if len(each) == longest}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return max([rows, *map(_records, document.values())], key=len)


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
        return _typed(engine, name, engine.register(frame.set_axis(labels, axis="columns")))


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
