"""A table's rows, a batch at a time: their streams, their counters and their measures, weighted."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow
from numpy.typing import NDArray

from rewardlint.evidence.base import Bools, Floats, Ints
from rewardlint.logs import vocabulary
from rewardlint.logs.fields import Fields, take
from rewardlint.logs.plan import Plan
from rewardlint.logs.table import BLANKS, LARGEST, Batch

# A blank term counts as zero only on rows where the total shows, this closely, that it paid nothing.
BLANK_TOLERANCE = 1e-7
# A stream's number holds its run's above this many bits, and its environment's below.
ENV_BITS = 32


@dataclass
class Labels:
    """Numbers texts in the order that they first appear, across batches. A blank is 0."""

    numbers: dict[str, int] = field(default_factory=lambda: {"": 0})

    def number(self, text: str) -> int:
        text = text.strip()
        return 0 if text.lower() in BLANKS else self.numbers.setdefault(text, len(self.numbers))

    def of(self, cells: pyarrow.Array) -> Ints:
        return np.array([self.number(text) for text in _dictionary(cells)])[_indices(cells)]


@dataclass
class Rows:
    plan: Plan
    runs: Labels = field(default_factory=Labels)
    envs: Labels = field(default_factory=Labels)
    episodes: Labels = field(default_factory=Labels)
    causes: Labels = field(default_factory=Labels)
    count: int = 0

    @property
    def numbers(self) -> set[int]:
        plan, layout = self.plan, self.plan.layout
        keys = (layout.step, layout.episode) if layout.grain == "step" else (plan.order.counter,)
        counters = {each for each in keys if each is not None and each not in self.texts}
        return {*plan.payments.values(), *plan.gauges.values(), *layout.end_flags, *counters}

    @property
    def texts(self) -> set[int]:
        layout = self.plan.layout
        named = layout.grain == "step" and layout.episode in self.plan.sample.text
        found = (*layout.run, layout.env, layout.cause, layout.episode if named else None)
        return {each for each in found if each is not None}

    def read(self, batches: Iterator[Batch]) -> Iterator[Fields]:
        """Rows with no measure on them are passed over: loggers write their other figures on such rows."""
        for batch in batches:
            values = {column: _floats(cells) for column, cells in batch.numbers.items()}
            rows = self._keys(batch, values) | self._measures(values)
            self.count += batch.size
            measured = [values[each] for each in (*self.plan.payments.values(), *self.plan.gauges.values())]
            if np.isnan(measured[0].min(initial=0)):
                rows = take(rows, np.flatnonzero(~np.isnan(measured).all(axis=0)))
            if len(rows["stream"]):
                yield rows

    def _keys(self, batch: Batch, values: dict[int, Floats]) -> Fields:
        layout, order = self.plan.layout, self.plan.order
        stream = np.zeros(batch.size, np.int64)
        if layout.run:
            stream |= self._runs(batch) << ENV_BITS
        if layout.env is not None:
            stream |= self.envs.of(batch.texts[layout.env])
        elif order.turns > 1:
            stream |= (self.count + np.arange(batch.size)) % order.turns
        keys: Fields = {"stream": stream}
        if layout.step in values:
            keys["step"] = values[layout.step]
        if layout.episode in batch.texts:
            keys["episode"] = self.episodes.of(batch.texts[layout.episode]).astype(float)
        elif layout.episode in values:
            keys["episode"] = values[layout.episode]
        if layout.cause is not None or layout.end_flags:
            keys["cause"] = self._causes(batch, values)
        return keys

    def _runs(self, batch: Batch) -> Ints:
        """A run is named by all its columns together."""
        runs, names = np.zeros(batch.size, np.int64), [""]
        for column in self.plan.layout.run:
            prefix = "seed " if self.plan.table.names[column] == "seed" else ""
            texts = _dictionary(batch.texts[column])
            pairs, runs = np.unique(runs * len(texts) + _indices(batch.texts[column]), return_inverse=True)
            parts = ((names[pair // len(texts)], texts[pair % len(texts)].strip()) for pair in pairs)
            names = [", ".join(filter(None, [before, text and prefix + text])) for before, text in parts]
        return np.array([self.runs.number(name) for name in names])[runs]

    def _causes(self, batch: Batch, values: dict[int, Floats]) -> Ints:
        """How the episode ended on this row, or 0."""
        layout, causes = self.plan.layout, np.zeros(batch.size, np.int64)
        if layout.cause is not None:
            cells = batch.texts[layout.cause]
            texts = [text.strip().lower() for text in _dictionary(cells)]
            numbers = [0 if text in vocabulary.GOING_ON else self.causes.number(text) for text in texts]
            causes = np.array(numbers)[_indices(cells)]
        for flag in layout.end_flags:
            causes[(values[flag] == 1) & (causes == 0)] = self.causes.number(self.plan.table.names[flag])
        return causes

    def _measures(self, values: dict[int, Floats]) -> Fields:
        plan, rows = self.plan, {}
        for measure, column in (plan.gauges | plan.payments).items():
            cells = values[column]
            if np.isinf(np.fmax.reduce(cells, initial=0)):
                invalid = np.isinf(cells)
                cells = np.where(invalid, np.nan, cells)
                # A library that logs means writes NaN for them all, length included, until an episode ends.
                invalid &= ~np.isinf(values[plan.gauges["length"]]) if "length" in plan.gauges else True
                rows[f"{measure}_invalid"] = invalid.astype(float)
            rows[measure] = cells
        terms = dict(zip(plan.payments, plan.ledger.terms, strict=False))
        for measure, term in terms.items():
            if term in plan.ledger.weights:
                rows[measure] = rows[measure] * plan.ledger.weights[term]
        if plan.has_residual:
            rows["residual"] = _residual(rows, list(terms))
        return rows


def _residual(rows: Fields, terms: list[str]) -> Floats:
    """What the terms leave of the total. Blank terms become zero where that leaves nothing."""
    rest = rows["total"].copy()
    for term in terms:
        rest -= rows[term]
    if not np.isnan(rest.min(initial=0)):
        return rest
    left = rows["total"] - np.nansum([rows[term] for term in terms], axis=0)
    complete = np.abs(left) <= BLANK_TOLERANCE * np.abs(rows["total"])
    for term in terms:
        rows[term] = np.where(complete & np.isnan(rows[term]), 0.0, rows[term])
    return np.where(complete, left, rest)


def _floats(cells: pyarrow.Array) -> Floats:
    """A blank is NaN. A value that is NaN, or too large for a learner's float32, is infinity."""
    values = _unpacked(cells, np.float64)
    known = _known(cells) if cells.null_count else None
    if not -LARGEST <= values.min(initial=0) <= values.max(initial=0) <= LARGEST:
        values = np.where(np.abs(values) <= LARGEST, values, np.inf)
    return values if known is None else np.where(known, values, np.nan)


def _dictionary(cells: pyarrow.Array) -> list[str]:
    return [*cells.dictionary.to_pylist(), ""]


def _indices(cells: pyarrow.Array) -> Ints:
    indices = _unpacked(cells.indices, np.int32)
    return np.where(_known(cells), indices, len(cells.dictionary)) if cells.null_count else indices


def _unpacked(cells: pyarrow.Array, kind: type[np.number[Any]]) -> NDArray[Any]:
    """Read from Arrow's buffer, since `to_numpy` imports pandas, which takes as long as a million rows."""
    return np.frombuffer(cells.buffers()[1], kind, cells.offset + len(cells))[cells.offset :]


def _known(cells: pyarrow.Array) -> Bools:
    bits = np.unpackbits(np.frombuffer(cells.buffers()[0], np.uint8), bitorder="little")
    return bits[cells.offset : cells.offset + len(cells)].astype(bool)
