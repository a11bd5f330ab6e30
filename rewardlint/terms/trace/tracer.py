"""Measure the terms of one environment instance as it steps."""

import functools
import operator
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from rewardlint.evidence.terms import Term
from rewardlint.terms.flow.graph import UNKNOWN, literal
from rewardlint.terms.flow.layers import WHOLE, Flow, layers_of
from rewardlint.terms.flow.source import uncompiled
from rewardlint.terms.flow.tensors import Side
from rewardlint.terms.logged import number
from rewardlint.terms.outline.endings import Cause, ending_causes
from rewardlint.terms.outline.outline import Outline, outline
from rewardlint.terms.outline.parts import Part
from rewardlint.terms.patch import original_class, patch, unpatch
from rewardlint.terms.trace.batch import Batch
from rewardlint.terms.trace.causes import causes_before_time_limit, causes_of_ending
from rewardlint.terms.trace.formula import Formula, compile_formula
from rewardlint.terms.trace.ledger import Replay, happenings
from rewardlint.terms.trace.program import Program
from rewardlint.terms.trace.rewrite import rewrite
from rewardlint.terms.trace.tape import Tape
from rewardlint.terms.words import is_time_limit

# Compiling a way through the code costs about as much as replaying it this many times.
COMPILE_AFTER = 3
# Loops can give endless ways; the counts and formulas start afresh at this many.
MAX_WAYS = 2000


