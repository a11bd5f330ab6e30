"""Compile one way through the code into a function from its tape to the terms."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from rewardlint.terms.flow.graph import UNKNOWN
from rewardlint.terms.flow.tensors import Side
from rewardlint.terms.trace.ledger import Replay
from rewardlint.terms.trace.program import Program

Formula = Callable[[list[Any]], dict[str, Any]]


class Code:
    """A number that writes the line of Python that computes it."""

    def __init__(self, lines: dict[str, str], text: str) -> None:
        self._lines, self._name = lines, lines.setdefault(text, f"x{len(lines)}")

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
    program: Program, marks: Sequence[Any], helpers: dict[str, Callable[..., Any]], awaited: set[str]
) -> Formula:
    """The helpers are `number(value)`, `entry(container, key)`, `masked(condition, side, value)`, and
    `reach(name)`, which hears of each awaited term that a step reaches.
    """
    lines: dict[str, str] = {}
    keys: list[Any] = []

    def fetch(time: int, key: Any) -> Code:
        keys.append(key)
        noted = f"v[{time}]" if key is UNKNOWN else f"entry(v[{time}], keys[{len(keys) - 1}])"
        return Code(lines, f"number({noted})")

    def masked(time: int, side: Side, value: Any) -> Code:
        return Code(lines, f"masked(v[{time}], {side}, {value!r})")

    replay = Replay(program, marks, fetch, masked)
    body = [
        f"if {' and '.join(map(repr, values)) or True}: reach({name!r})"
        for name, values in (replay.conditions() if awaited else ())
        if name in awaited
    ]
    body.append(f"return {replay.terms()!r}")
    # Each operation on tensors is a kernel, so the sums of branches that were overwritten are left out.
    needed = set(re.findall(r"x\d+", " ".join(body)))
    for text, name in reversed(lines.items()):
        if name in needed:
            needed.update(re.findall(r"x\d+", text))
            body.insert(0, f"{name} = {text}")
    scope: dict[str, Any] = {**helpers, "keys": keys, "inf": float("inf"), "nan": float("nan")}
    exec("\n ".join(["def formula(v):", *body]), scope)
    formula: Formula = scope["formula"]
    return formula
