"""The one pass over a whole log: rows become episodes, and episodes become sums in narrow slots.

The range of steps is unknown until the pass ends. So a slot is a distance from the first step with all
but its leading bits cleared: a few thousand slots, each narrower than a thousandth of the final range.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rewardlint.evidence.errors import RewardlintError
from rewardlint.logs import vocabulary
from rewardlint.logs.layout import Layout
from rewardlint.logs.ledger import Ledger
from rewardlint.logs.sample import Sample
from rewardlint.logs.table import Engine, Table, literal

SLOT_BITS = 10
MAX_RUNS = 64
# Slots times measures: about 300 MB of sums.
MAX_CELLS = 4_000_000
# A blank term counts as zero only on rows where the total shows, this closely, that it paid nothing.
BLANK_TOLERANCE = 1e-7

# By field, such as "run", "records" or "t0_sum": a value a slot.
Slots = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Plan:
    """A table and what its columns mean."""

    table: Table
    sample: Sample
    layout: Layout
    ledger: Ledger
    # The episode numbers have turned out to start again, as when a job resumes.
    resumed: bool = False

    @property
    def counts_up(self) -> bool:
        """The log begins as one environment's episodes, in order."""
        layout, sample = self.layout, self.sample
        if layout.episode is None or sample.distinct(*layout.run, layout.env) > 1:
            return False
        return bool((np.diff(sample.numbers[layout.episode]) >= 0).all())

    @property
    def needs_row_order(self) -> bool:
        """Numbering rows takes a single thread, so it is done only if their own keys do not place them."""
        layout = self.layout
        numbered = layout.episode is not None and layout.episode not in self.sample.text
        if layout.grain != "step":
            return not layout.step_is_global and (self.table.is_monitor or not numbered)
        placed = layout.step is not None and (layout.step_is_global or self.counts_up)
        return self.resumed or not (numbered and placed)

    @property
    def axis(self) -> str:
        layout = self.layout
        if layout.step is not None and layout.step_is_global:
            name = vocabulary.leaf(vocabulary.plain(self.table.header[layout.step]))
            return "iteration" if name in vocabulary.ITERATION else "step"
        if layout.grain == "step" or self.table.is_monitor:
            return "step"
        return "row" if layout.episode is None and layout.grain != "episode" else "episode"

    @property
    def payments(self) -> list[str]:
        """The measures that are sums over an episode's steps: `t0`, `t1`, ... and `total`."""
        terms = [f"t{index}" for index in range(len(self.ledger.terms))]
        return terms + ["total"] * (self.ledger.total is not None)

    @property
    def has_residual(self) -> bool:
        return self.ledger.total is not None and bool(self.ledger.terms) and self.layout.grain != "summary"

    @property
    def gauges(self) -> dict[str, int]:
        """The measures that are read off, by column."""
        layout = self.layout
        found = {"success": layout.success, "length": None if layout.grain == "step" else layout.length}
        found |= {f"level{index}": column for index, column in enumerate(layout.curriculum)}
        found |= {f"share{index}": column for index, column in enumerate(layout.end_shares)}
        return {name: column for name, column in found.items() if column is not None}


def reduce_to_slots(engine: Engine, plan: Plan) -> Slots:
    per_step = plan.layout.grain == "step"
    records = _episodes(plan) if per_step else _row_records(plan)
    measures = [*plan.payments, *["residual"] * plan.has_residual, *plan.gauges, *["length"] * per_step]
    sums = ["count(*) AS records", "sum(rows) AS rows", "avg(position) AS position"]
    sums.append("bool_or(merged) AS merged" if per_step else "false AS merged")
    for name in measures:
        size = f"{name}_size" if per_step and name in (*plan.payments, "residual") else f"abs({name})"
        sums += [
            f"count({name}) AS {name}_count, sum({name}) AS {name}_sum",
            f"sum({name} * {name}) AS {name}_square",
            f"min({name}) AS {name}_low, max({name}) AS {name}_high, sum({size}) AS {name}_size",
        ]
    for name in plan.payments:
        paid = f"{name}_paid" if per_step else f"nullif(abs({name}), 0)"
        sums += [
            f"sum({name}_invalid) AS {name}_invalid",
            f"arg_min({name}, lot) AS {name}_draw, arg_min({paid}, lot) AS {name}_paid",
        ]
    offset = f"(position - {_origin(plan)})"
    width = f"pow(2, floor(log2(abs({offset}) + 1e-9)) - {SLOT_BITS})"
    limit = MAX_CELLS // max(len(measures), 1)
    sql = f"""SELECT run, coalesce(cause, '') AS cause, {", ".join(sums)}
        FROM (SELECT *, {width} AS width FROM ({records}) WHERE isfinite(position))
        GROUP BY run, cause, floor({offset} / width) * width LIMIT {limit}"""
    fetched = engine.arrays(plan.table.name, sql)
    slots = {name: _filled(values) for name, values in fetched.items()}
    if plan.counts_up and not plan.needs_row_order and (slots["merged"] == 1).any():
        return reduce_to_slots(engine, replace(plan, resumed=True))
    if len(slots["run"]) >= limit or len(set(slots["run"])) > MAX_RUNS:
        raise RewardlintError(f"{plan.table.name} holds too many runs (the limit is {MAX_RUNS}). Split it.")
    return slots


