"""Steps summed into episodes. Each stream's last episode stays open until a later batch ends it."""

from collections.abc import Iterator

import numpy as np

from rewardlint.evidence.base import Bools
from rewardlint.logs.fields import Fields, add_sum, changes, combine, join, size, sort_by, take
from rewardlint.logs.plan import Plan


def episodes(plan: Plan, batches: Iterator[Fields]) -> Iterator[Fields]:
    """Each batch of episodes has the fields of a batch of rows, and `rows`, `_size` and `_paid` too."""
    running: Fields = {}
    for rows in batches:
        pieces = _merged(plan, join([running, _merged(plan, _as_pieces(plan, rows))]))
        last = np.roll(changes(pieces["stream_first"]), -1) | plan.order.scattered
        running = take(pieces, last)
        if not last.all():
            yield _as_records(plan, take(pieces, ~last))
    if running:
        # An episode that the end of the log cut short would pass for a short one that failed.
        cut = running["cause_last"] == 0 if _marks_every_end(plan) else None
        yield _as_records(plan, running, cut)


def _summed(plan: Plan) -> list[str]:
    return [*plan.payments, *["residual"] * plan.has_residual]


def _as_pieces(plan: Plan, rows: Fields) -> Fields:
    """A piece is a stretch of one episode: at first, a single step."""
    pieces: Fields = {"stream_first": rows["stream"], "rows": np.ones(size(rows))}
    if "episode" in rows:
        pieces["episode_first"] = rows["episode"]
    if "step" in rows:
        pieces |= dict.fromkeys(["step_first", "step_last", "step_high"], rows["step"])
    if "cause" in rows:
        pieces |= dict.fromkeys(["cause_last", "cause_high"], rows["cause"])
    for measure in _summed(plan):
        add_sum(pieces, measure, rows[measure])
        pieces[f"{measure}_size"] = pieces[f"{measure}_paid"] = np.abs(pieces[f"{measure}_sum"])
    pieces |= {f"{measure}_high": rows[measure] for measure in plan.gauges}
    return pieces | {name: values for name, values in rows.items() if name.endswith("_invalid")}


def _merged(plan: Plan, pieces: Fields) -> Fields:
    pieces = sort_by(sort_by(pieces, "episode_first") if plan.order.scattered else pieces, "stream_first")
    opens = changes(pieces["stream_first"])
    if "episode_first" in pieces:
        opens |= changes(pieces["episode_first"])
    elif "cause_last" in pieces:
        opens[1:] |= pieces["cause_last"][:-1] != 0
    if "step_first" in pieces and not plan.order.scattered:
        # One-step episodes repeat their step, but so do the rows between two updates of a global counter.
        repeats = not plan.layout.step_is_global and "episode_first" not in pieces
        opens[1:] |= (np.less_equal if repeats else np.less)(
            pieces["step_first"][1:], pieces["step_last"][:-1]
        )
    return combine(pieces, opens)


def _as_records(plan: Plan, pieces: Fields, cut: Bools | None = None) -> Fields:
    rows = pieces["rows"]
    keys = {"stream": "stream_first", "episode": "episode_first", "step": "step_high", "cause": "cause_high"}
    records = {key: pieces[name] for key, name in keys.items() if name in pieces}
    records |= {
        name: values for name, values in pieces.items() if name.endswith(("_invalid", "_size", "_paid"))
    }
    measures = {"length": rows} | {measure: pieces[f"{measure}_high"] for measure in plan.gauges}
    for measure in _summed(plan):
        measures[measure] = np.where(
            pieces.get(f"{measure}_missing", 0) < rows, pieces[f"{measure}_sum"], np.nan
        )
    if cut is not None:
        measures = {measure: np.where(cut, np.nan, values) for measure, values in measures.items()}
        records["cut"] = cut.astype(float)
    return records | measures | {"rows": rows}


def _marks_every_end(plan: Plan) -> bool:
    """`terminated` alone does not: it leaves episodes that time out unmarked."""
    layout = plan.layout
    flags = {plan.table.names[flag] for flag in layout.end_flags}
    marks_all = layout.cause is not None or "done" in flags or len(flags) > 1
    return (
        marks_all
        and not plan.order.scattered
        and bool(plan.sample.ends(layout.end_flags, layout.cause).any())
    )
