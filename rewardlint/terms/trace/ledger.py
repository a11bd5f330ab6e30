"""Turn a step's tape into the worth of each term.

Steps that take the same way through the code share one formula, so the same replay runs on numbers
for a way that is rare and on `Code` to compile a way that is common.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rewardlint.terms.flow.graph import UNKNOWN, Sym, options_of
from rewardlint.terms.flow.tensors import Side
from rewardlint.terms.outline.anatomy import constant, is_zero
from rewardlint.terms.outline.parts import Part
from rewardlint.terms.trace.program import ENTRY, Program, is_noted
from rewardlint.terms.trace.tape import RETURN

# Each term's worth, by the part that it is.
Ledger = dict[Part, Any]
# The number at a place on the tape, or under a key of the container there.
Fetch = Callable[[int, Any], Any]
# A value on one side of the condition at a place on the tape, and zero on the other.
Masked = Callable[[int, Side, Any], Any]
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


class Replay:
    def __init__(self, program: Program, marks: Sequence[Any], fetch: Fetch, masked: Masked) -> None:
        self._program, self._fetch, self._masked = program, fetch, masked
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
        if part.operand.op == "mask":
            return {term: self._under(part.operand, value) for term, value in total.items()}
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
        if sym.op == "mask":
            return self._under(sym, 1.0)
        if sym.op == "mul" and sym.args[0].op == "mask":
            return self._under(sym.args[0], self.measure(sym.args[1]))
        if sym.op in _OPERATORS:
            return _OPERATORS[sym.op](*map(self.measure, sym.args))
        if sym.op in ("read", "set", "same", "neg"):
            return -self.measure(sym.args[0]) if sym.op == "neg" else self.measure(sym.args[0])
        return 0.0

    def _under(self, mask: Sym, value: Any) -> Any:
        # Not a product: the side that is left out may well be NaN.
        time = self._latest.get(mask.args[0])
        return 0.0 if time is None else self._masked(time, mask.key, value)

    def _chosen(self, choice: Sym) -> Sym | None:
        happened = [option for option in options_of(choice) if option in self._latest]
        return max(happened, key=lambda option: (self._latest[option], option.serial), default=None)
