"""Which values the code also puts in `info`, and under what keys."""

import ast
from dataclasses import dataclass
from typing import Any, Literal

from rewardlint.terms import words
from rewardlint.terms.flow.graph import Sym
from rewardlint.terms.flow.layers import Flow
from rewardlint.terms.logged import DECLARED_KEY, term_name
from rewardlint.terms.outline.anatomy import dissect


@dataclass(frozen=True)
class Key:
    name: str
    source: Literal["declared", "info"]
    # Its name or its place says that it is a term, and not just something worth watching.
    is_term: bool


class Keys:
    def __init__(self, flow: Flow) -> None:
        self._keys: dict[Any, Key] = {}
        memory, found = flow.memory, []
        for name, entry in memory.known_entries(flow.info).items():
            if name == "final_info":  # A vector's own `info` for the rows that ended, and no group of terms.
                continue
            group = memory.known_entries(entry) if memory.kind(entry) == "dict" else {name: entry}
            is_group = words.names_payment(str(name)) or (name not in group and words.is_total(str(name)))
            for key, value in group.items():
                source: Literal["declared", "info"] = "declared" if name == DECLARED_KEY else "info"
                if source == "declared" or not words.is_total(str(key)):
                    found.append(
                        (Key(term_name(key), source, is_group or words.names_payment(str(key))), value)
                    )
        for key, value in sorted(found, key=lambda pair: (pair[0].source, not pair[0].is_term)):
            for sym in dissect(value).trail:
                for mark in _marks(sym):
                    self._keys.setdefault(mark, key)

    def of(self, sym: Sym) -> Key | None:
        """The key of this very value, whatever its sign."""
        return self._first(dissect(sym).trail)

    def of_term(self, sym: Sym) -> Key | None:
        """The key of this value, or of the same before weighting."""
        anatomy = dissect(sym)
        factors = anatomy.quantities or anatomy.gates or anatomy.constants[-1:]
        inner = self._first(factors[0].trail) if len(factors) == 1 else None
        own = self._first(anatomy.trail)
        return own or (inner if inner and inner.is_term else None)

    def _first(self, trail: list[Sym]) -> Key | None:
        return next((self._keys[mark] for sym in trail for mark in _marks(sym) if mark in self._keys), None)


def _marks(sym: Sym) -> list[Any]:
    """A value is known by itself, and by its words where it is computed a second time."""
    spot = sym.spot
    is_repeatable = spot and isinstance(spot.node, ast.Attribute | ast.Call | ast.BinOp) and not spot.turns
    if spot and is_repeatable and sym.op != "set" and len(spot.frame.path) == 1:
        return [sym, (spot.frame.path, ast.unparse(spot.node))]
    return [sym]
