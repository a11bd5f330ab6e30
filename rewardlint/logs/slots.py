"""The one pass over a whole log: records become sums in narrow slots, so that memory does not grow with it.

The range of steps is unknown until the pass ends. So a slot is a distance from the first step with all
but its leading bits cleared: some thousands of slots, each narrower than a thousandth of the final range.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pyarrow

from rewardlint.evidence.base import Floats, Ints
from rewardlint.evidence.errors import RewardlintError
from rewardlint.logs.batches import read_any, read_tidy
from rewardlint.logs.episodes import episodes
from rewardlint.logs.fields import Fields, add_sum, changes, combine, join, size, sort_by, take
from rewardlint.logs.plan import Plan
from rewardlint.logs.rows import ENV_BITS, Rows
from rewardlint.logs.table import Batch, Engine

# Of a float64, the sign, the exponent and ten more.
SLOT_BITS = 22
# Slots times fields: about 300 MB of sums.
MAX_CELLS = 36_000_000
MAX_SEGMENTS = 5000
# Later kinds of ending are counted with the last.
MAX_ENDINGS = 40
# Workers report a little out of order. A counter has gone back if it falls by more than this many of its
# usual strides and this part of the run so far, or if it falls to where it began.
JITTER = 8
SETBACK = 0.02


@dataclass
class Segment:
    """One run's records from one start, or restart, of its counter."""

    label: str
    origin: float
    envs: set[int] = field(default_factory=set)
    slots: Fields = field(default_factory=dict)


def reduce_to_segments(engine: Engine, plan: Plan) -> tuple[list[Segment], int]:
    """The segments in the order that they begin, and how many records have no place for want of a counter."""
    if plan.table.tidy is not None:
        rows = Rows(plan)
        with suppress(pyarrow.ArrowInvalid):
            return _Pass(rows).run(read_tidy(plan.table, rows.numbers, rows.texts, plan.sample.spelled))
    rows = Rows(plan)
    return _Pass(rows).run(read_any(engine, plan.table, rows.numbers, rows.texts))


@dataclass
class _Stream:
    """One environment of one run, so far."""

    start: float
    last: float
    lap: int = 0