class Tracer:
    def __init__(self, env: Any, flow: Flow, *, terms: bool, endings: bool) -> None:
        self.outline = listed = outline(flow) if terms else Outline(Part("sum", literal(0)))
        self._program = program = Program(listed, ending_causes(flow) if endings else Cause())
        self._happened = functools.lru_cache(MAX_WAYS)(lambda way: list(happenings(program, way)))
        self._tape = tape = Tape()
        self._awaited = set(program.outline.terms)
        self._formulas: dict[tuple[Any, ...], Formula] = {}
        self._signature, self._signatures = flow.signature, flow.signatures
        self._batch: Batch | None = None
        self._result: Any = None
        self._visits: Counter[tuple[Any, ...]] = Counter()
        codes = functools.cache(lambda definition, code: rewrite(definition, code, program.sites))
        twins = {f: tape.add(f, codes(definition, f.__code__)) for f, definition in program.functions.items()}
        chain = layers_of(env)
        self._layers = [chain[index] for index in program.layers]
        try:
            for index, layer in zip(program.layers, self._layers, strict=True):
                step = getattr(original_class(layer), method := flow.signature.method)
                members: dict[str, Any] = {method: self._noting(twins.get(uncompiled(step), step), index)}
                patch(layer, **members)
        except BaseException:
            self.detach()
            raise

    def _noting(self, step: Callable[..., Any], index: int) -> Callable[..., Any]:
        marks, values = self._tape.marks, self._tape.values
        enter, leave = self._program.number("enter", index), self._program.number("leave", index)
        is_outermost = index == max(self._program.layers)
        reward_of = _getter(self._signatures[index].reward)

        @functools.wraps(step)
        def noting(layer: Any, *args: Any, **named: Any) -> Any:
            if is_outermost:
                marks.clear()
                values.clear()
            marks.append(enter)
            values.append(None)
            self._result = result = step(layer, *args, **named)
            marks.append(leave)
            values.append(reward_of(result))
            return result

        return noting

    def detach(self) -> None:
        for layer in self._layers:
            unpatch(layer, self._signature.method)

    def parts(self) -> dict[str, float]:
        """What each term paid in the last step."""
        way = tuple(self._tape.marks)
        formula = self._formulas.get(way)
        if formula is not None:
            try:
                return formula(self._tape.values)
            except (ArithmeticError, LookupError, TypeError, ValueError, Warning):
                # An array or a zero divisor, which the replay takes in its stride.
                return self._replay(way)
        if len(self._visits) > MAX_WAYS:
            self._visits.clear()
            self._formulas.clear()
        self._visits[way] += 1
        parts = self._replay(way)
        if self._visits[way] >= COMPILE_AFTER:
            helpers: dict[str, Any] = {"number": float, "entry": operator.getitem, "masked": _masked}
            helpers["reach"] = self._reach
            self._formulas[way] = compile_formula(self._program, way, helpers, self._awaited)
        return parts

    def rows(self) -> dict[str, Any]:
        """What each term paid to each row of a batch in the last step."""
        way, batch = tuple(self._tape.marks), self._latest_batch()
        if way not in self._formulas:
            if len(self._formulas) > MAX_WAYS:
                self._formulas.clear()
            helpers: dict[str, Any] = {"number": batch.number, "entry": batch.entry, "masked": batch.masked}
            self._formulas[way] = compile_formula(self._program, way, helpers, set())
        parts = self._formulas[way](self._tape.values)
        return {name: batch.rows(parts.get(name, 0.0)) for name in self._program.outline.terms}

    def _latest_batch(self) -> Batch:
        reward = _getter(self._signature.reward)(self._result)
        self._batch = batch = self._batch or Batch(reward)
        batch.reward = reward
        return batch

    def ending_cause(self) -> str | None:
        """The condition that made the last step terminate, given that it did. The time limit comes last."""
        found = next((cause for cause, decided in self._causes(np.True_, _holds) if decided), None)
        if not (found and is_time_limit(found)):
            return found
        happened, values = self._happened(tuple(self._tape.marks)), self._tape.values
        others = causes_before_time_limit(self._program.causes, happened, lambda time: _holds(values[time]))
        return next((cause for cause, decided in others if decided), found)

    def ended_rows(self) -> dict[str, Any]:
        """The rows of a batch that each condition ended in the last step."""
        flags = self._latest_batch().flags
        found: dict[str, Any] = {}
        for cause, rows in self._causes(flags(_getter(self._signature.ended)(self._result)), flags):
            found[cause] = found[cause] | rows if cause in found else rows
        return found

    def _causes(self, ended: Any, flag: Callable[[Any], Any]) -> Iterator[tuple[str, Any]]:
        happened, values = self._happened(tuple(self._tape.marks)), self._tape.values
        return causes_of_ending(self._program.causes, ended, happened, lambda time: flag(values[time]))

    def _replay(self, way: tuple[Any, ...]) -> dict[str, float]:
        values = self._tape.values

        def fetch(time: int, key: Any) -> np.float64:
            try:
                return np.float64(number(values[time] if key is UNKNOWN else values[time][key]))
            except (LookupError, TypeError):
                # A number that stands for every entry of an array.
                return np.float64(number(values[time]))

        with np.errstate(all="ignore"):
            replay = Replay(self._program, way, fetch, lambda time, *rest: _masked(values[time], *rest))
            for name, conditions in replay.conditions() if self._awaited else ():
                if name in self._awaited and all(conditions):
                    self._reach(name)
            return {name: float(value) for name, value in replay.terms().items()}

    def _reach(self, name: str) -> None:
        self._awaited.discard(name)
        self._formulas.clear()

    def terms(self) -> dict[str, Term]:
        known = self._program.outline.terms
        return {
            name: t.model_copy(update={"reached": name not in self._awaited}) for name, t in known.items()
        }


def _getter(key: int | str) -> Callable[[Any], Any]:
    """Gives NaN for a result of another shape, which a layer further out may well make sense of."""

    def get(result: Any) -> Any:
        try:
            if isinstance(key, int) or isinstance(result, Mapping):
                return result[key]
            return result if key == WHOLE else getattr(result, key)
        except (AttributeError, LookupError, TypeError):
            return np.nan

    return get


def _holds(condition: Any) -> np.bool_:
    return np.bool_(condition.any() if hasattr(condition, "dtype") else bool(condition))


def _masked(condition: Any, side: Side, value: float) -> float:
    return value if _holds(condition) == side[1] else 0.0
