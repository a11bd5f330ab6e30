"""Turn a step's tape into the worth of each term.

Steps that take the same way through the code share one formula, so the same replay runs on numbers
for a way that is rare and on `Code` to compile a way that is common.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rewardlint.terms.flow.graph import UNKNOWN, Sym, options_of
from rewardlint.terms.outline.anatomy import constant, is_zero
from rewardlint.terms.outline.endings import Cause
from rewardlint.terms.outline.parts import Part
from rewardlint.terms.trace.program import ENTRY, Program, is_noted
from rewardlint.terms.trace.tape import RETURN

# Each term's worth, by the part that it is.
Ledger = dict[Part, Any]
# The number at a place on the tape, or under a key of the container there.
Fetch = Callable[[int, Any], Any]
_OPERATORS = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "div": operator.truediv}


def happenings(program: Program, marks: Sequence[Any]) -> Iterator[tuple[int, Sym]]:
    """Each watched value that was computed, with its place on the tape."""
    paths: list[tuple[Any, ...]] = [()]
    turns: dict[Any, Any] = {}
    for time, mark in enumerate(marks):
        if mark == RETURN:
            paths.pop()
            continue
        event, subject = program.events[mark if type(mark) is int else mark[0]]
        if event == "turn":
            turns[paths[-1], subject] = mark[1]
        elif event == "leave":
            paths.pop()
            if part := program.layers[subject]:
                yield time, part.sym
        else:
            if event != "value":
                paths.append((*paths[-1], subject) if event == "call" else (subject,))
            for sym in program.watched.get((paths[-1], subject if event == "value" else ENTRY), ()):
                assert sym.spot is not None
                if all(turns.get((t.loop.frame.path, t.loop.node)) == t.mark for t in sym.spot.turns):
                    yield time, sym


def cause_of_ending(cause: Cause, happened: Sequence[tuple[int, Sym]], values: Sequence[Any]) -> str | None:
    """Walk back from `terminated` through the assignments and operands that decided it."""
    while not cause.condition:
        if cause.operands:
            latest = {sym: time for time, sym in happened}
            held = (
                c for at, is_so, c in cause.operands[:-1] if at in latest and _is(values[latest[at]], is_so)
            )
            cause = next(held, cause.operands[-1][2])
            continue
        places = [place for place, (_, sym) in enumerate(happened) if sym in cause.assignments]
        if not places:
            return None
        # What a later turn of a loop computed had no part in this assignment.
        cause, happened = cause.assignments[happened[places[-1]][1]], happened[: places[-1]]
    return cause.condition.cause


def _is(value: Any, wanted: bool) -> bool:
    try:
        return bool(value) is wanted
    except (ValueError, RuntimeError):  # An array of flags.
        return bool(value.any()) is wanted


class Replay:
    def __init__(self, program: Program, marks: Sequence[Any], fetch: Fetch) -> None:
        self._program, self._fetch = program, fetch
        self._latest: dict[Sym, int] = {}
        self._settled: dict[Sym, Ledger] = {}
        for time, sym in happenings(program, marks):
            if part := program.layers[sym.key] if sym.op == "layer" else program.timed.get(sym):
                self._settled[sym] = self.ledger(part.children[0])
            self._latest[sym] = time

    def terms(self) -> dict[str, Any]:
        worth: dict[str, Any] = {}
        for part, value in self.ledger(self._program.outline.root).items():
            name = self._program.outline.names[part]
            worth[name] = worth[name] + value if name in worth else value
        return worth

    def conditions(self) -> list[tuple[str, list[Any]]]:
        """For each part that was computed, the values that show it reached if none is zero."""
        outline = self._program.outline
        found = []
        for part, value in self.ledger(outline.root).items():
            found.append((outline.names[part], [value]))
            if (conditions := outline.conditions[part]) is not None:
                found.append((outline.names[part], [self._holds(condition) for condition in conditions]))
        return found

    def _holds(self, condition: Sym) -> Any:
        if condition.op != "either":
            return self.measure(condition)
        chosen = self._chosen(condition)
        return float(chosen is not None and not is_zero(chosen))

    def ledger(self, part: Part) -> Ledger:
        sym = part.sym
        if part.kind == "term":
            return {part: self.measure(sym)}
        if part.kind == "either":
            return self._settled.get(self._chosen(sym) or sym, {})
        if part.kind == "set" and (sym in self._program.timed or sym.op == "layer"):
            return self._settled.get(sym, {})
        total: Ledger = {}
        for child in part.children:
            for term, value in self.ledger(child).items():
                total[term] = total[term] + value if term in total else value
        if part.operand is None:
            return {term: -value for term, value in total.items()} if part.kind == "neg" else total
        operand = self.measure(part.operand)
        if part.kind == "adjust":
            change = self.measure(sym) - operand
            return total | {part: total[part] + change if part in total else change}
        scale = operator.mul if part.kind == "times" else operator.truediv
        return {term: scale(value, operand) for term, value in total.items()}

    def measure(self, sym: Sym) -> Any:
        if is_noted(sym) or sym.op == "layer":
            return self._fetch(self._latest[sym], UNKNOWN) if sym in self._latest else 0.0
        if sym.op in ("known", "item"):
            container = self._latest.get(sym.args[0]) if sym.args else None
            return (constant(sym) or 0.0) if container is None else self._fetch(container, sym.key)
        if sym.op in ("either", "carried"):
            chosen = self._chosen(sym)
            return self.measure(chosen) if chosen else 0.0
        if sym.op in _OPERATORS:
            return _OPERATORS[sym.op](*map(self.measure, sym.args))
        if sym.op in ("read", "set", "same", "neg"):
            return -self.measure(sym.args[0]) if sym.op == "neg" else self.measure(sym.args[0])
        return 0.0

    def _chosen(self, choice: Sym) -> Sym | None:
        happened = [option for option in options_of(choice) if option in self._latest]
        return max(happened, key=lambda option: (self._latest[option], option.serial), default=None)


class Code:
    """A number that writes the line of Python that computes it."""

    def __init__(self, lines: list[str], text: str) -> None:
        self._lines, self._name = lines, f"x{len(lines)}"
        lines.append(f"{self._name} = {text}")

    def __repr__(self) -> str:
        return self._name

    def __neg__(self) -> "Code":
        return Code(self._lines, f"-{self}")

    @staticmethod
    def _operator(pattern: str) -> Any:
        return lambda self, other: Code(self._lines, pattern.format(self, repr(other)))

    __add__ = __radd__ = _operator("{} + {}")
    __mul__ = __rmul__ = _operator("{} * {}")
    __sub__, __rsub__ = _operator("{} - {}"), _operator("{1} - {0}")
    __truediv__, __rtruediv__ = _operator("{} / {}"), _operator("{1} / {0}")


def compile_formula(
    program: Program, marks: Sequence[Any], awaited: set[str], reach: Callable[[str], None]
) -> Callable[[list[Any]], dict[str, float]]:
    """A function from the values on a tape like this one to the terms. It tells `reach` of awaited ones."""
    lines: list[str] = []
    keys: list[Any] = []

    def fetch(time: int, key: Any) -> Code:
        keys.append(key)
        return Code(
            lines, f"float(v[{time}])" if key is UNKNOWN else f"float(v[{time}][keys[{len(keys) - 1}]])"
        )

    replay = Replay(program, marks, fetch)
    result = f"return {replay.terms()!r}"
    for name, values in replay.conditions():
        if name in awaited:
            lines.append(f"if {' and '.join(map(repr, values)) or True}: reach({name!r})")
    scope: dict[str, Any] = {"keys": keys, "reach": reach, "inf": float("inf"), "nan": float("nan")}
    exec("\n ".join(["def formula(v):", *lines, result]), scope)
    formula: Callable[[list[Any]], dict[str, float]] = scope["formula"]
    return formula