def _filled(values: Any) -> NDArray[Any]:
    return np.asarray(values if values.dtype == object else np.ma.filled(values.astype(float), np.nan))


def _origin(plan: Plan) -> float:
    layout = plan.layout
    column = layout.step if layout.step_is_global else layout.episode if plan.axis == "episode" else None
    known = () if column is None else plan.sample.known(column)
    return float(np.min(known)) if len(known) else 0.0


def _rows(plan: Plan) -> str:
    """Every row with its keys, and its measures as finite numbers or NULL."""
    table, layout, ledger = plan.table, plan.layout, plan.ledger
    weighted = [
        f"{table.number(at)} * {ledger.weights.get(name, 1.0)!r}::DOUBLE" for name, at in ledger.terms.items()
    ]
    sources = weighted + ([] if ledger.total is None else [table.number(ledger.total)])
    raw = [f"{sql} AS raw_{name}" for name, sql in zip(plan.payments, sources, strict=True)]
    raw += [f"{table.number(column)} AS raw_{name}" for name, column in plan.gauges.items()]
    run = ", ".join(_run_label(table, column) for column in layout.run)
    keys = [
        f"concat_ws(', ', {run}) AS run" if run else "'' AS run",
        "NULL::INTEGER AS env" if layout.env is None else f"c{layout.env} AS env",
        "NULL::INTEGER AS episode_key" if layout.episode is None else f"c{layout.episode} AS episode_key",
        f"{'NULL::DOUBLE' if layout.episode is None else table.number_or_null(layout.episode)} AS episode",
        f"{'NULL::DOUBLE' if layout.step is None else table.number(layout.step)} AS step",
        f"{_cause(plan)} AS cause",
    ]
    keys.append("row_number() OVER () AS place" if plan.needs_row_order else "0 AS place")
    parsed = f"SELECT {', '.join(keys + raw)} FROM ({table.sql})"

    terms = [f"raw_{name}" for name in plan.payments if name != "total"]
    # A library that logs means writes NaN for them all, length included, until an episode ends.
    counted = "NOT coalesce(isnan(raw_length), false)" if "length" in plan.gauges else "true"
    cells = [f"CASE WHEN is_valid(raw_{name}) THEN raw_{name} END AS {name}" for name in plan.gauges]
    for name in plan.payments:
        blank = "NULL"
        if plan.has_residual and name != "total":
            blank = "CASE WHEN complete THEN 0 END"
        cells += [
            f"CASE WHEN is_valid(raw_{name}) THEN raw_{name} "
            f"WHEN raw_{name} IS NULL THEN {blank} END AS {name}",
            f"coalesce(NOT is_valid(raw_{name}) AND {counted}, false)::INTEGER AS {name}_invalid",
        ]
    if plan.has_residual:
        rest = "raw_total - " + " - ".join(f"coalesce({term}, 0)" for term in terms)
        parsed = f"SELECT *, abs({rest}) <= {BLANK_TOLERANCE} * abs(raw_total) AS complete FROM ({parsed})"
    cells.append("hash(place, step, episode, env) AS lot")
    cleaned = f"SELECT run, env, episode_key, episode, step, cause, place, {', '.join(cells)} FROM ({parsed})"
    if not plan.has_residual:
        return cleaned
    return f"SELECT *, total - {' - '.join(plan.payments[:-1])} AS residual FROM ({cleaned})"


def _run_label(table: Table, column: int) -> str:
    prefix = "seed " if vocabulary.plain(table.header[column]) == "seed" else ""
    return f"{literal(prefix)} || trim(c{column}::VARCHAR)"


