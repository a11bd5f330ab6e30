"""Tables with a row for each value, and exports of charts, turned into tables with a column for each term."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rewardlint.logs import vocabulary
from rewardlint.logs.columns import Columns
from rewardlint.logs.sample import HEAD_ROWS
from rewardlint.logs.table import MAX_COLUMNS, Engine, Table, check_width, literal

TERM_LABELS = ("term", "term_name", "reward_term", "component", "reward_component", "reward_name")
LABELS = (*TERM_LABELS, "tag", "metric", "name", "key", "variable")
VALUES = ("value", "term_value", "val", "contribution", "amount", "reward")
WANDB_COLUMN = re.compile(r"(?P<run>.+) - (?P<metric>.+)")
# What TensorBoard's "download" button saves: one tag, which only the file's name tells.
DOWNLOAD_HEADER = ["wall_time", "step", "value"]
DOWNLOAD_NAME = re.compile(r"(run[-_](?P<run>.+)[-_]tag[-_])?(?P<metric>.+)")


def spread(engine: Engine, name: str, points: str, keys: Sequence[str], labels: Sequence[str]) -> str:
    """Pivot `label` and `value`. The result has the last key, then a column a label, in order of the keys."""
    cells = [keys[-1], *(f"avg(value) FILTER (label = {label})" for label in labels)]
    return _store(engine, name, cells, points, keys, ", ".join(keys))


def widen(engine: Engine, table: Table, columns: Columns) -> Table:
    """The same log with a column a term. A table that is already so comes back as it is."""
    names = table.names
    label = next((names.index(name) for name in LABELS if name in names), None)
    value = next((names.index(name) for name in VALUES if name in names), None)
    if label is None or value is None or (names[label] not in TERM_LABELS and names[value] == "reward"):
        return table
    chosen = {vocabulary.plain(name) for name in (columns.step, columns.episode) if name}
    others = [index for index in range(len(names)) if index not in (label, value)]
    keys = [f"c{index}" for index in others if names[index] in chosen or vocabulary.is_key(names[index])]
    points = f"""SELECT *, tidy(c{label}) AS label, {table.number(value)} AS value,
        row_number() OVER () AS place FROM ({table.sql})"""
    listing = f"""SELECT label FROM ({points}) WHERE label IS NOT NULL
        GROUP BY label ORDER BY min(place) LIMIT {MAX_COLUMNS + 1}"""
    labels = [row[0] for row in engine.rows(table.name, listing)]
    check_width(table.name, len(labels))

    # Where the keys do not tell rows apart, a term's nth value belongs with the others' nth.
    identity = ", ".join([*keys, "label"])
    repeats = f"SELECT 1 FROM (FROM ({points}) LIMIT {HEAD_ROWS}) GROUP BY {identity} HAVING count(*) > 1"
    if engine.rows(table.name, repeats):
        points = (
            f"SELECT *, row_number() OVER (PARTITION BY {identity} ORDER BY place) AS nth FROM ({points})"
        )
        keys.append("nth")
    carried = [f"arg_max({_canonical(table, index)}, place)" for index in others]
    values = [f"arg_max(value, place) FILTER (label = {literal(each)})" for each in labels]
    listed = range(len(others), len(others) + len(labels)) if names[label] in TERM_LABELS else ()
    return replace(
        table,
        sql=_store(engine, table.name, [*carried, *values], points, keys, "min(place)"),
        tidy=None,
        header=(*(table.header[index] for index in others), *labels),
        decimal_comma=False,
        listed_terms=tuple(listed),
    )


def as_export(table: Table) -> Table | None:
    """The export of a chart, with its columns named as W&B names them; or None if it is no such thing."""
    if table.names == DOWNLOAD_HEADER and (found := DOWNLOAD_NAME.fullmatch(Path(table.name).stem)):
        metric = f"{found['run'] or Path(table.name).with_suffix('')} - {found['metric']}"
        return replace(table, sql=f"SELECT c1 AS c0, c2 AS c1 FROM ({table.sql})", header=("step", metric))
    return table if len(table.header) > 1 and all(map(WANDB_COLUMN.fullmatch, table.header[1:])) else None


def join_exports(engine: Engine, exports: Sequence[Table]) -> list[Table]:
    """A table a run. An export has a column for each run, and often only one metric."""
    runs: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for table in exports:
        for index, name in enumerate(table.header):
            if (match := WANDB_COLUMN.fullmatch(name)) and not vocabulary.is_wandb_twin(name):
                points = f"""SELECT {table.number(0)} AS c0, {literal(match["metric"])} AS label,
                    {table.number_or_null(index)} AS value FROM ({table.sql}) WHERE value IS NOT NULL"""
                runs[match["run"]].append((match["metric"], points))
    remarks = tuple(remark for table in exports for remark in table.remarks)
    tables = []
    for run, parts in runs.items():
        metrics = list(dict.fromkeys(metric for metric, _ in parts))
        points = " UNION ALL ".join(sql for _, sql in parts)
        sql = spread(engine, run, points, ["c0"], [literal(metric) for metric in metrics])
        tables.append(Table(run, sql, (exports[0].header[0], *metrics), remarks=remarks))
    return tables


def _canonical(table: Table, column: int) -> str:
    if not table.decimal_comma:
        return f"c{column}"
    return f"coalesce(({table.number_or_null(column)})::VARCHAR, c{column})"


def _store(
    engine: Engine, name: str, cells: Sequence[str], points: str, keys: Sequence[str], order: str
) -> str:
    """Group once and keep the result, which is read twice: for a sample, then in full."""
    numbered = ", ".join(f"{cell} AS w{index}" for index, cell in enumerate(cells))
    groups = ", ".join(keys) or "NULL::INTEGER"
    stored = engine.keep(name, f"SELECT {numbered} FROM ({points}) GROUP BY {groups} ORDER BY {order}")
    return f"SELECT {', '.join(f'w{index} AS c{index}' for index in range(len(cells)))} FROM {stored}"
