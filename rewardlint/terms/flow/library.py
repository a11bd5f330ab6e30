"""What the functions of Python, NumPy, torch and JAX do to sums and containers."""

import dataclasses
import functools
import math
import types
import typing
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rewardlint.terms import words
from rewardlint.terms.flow import tensors
from rewardlint.terms.flow.changes import MUTATORS
from rewardlint.terms.flow.graph import (
    UNKNOWN,
    Change,
    Op,
    Spot,
    Sym,
    assigned,
    fixed,
    literal,
    outcomes,
    settle,
    unknown,
)
from rewardlint.terms.flow.memory import MAX_ENTRIES, SPOILED, Entries, Memory, box

_CASTS = (float, np.float32, np.float64, np.squeeze)
_ARRAYS = (np.array, np.asarray, np.stack)
_SUMS = (sum, math.fsum, np.sum, np.nansum)
_TESTS = (bool, any, all, isinstance, hasattr, np.any, np.all, np.isclose, np.allclose, np.array_equal)
_LOGIC = (np.logical_or, np.logical_and, np.logical_not)


class Library:
    """Each method gives None where it has nothing to say."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def arithmetic(self, op: Op, left: Sym, right: Sym, spot: Spot) -> Sym:
        memory = self._memory
        boxes = [side for side in (left, right) if settle(side).op == "box"]
        if boxes and "array" in (memory.kind(left), memory.kind(right)):
            if (keys := memory.keys(boxes[0])) is not None:
                sides = [[self._broadcast(side, key) for side in (left, right)] for key in keys]
                entries = {k: Sym(op, tuple(s)) for k, s in zip(keys, sides, strict=True)}
                return box("array", entries, spot, key=settle(boxes[0]).key)
        elif boxes and op == "add":
            first, second = memory.entries(left), memory.entries(right)
            if first is not None and second is not None:
                return box("list", dict(enumerate([*first.values(), *second.values()])), spot)
        is_from_one = (
            op == "sub" and left.op == "known" and type(left.value) in (int, float) and left.value == 1
        )
        if memory.has_rows and is_from_one and tensors.is_flag(right):
            return Sym("test", (right,), spot, "logical_not")
        if op == "add" and isinstance(fixed(left), str) and isinstance(fixed(right), str):
            return literal(fixed(left) + fixed(right), spot)
        return Sym(op, (left, right), spot)

    def dot(self, left: Sym, right: Sym, spot: Spot) -> Sym | None:
        built = [side for side in (left, right) if settle(side).op == "box"]
        keys = self._memory.keys(built[0]) if built and settle(left) is not settle(right) else None
        if not keys:
            return None
        item = self._memory.item
        return _total([Sym("mul", (item(left, key), item(right, key))) for key in keys], spot)

    def function(self, function: Any, args: list[Sym], named: dict[str, Sym], spot: Spot) -> Sym | None:
        def is_in(*options: Any) -> bool:
            return any(function is option for option in options)

        memory, function = self._memory, tensors.numpy_namesake(function)
        if memory.has_rows and (same_in_all := tensors.filled(function, args, named, spot)):
            return same_in_all
        if isinstance(function, type) and (built := self._record(function, args, named, spot)):
            return built
        if is_in(dict, list) and not args:
            return box(function.__name__, named, spot)
        if getattr(function, "__name__", "") in ("defaultdict", "OrderedDict", "Counter") and len(args) < 2:
            is_empty = not args or callable(fixed(args[0]))
            return box("dict", named, spot) if is_empty else None
        if not args:
            return None
        first = args[0]
        if is_in(dataclasses.replace):
            return self.method(first, "replace", [], named, spot)
        if is_in(np.add, np.subtract, np.multiply, np.divide) and len(args) == 2 and not named:
            return self.arithmetic(tensors.OPERATIONS[function.__name__], first, args[1], spot)
        if is_in(*_TESTS, *_LOGIC):
            return Sym("test", tuple(args), spot, function.__name__)
        if is_in(typing.cast):
            return Sym("read", (args[-1],), spot)
        if is_in(np.dot, np.inner, np.matmul) and len(args) == 2:
            return self.dot(first, args[1], spot)
        if is_in(np.where) and len(args) == 3 and first.spot:
            return tensors.where(first, args[1], args[2], spot)
        if is_in(zip, enumerate):
            return self._zip(args[:1] if function is enumerate else args, function is enumerate, spot)
        if is_in(range) and len(args) == 1 and (size := settle(first)).name == "len" and size.args:
            return self._zip([size.args[0]], True, spot, indices_only=True)
        if is_in(np.zeros) and type(count := fixed(first)) is int and count <= MAX_ENTRIES:
            return box("array", {index: literal(0) for index in range(count)}, spot)
        entries = memory.entries(first) if memory.kind(first) else None
        if entries is None or (memory.has_rows and is_in(*_CASTS, *_ARRAYS) and settle(first).op != "box"):
            is_cast = is_in(*_CASTS, *_ARRAYS) or (is_in(int) and settle(first).op == "test")
            if is_cast and memory.has_rows and first.op == "known":
                return first
            return Sym("same", (first,), spot) if is_cast else None
        return self._of_container(is_in, first, entries, args[1:], named, spot)

    def _of_container(
        self,
        is_in: Callable[..., bool],
        container: Sym,
        entries: Entries,
        rest: list[Sym],
        named: dict[str, Sym],
        spot: Spot,
    ) -> Sym | None:
        memory = self._memory
        kind = memory.kind(container)
        is_built = any(
            outcome.op == "box" or id(outcome.value) in memory.state for outcome in outcomes(container)
        )
        if is_in(dict, vars, dataclasses.asdict):
            if kind in ("dict", "record"):
                return box("dict", entries | named, spot)
            pairs = {fixed(memory.item(pair, 0)): memory.item(pair, 1) for pair in entries.values()}
            return None if UNKNOWN in pairs else box("dict", pairs | named, spot)
        if kind == "dict" or not is_built:
            return None
        axis = _axis(() if is_in(sum) else rest, named)
        stacked = settle(container).key if type(settle(container).key) is int else 0
        is_across_entries = axis in (None, stacked) and "where" not in named
        if is_in(*_SUMS) and is_across_entries:
            return _total([*([*rest, *named.values()] if is_in(sum) else ()), *entries.values()], spot)
        if is_in(np.average) and list(named) == ["weights"] and (weights := memory.entries(named["weights"])):
            weighted = self.dot(container, named["weights"], spot)
            size = _total(list(weights.values()), None)
            return weighted and Sym("div", (dataclasses.replace(weighted, spot=None), size), spot)
        if is_in(np.mean) and entries and is_across_entries:
            return Sym("div", (_total(list(entries.values()), None), literal(len(entries))), spot)
        if is_in(list, tuple) and kind in ("items", "values"):
            return box(kind, entries, spot)
        if is_in(list, tuple, dataclasses.astuple, np.fromiter, *_ARRAYS, *_CASTS):
            kind = "list" if is_in(list, tuple, dataclasses.astuple) else "array"
            return box(
                kind, dict(enumerate(entries.values())), spot, key=axis if is_in(np.stack) else UNKNOWN
            )
        return None

    def method(self, owner: Sym, name: str, args: list[Sym], named: dict[str, Sym], spot: Spot) -> Sym | None:
        memory = self._memory
        kind = memory.kind(owner)
        if isinstance(text := fixed(owner), str) and all(isinstance(fixed(arg), str) for arg in args):
            is_simple = name in ("startswith", "endswith", "format", "replace", "lower", "removeprefix")
            return literal(getattr(text, name)(*map(fixed, args)), spot) if is_simple and not named else None
        if name in ("replace", "_replace") and named and not args:
            kept = memory.known_entries(owner) if kind == "record" else {}
            return box("record", kept | named, spot, key=settle(owner).key if kept else UNKNOWN)
        if not kind or (memory.has_rows and kind == "array" and settle(owner).op != "box"):
            return self._of_tensor(owner, name.removesuffix("_"), args, named, spot)
        if name in MUTATORS:
            self._mutate(owner, name, args, named, spot)
            return unknown(owner, spot=spot)
        if name == "get" and args and (key := key_of(args[0])) is not UNKNOWN:
            entry = memory.item(owner, key, args[1] if args[1:] else literal(None))
            return dataclasses.replace(entry, spot=spot)
        if name == "dot" and len(args) == 1:
            return self.dot(owner, args[0], spot)
        if name in ("sum", "mean"):
            return self.function(getattr(np, name), [owner, *args], named, spot)
        entries = memory.entries(owner)
        if entries is None:
            return None
        if name == "items":
            pairs = {k: box("list", {0: literal(k), 1: entry}, spot) for k, entry in entries.items()}
            return box("items", pairs, spot, key=owner)
        copies = {"keys": "dict", "values": "values", "_asdict": "dict", "copy": kind, "astype": kind}
        return box(copies[name], entries, spot, key=owner) if name in copies else None

    def _of_tensor(
        self, owner: Sym, name: str, args: list[Sym], named: dict[str, Sym], spot: Spot
    ) -> Sym | None:
        has_rows = self._memory.has_rows
        if name in (tensors.CASTS if has_rows else ("item", "astype", "squeeze")):
            # `copy_` takes what it is given.
            return Sym("same", (args[0] if name == "copy" and args else owner,), spot)
        if not has_rows or named:
            return None
        if name in tensors.OPERATIONS and len(args) == 1:
            return self.arithmetic(tensors.OPERATIONS[name], owner, args[0], spot)
        if name == "masked_fill" and len(args) == 2 and args[0].spot:
            return tensors.where(args[0], args[1], owner, spot)
        return literal(0, spot) if name == "zero" else args[0] if name == "fill" and args else None

    def _mutate(self, owner: Sym, name: str, args: list[Sym], named: dict[str, Sym], spot: Spot) -> None:
        added: Entries | None = None
        if name == "append" and not spot.repeats:
            added = dict(enumerate(args))
        elif name == "update" or (name == "extend" and not spot.repeats):
            added = self._memory.entries(args[0]) if args else {}

        def change(entries: Entries) -> Entries:
            if name == "clear":
                return {}
            if added is None:
                return {**entries, SPOILED: assigned(unknown(*args), spot)}
            new = (added | named).items() if name == "update" else enumerate(added.values(), len(entries))
            return entries | {key: assigned(value, spot) for key, value in new}

        self._memory.rewrite(owner, change)

    def _broadcast(self, side: Sym, key: Any) -> Sym:
        value = settle(side)
        is_scalar = value.op == "known" and isinstance(value.value, int | float | np.number)
        return side if is_scalar else self._memory.item(side, key)

    def _zip(self, columns: list[Sym], counted: bool, spot: Spot, indices_only: bool = False) -> Sym | None:
        memory = self._memory
        listed = [listing(memory, column) for column in columns]
        lengths = [len(entries) for entries in listed if entries is not None]
        if not lengths:
            return None
        rows = {}
        for index in range(min(lengths)):
            row = [
                memory.item(column, index) if entries is None else list(entries.values())[index]
                for column, entries in zip(columns, listed, strict=True)
            ]
            cells = dict(enumerate([literal(index), *row] if counted else row))
            rows[index] = literal(index) if indices_only else box("list", cells, spot)
        return box("list", rows, spot)

    def _record(self, kind: type, args: list[Sym], named: dict[str, Sym], spot: Spot) -> Sym | None:
        """A dataclass, a named tuple or a namespace, made from its fields."""
        defaults: dict[str, Any]
        if dataclasses.is_dataclass(kind) and not hasattr(kind, "__post_init__"):
            defaults = {field.name: field.default for field in dataclasses.fields(kind)}
        elif issubclass(kind, tuple) and hasattr(kind, "_fields"):
            defaults = dict.fromkeys(kind._fields) | getattr(kind, "_field_defaults", {})
        elif kind is types.SimpleNamespace:
            defaults = {}
        else:
            return None
        entries = {k: unknown() if v is dataclasses.MISSING else literal(v) for k, v in defaults.items()}
        return box("record", entries | dict(zip(defaults, args, strict=False)) | named, spot, key=kind)


def _axis(rest: Sequence[Sym], named: dict[str, Sym]) -> Any:
    """The axis that a call names, if any. A table of terms has two, so its last is 1."""
    given = named.get("axis") or named.get("dim") or next(iter(rest), None)
    axis = given and fixed(given)
    return abs(axis) if type(axis) is int else None if axis is None else UNKNOWN


def key_of(sym: Sym) -> Any:
    """The key that an index stands for, if it is always the same one."""
    key, core = fixed(sym), settle(sym)
    if core.op == "known" and core.key is not UNKNOWN and core.change < Change.EVERY_STEP:
        # One of a list of names.
        key = core.value if isinstance(core.value, str) else key
    return key if isinstance(key, str | int) or hasattr(key, "_value_") else UNKNOWN


def listing(memory: Memory, container: Sym) -> Entries | None:
    """What iterating gives, if it is worth following turn by turn: terms, not a crowd of like things."""
    entries, kind = memory.entries(container), memory.kind(container)
    if entries is None or not kind:
        return None
    if kind == "dict":
        return {key: literal(key) for key in entries}
    live = settle(container)
    if live.op != "known" or id(live.value) in memory.state:
        return entries
    return entries if len(live.value) and all(map(_looks_like_term, live.value)) else None


def _looks_like_term(value: Any) -> bool:
    if isinstance(value, tuple | list | dict):
        return any(map(_looks_like_term, value.values() if isinstance(value, dict) else value))
    traits = ("weight", "compute", "reward", "calculate", "evaluate", "get_reward", "compute_reward")
    is_named = words.names_payment(type(value).__name__) or "term" in words.words(type(value).__name__)
    has_trait = any(trait in dir(value) for trait in traits)
    return isinstance(value, str) or callable(value) or is_named or has_trait


def _total(addends: list[Sym], spot: Spot | None) -> Sym:
    total = functools.reduce(lambda left, right: Sym("add", (left, right)), addends, literal(0))
    return Sym("same", (total,), spot, "sum")