def _cause(plan: Plan) -> str:
    """How the episode ended on this row, or NULL."""
    table, layout = plan.table, plan.layout
    options = [
        f"CASE WHEN {table.number(flag)} = 1 THEN {literal(vocabulary.plain(table.header[flag]))} END"
        for flag in layout.end_flags
    ]
    if layout.cause is not None:
        options.insert(0, f"CASE WHEN NOT is_blank(c{layout.cause}) THEN lower(tidy(c{layout.cause})) END")
    return f"coalesce({', '.join([*options, 'NULL::VARCHAR'])})"


def _row_records(plan: Plan) -> str:
    layout = plan.layout
    if layout.step_is_global:
        position = "step"
    elif plan.table.is_monitor:
        position = "sum(length) OVER (ROWS UNBOUNDED PRECEDING)"
    elif layout.episode is not None and layout.episode not in plan.sample.text:
        position = "episode"
    else:
        position = "row_number() OVER (PARTITION BY run ORDER BY place)" if layout.run else "place"
    # Loggers write other figures on rows of their own, even along another axis.
    seen = [f"{name} IS NOT NULL" for name in (*plan.payments, *plan.gauges)]
    seen += [f"{name}_invalid > 0" for name in plan.payments]
    return f"""SELECT *, 1 AS rows, ({position})::DOUBLE AS position
        FROM ({_rows(plan)}) WHERE {" OR ".join(seen)}"""


def _episodes(plan: Plan) -> str:
    layout = plan.layout
    sums = [f"max({name}) AS {name}" for name in plan.gauges]
    summed = [*plan.payments, *["residual"] * plan.has_residual]
    sums += [f"sum({name}) AS {name}, sum(abs({name})) AS {name}_size" for name in summed]
    for name in plan.payments:
        sums += [
            f"sum({name}_invalid) AS {name}_invalid",
            f"arg_min(nullif(abs({name}), 0), lot) AS {name}_paid",
        ]
    episodes = f"""SELECT run, max(cause) AS cause, count(*) AS rows, count(*)::DOUBLE AS length,
            hash(min(lot)) AS lot, count(*) != max(step) - min(step) + 1 AS merged,
            min(place) AS place, max(step) AS step, max(episode) AS episode, {", ".join(sums)}
        FROM ({_numbered(plan)}) GROUP BY run, env, episode_key, lap"""
    # A log sorted by environment is not in order of time, but its episode numbers are.
    by_env = layout.env is not None and plan.sample.distinct(layout.env) == 1
    order = "episode, place, lot" if by_env or not plan.needs_row_order else "place"
    position = "step" if layout.step_is_global else f"sum(rows) OVER (PARTITION BY run ORDER BY {order})"
    placed = f"SELECT *, ({position})::DOUBLE AS position FROM ({episodes})"
    if not _marks_every_end(plan):
        return placed
    # An episode that the end of the log cut short would pass for a short one that failed.
    blanked = [*summed, *(f"{name}_size" for name in summed), *plan.gauges, "length"]
    cells = ", ".join(f"CASE WHEN cause IS NOT NULL THEN {name} END AS {name}" for name in blanked)
    return f"SELECT * REPLACE ({cells}) FROM ({placed})"


def _numbered(plan: Plan) -> str:
    """The rows with `lap`, which tells apart the episodes that no column does."""
    layout = plan.layout
    within = "PARTITION BY run, env ORDER BY place" if layout.run or layout.env is not None else ""
    if layout.episode is None:
        ended = f"lag(cause) OVER ({within}) IS NOT NULL"
        starts = (
            ended if layout.step is None or layout.step_is_global else f"step <= lag(step) OVER ({within})"
        )
    elif plan.counts_up and plan.needs_row_order:
        # A job that resumes counts its episodes from the start again.
        within, starts = "", "episode < lag(episode) OVER ()"
    else:
        return f"SELECT *, 0 AS lap FROM ({_rows(plan)})"
    return f"""SELECT *, count(starts) OVER ({within} ROWS UNBOUNDED PRECEDING) AS lap
        FROM (SELECT *, nullif({starts}, false) AS starts FROM ({_rows(plan)}))"""


def _marks_every_end(plan: Plan) -> bool:
    """`terminated` alone does not: it leaves episodes that time out unmarked."""
    layout, sample = plan.layout, plan.sample
    ends = [sample.numbers[flag] == 1 for flag in layout.end_flags]
    ends += [] if layout.cause is None else [sample.codes[layout.cause] > 0]
    flags = {vocabulary.plain(plan.table.header[flag]) for flag in layout.end_flags}
    marks_all = layout.cause is not None or "done" in flags or len(flags) > 1
    return marks_all and bool(np.any(ends))
