"""Work out the least that must be noted to measure an outline's terms, and to tell endings apart."""

import ast
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any, Literal

from rewardlint.terms.flow.graph import Frame, Spot, Sym, options_of
from rewardlint.terms.flow.source import Definition, FunctionNode
from rewardlint.terms.outline.endings import Cause
from rewardlint.terms.outline.outline import Outline
from rewardlint.terms.outline.parts import Part
from rewardlint.terms.trace.rewrite import Sites

# Stands for the start of whichever function a path ends in.
ENTRY = ast.Pass()
Event = Literal["value", "call", "turn", "enter", "leave"]


def is_noted(sym: Sym) -> bool:
    """Whether a value is read from the tape, rather than worked out from others."""
    return sym.spot is not None and sym.op not in ("set", "known")


@dataclass
class Program:
    outline: Outline
    causes: Cause
    sites: Sites = field(default_factory=Sites)
    # What each number on the tape means.
    events: list[tuple[Event, Any]] = field(default_factory=list)
    # What is noted at a node that is reached by a path of calls.
    watched: dict[tuple[tuple[Any, ...], ast.AST], list[Sym]] = field(default_factory=dict)
    # The assignments whose worth must be settled when they happen, because they may not or may again.
    timed: dict[Sym, Part | None] = field(default_factory=dict)
    functions: dict[FunctionType, Definition] = field(default_factory=dict)
    layers: dict[int, Part | None] = field(default_factory=dict)
    _seen: set[Any] = field(default_factory=set)

    def __post_init__(self) -> None:
        parts = self.outline.root.below()
        for part in parts:
            if part.kind == "term" or part.kind == "adjust":
                self._measure(part.sym)
            if part.operand:
                self._measure(part.operand)
            if part.kind == "either":
                self._choose(part.sym)
            elif part.sym.op == "layer":
                self.layers[part.sym.key] = part
            elif part.kind == "set" and part.sym.spot and part.sym.spot.repeats:
                self._time(part.sym)
            for condition in self.outline.conditions.get(part) or ():
                self._choose(condition) if condition.op == "either" else self._measure(condition)
        for cause in self.causes.below():
            for assignment in cause.assignments:
                self._time(assignment)
            for proof in filter(None, cause.proofs.values()):
                self._measure(proof)
            for operand, _, _ in cause.operands[:-1]:
                self._measure(operand)
        self.timed.update((part.sym, part) for part in parts if part.kind == "set" and part.sym in self.timed)
        for syms in self.watched.values():
            syms.sort(key=lambda sym: (sym.op == "set", sym.serial))

    def number(self, event: Event, subject: Any) -> int:
        self.events.append((event, subject))
        return len(self.events) - 1

    def _measure(self, sym: Sym) -> None:
        if sym in self._seen or sym.op == "layer":
            return
        self._seen.add(sym)
        if is_noted(sym):
            self._watch(sym)
            self.sites.measured.update([sym.spot.node] if sym.spot else ())
            return
        if sym.op in ("either", "carried"):
            self._choose(sym)
        for arg in sym.args:
            self._measure(arg)

    def _choose(self, choice: Sym) -> None:
        for option in options_of(choice):
            self._time(option)

    def _time(self, assignment: Sym) -> None:
        if assignment not in self.timed:
            self.timed[assignment] = None
            self._watch(assignment)

    def _watch(self, sym: Sym) -> None:
        spot = sym.spot
        if spot is None:
            return
        node = ENTRY if isinstance(spot.node, FunctionNode) else spot.node
        if node is not ENTRY and node not in self.sites.values:
            self.sites.values[node] = self.number("value", node)
        self.watched.setdefault((spot.frame.path, node), []).append(sym)
        self._reach(spot)

    def _reach(self, spot: Spot) -> None:
        """See that the way to a spot is noted too."""
        for turn in spot.turns:
            if turn.loop.node not in self.sites.loops:
                self.sites.loops[turn.loop.node] = (self.number("turn", turn.loop.node), turn.by)
        frame: Frame | None = spot.frame
        while frame is not None and frame not in self._seen:
            self._seen.add(frame)
            self.functions[frame.function] = frame.definition
            self.layers.setdefault(frame.path[0], None)
            if frame.caller:
                if frame.caller.node not in self.sites.calls:
                    self.sites.calls[frame.caller.node] = self.number("call", frame.caller.node)
                self._reach(frame.caller)
            frame = frame.enclosing