@dataclass
class _Pass:
    rows: Rows
    streams: dict[int, _Stream] = field(default_factory=dict)
    # By run and lap: the index of the segment.
    indices: dict[tuple[int, int], int] = field(default_factory=dict)
    segments: list[Segment] = field(default_factory=list)
    unplaced: int = 0

    def run(self, batches: Iterator[Batch]) -> tuple[list[Segment], int]:
        plan, records = self.rows.plan, self.rows.read(batches)
        parts: list[Fields] = []
        for batch in episodes(plan, records) if plan.layout.grain == "step" else records:
            if size(placed := self._placed(batch)):
                parts.append(self._slots(placed))
            if parts and sum(map(size, parts[1:])) > max(size(parts[0]), MAX_CELLS // 10 // len(parts[0])):
                parts = [_by_slot(join(parts))]
            if len(self.segments) > MAX_SEGMENTS or (parts and size(parts[0]) * len(parts[0]) > MAX_CELLS):
                raise RewardlintError(f"{plan.table.name} holds too many runs, or restarts of one. Split it.")
        if not parts:
            return [], self.unplaced
        slots = _by_slot(join(parts))
        owners = slots.pop("slot_first") >> SLOT_BITS
        slots["position"] /= slots["records"]
        for measure in [name.removesuffix("_square") for name in slots if name.endswith("_square")]:
            slots[f"{measure}_count"] = slots["records"] - slots.pop(f"{measure}_missing", 0)
        for index, segment in enumerate(self.segments):
            segment.slots = sort_by(
                take(slots, slice(*np.searchsorted(owners, [index, index + 1]))), "position"
            )
        return self.segments, self.unplaced

    def _placed(self, records: Fields) -> Fields:
        """The records, with `position` along their run and their `slot`."""
        plan = self.rows.plan
        if plan.order.counter is None:
            records["position"] = np.ones(size(records))
            if plan.counts_steps:
                records["position"] = np.nan_to_num(records.get("rows", records["length"]), nan=1.0)
        else:
            records["position"] = records["step" if plan.order.counter == plan.layout.step else "episode"]
        if not (known := np.isfinite(records["position"])).all():
            self.unplaced += int((~known).sum())
            records = take(records, known)
        records = sort_by(records, "stream")
        positions, slots = records["position"].copy(), np.empty(size(records), np.int64)
        starts = np.flatnonzero(changes(records["stream"]))
        for start, stop in zip(starts, [*starts[1:], size(records)], strict=False):
            slots[start:stop] = self._follow(int(records["stream"][start]), positions[start:stop])
        return records | {"position": positions, "slot": slots}

    def _follow(self, number: int, positions: Floats) -> Ints:
        """The slots of one stream's next records. With no counter, `positions` become their running sum."""
        order = self.rows.plan.order
        first = 0.0 if order.counter is None else float(positions[0])
        stream = self.streams.setdefault(number, _Stream(first, first))
        if order.counter is None:
            positions[:] = stream.last + positions.cumsum()
        before = np.append(stream.last, positions[:-1])
        falls = np.flatnonzero((positions < before) & order.in_sequence)
        drop, reach = before[falls] - positions[falls], before[falls] - stream.start
        falls = falls[(drop >= reach) | (drop > np.maximum(JITTER * order.stride, SETBACK * reach))]
        slots = []
        for index, lap in enumerate(np.split(positions, falls)):
            stream.lap += index > 0
            if len(lap):
                slots.append(self._slot_numbers(number, stream.lap, lap))
        stream.last = float(positions[-1])
        return np.concatenate(slots)

    def _slot_numbers(self, stream: int, lap: int, positions: Floats) -> Ints:
        run = stream >> ENV_BITS
        index = self.indices.setdefault((run, lap), len(self.segments))
        if index == len(self.segments):
            self.segments.append(Segment(list(self.rows.runs.numbers)[run], float(positions[0])))
        self.segments[index].envs.add(stream)
        leading = (positions - self.segments[index].origin).view(np.uint64) >> np.uint64(64 - SLOT_BITS)
        return leading.view(np.int64) | (index << SLOT_BITS)

    def _slots(self, records: Fields) -> Fields:
        plan, records = self.rows.plan, sort_by(records, "slot")
        ones, opens = np.ones(size(records)), changes(records["slot"])
        fields = {"slot_first": records["slot"], "records": ones, "rows": records.get("rows", ones)}
        fields |= {
            name: each for name, each in records.items() if name.endswith(("_invalid", "position", "cut"))
        }
        if "cause" in records:
            names, causes = list(self.rows.causes.numbers), np.minimum(records["cause"], MAX_ENDINGS)
            fields |= {
                f"ending:{names[each]}_sum": 1.0 * (causes == each) for each in np.unique(causes) if each
            }
        slots = combine(fields, opens)
        # A measure at a time, so that its arrays stay in the processor's cache.
        for measure in {*plan.payments, *plan.gauges, "residual", "length"} & records.keys():
            slots |= combine(_moments(records, measure, measure in plan.payments), opens)
        return slots


def _moments(records: Fields, measure: str, is_payment: bool) -> Fields:
    values = records[measure]
    fields = {f"{measure}_low": values, f"{measure}_high": values}
    add_sum(fields, measure, values)
    sizes = np.abs(fields[f"{measure}_sum"])
    if f"{measure}_size" in records:
        sizes = np.where(np.isnan(values), 0.0, records[f"{measure}_size"])
    fields |= {f"{measure}_square": np.square(fields[f"{measure}_sum"]), f"{measure}_size": sizes}
    if is_payment:
        fields |= {f"{measure}_draw": values, f"{measure}_paid": records.get(f"{measure}_paid", sizes)}
    return fields


def _by_slot(slots: Fields) -> Fields:
    slots = sort_by(slots, "slot_first")
    return combine(slots, changes(slots["slot_first"]))
