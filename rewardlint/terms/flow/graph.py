"""The graph of values that following a function gives."""

import ast
import itertools
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from types import FunctionType
from typing import Any, Literal

from rewardlint.evidence.base import Location
from rewardlint.terms.flow.source import Definition

UNKNOWN: Any = object()

Op = Literal[
    "known",  # an object that exists before the step, or a literal: `value`
    "box",  # a container built during the step: `name` is its kind, `value` its first entries
    "function",  # a function written inside another: `value` is its node and the frame around it
    "method",  # args: the function and the object that it is bound to
    "read",  # a use of args[0] under `name`
    "set",  # args[0] being assigned, returned or passed, which may or may not happen in a given step
    "either",  # whichever of the "set" nodes in args happened last
    "carried",  # the same, at the top of a loop, so that the graph may have a cycle through it
    "layer",  # the reward that an environment or wrapper returns
    "same",
    "neg",
    "add",
    "sub",
    "mul",
    "div",
    "item",  # args[0][key]
    "test",  # true or false
    "mask",  # as the first factor of a product, it keeps the other only on the side `key` of the test args[0]
    "other",  # some function of args, called `name`
]
Via = Literal["local", "argument", "attribute", "entry", "call", "object"]


class Change(IntEnum):
    """How often a value may change."""

    NEVER = 0
    BETWEEN_EPISODES = 1
    EVERY_STEP = 2


@dataclass(eq=False)
class Frame:
    """One call of a function, or a comprehension inside it."""

    definition: Definition
    function: FunctionType
    # The number of the layer, then each call that led here.
    path: tuple[Any, ...]
    caller: "Spot | None" = None
    enclosing: "Frame | None" = None
    receiver: "Sym | None" = None
    has_closures: bool = False


@dataclass(frozen=True, slots=True)
class Turn:
    """One turn of a loop that is followed turn by turn."""

    loop: "Spot"
    by: Literal["index", "key", "item"]
    mark: Any


@dataclass(frozen=True, slots=True, eq=False)
class Spot:
    """A place in the source, and the way there."""

    node: ast.AST
    frame: Frame
    turns: tuple[Turn, ...] = ()
    # It is inside a loop of unknown length.
    repeats: bool = False
    # The innermost condition that holds here.
    guard: ast.AST | None = None
    # The string that this turn of a loop, or this call, was given.
    tag: str | None = None
    # The condition of the innermost `if` or `else` that this is under, and its value here.
    branch: "tuple[Sym, bool] | None" = None

    def at(self, node: ast.AST) -> "Spot":
        return Spot(node, self.frame, self.turns, self.repeats, self.guard, self.tag, self.branch)

    @property
    def location(self) -> Location:
        return self.frame.definition.locate(self.node)


@dataclass(eq=False, slots=True, repr=False)
class Sym:
    """A value. If it has a spot, it can be recorded there."""

    op: Op
    args: tuple["Sym", ...] = ()
    spot: Spot | None = None
    name: str = ""
    value: Any = UNKNOWN
    change: Change = Change.NEVER
    via: Via = "local"
    key: Any = UNKNOWN
    # The object whose attribute a known value is, or the function whose global it is.
    holder: Any = None
    serial: int = field(default_factory=itertools.count().__next__)


def literal(value: Any, spot: Spot | None = None) -> Sym:
    return Sym("known", spot=spot, value=value)


def unknown(*args: Sym, spot: Spot | None = None, name: str = "") -> Sym:
    """A value that may differ on every step."""
    return Sym("other", args, spot, name, change=Change.EVERY_STEP)


def assigned(value: Sym, spot: Spot, via: Via = "local") -> Sym:
    return Sym("set", (value,), spot, via=via)


def either(options: list[Sym]) -> Sym:
    flat = dict.fromkeys(
        o for option in options for o in (option.args if option.op == "either" else [option])
    )
    return Sym("either", tuple(flat)) if len(flat) > 1 else options[0]


def settle(sym: Sym) -> Sym:
    """What a chain of names stands for."""
    while sym.op in ("read", "set"):
        sym = sym.args[0]
    return sym


def outcomes(sym: Sym) -> list[Sym]:
    """Everything that a value may stand for, over all branches."""
    found, pending = {}, [sym]
    while pending:
        sym = settle(pending.pop())
        if sym not in found:
            found[sym] = sym.op != "either"
            pending.extend(reversed(sym.args) if sym.op == "either" else ())
    return [sym for sym, is_outcome in found.items() if is_outcome]


def options_of(choice: Sym) -> list[Sym]:
    """The assignments among which a choice is made."""
    seen, pending = {choice: None}, [choice]
    while pending:
        fresh = [option for option in pending.pop().args if option not in seen]
        seen.update(dict.fromkeys(fresh))
        pending.extend(option for option in fresh if option.op in ("either", "carried"))
    return [option for option in seen if option.op not in ("either", "carried")]


def fixed(sym: Sym) -> Any:
    """The value, if it is the same on every step of every episode."""
    sym = settle(sym)
    return sym.value if sym.op == "known" and sym.change is Change.NEVER else UNKNOWN


def ancestry(sym: Sym) -> Iterator[Sym]:
    """A value and all that it is computed from, the nearest first."""
    seen, pending = {sym}, deque([sym])
    while pending:
        sym = pending.popleft()
        yield sym
        fresh = [arg for arg in sym.args if arg not in seen] if sym.op != "known" else []
        seen.update(fresh)
        pending.extend(fresh)
