"""Follow expressions."""

import ast
import builtins
import contextlib
import dataclasses
import enum
import inspect
import operator
import types
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from rewardlint.terms.flow.graph import (
    UNKNOWN,
    Change,
    Frame,
    Op,
    Spot,
    Sym,
    assigned,
    either,
    fixed,
    literal,
    settle,
    unknown,
)
from rewardlint.terms.flow.library import Library, key_of
from rewardlint.terms.flow.memory import Attributes, Memory, box, project
from rewardlint.terms.flow.source import uncompiled
from rewardlint.terms.flow.tensors import is_every_row

ARITHMETIC: dict[type, Op] = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div"}
_COMPARISONS: dict[type, Any] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def truth(sym: Sym) -> bool | None:
    """The outcome of a condition that only reads settings."""
    value = fixed(sym)
    return bool(value) if _is_plain(value) else None


def _is_plain(value: Any) -> bool:
    return value is None or isinstance(value, int | float | str | enum.Enum | types.FunctionType)


class Expressions(ABC):
    here: Spot

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.library = Library(memory)
        self.work = 0

    @abstractmethod
    def call(self, node: ast.Call) -> Sym: ...

    @abstractmethod
    def invoke(self, callee: Sym, args: list[Sym], named: dict[str, Sym], spot: Spot) -> Sym: ...

    @abstractmethod
    def comprehend(self, node: ast.ListComp | ast.GeneratorExp | ast.DictComp) -> Sym: ...

    @contextlib.contextmanager
    def within(self, **changes: Any) -> Iterator[None]:
        outer, self.here = self.here, dataclasses.replace(self.here, **changes)
        yield
        self.here = outer

    def evaluate(self, node: ast.expr) -> Sym:
        self.work += 1
        spot = self.here.at(node)
        match node:
            case ast.Constant(value):
                return literal(value, spot)
            case ast.Name(name):
                held = self.variable(name)
                return Sym("read", (held,), spot, name, via=held.via if held.op == "set" else "local")
            case ast.Attribute(owner, name):
                return self.attribute(self.evaluate(owner), spot.frame.definition.mangle(name), spot)
            case ast.Subscript(container, index) if self.memory.has_rows and is_every_row(index):
                return self.evaluate(container)
            case ast.Subscript(container, index):
                return self._subscript(self.evaluate(container), self.evaluate(index), spot)
            case ast.BinOp(left, op, right):
                return self.combine(op, self.evaluate(left), self.evaluate(right), spot)
            case ast.UnaryOp(ast.USub(), ast.Constant(int(value) | float(value))):
                return literal(-value, spot)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as op, operand):
                return Sym("neg" if isinstance(op, ast.USub) else "same", (self.evaluate(operand),), spot)
            case ast.UnaryOp(ast.Invert(), operand):
                return Sym("test", (self.evaluate(operand),), spot)
            case ast.UnaryOp(ast.Not()) | ast.Compare() | ast.BoolOp():
                return self._condition(node, spot)
            case ast.IfExp():
                return self._choose(node, spot)
            case ast.Call():
                return self.call(node)
            case ast.Lambda():
                return self.closure(node)
            case ast.NamedExpr(ast.Name(name), inner):
                result = self.evaluate(inner)
                self.memory.put(spot.frame, name, assigned(result, spot))
                return Sym("read", (result,), spot, name)
            case ast.Tuple(elements) | ast.List(elements):
                values = self.spread(elements)
                return unknown(spot=spot) if values is None else box("list", dict(enumerate(values)), spot)
            case ast.Dict():
                return self._dictionary(node, spot)
            case ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
                return self.comprehend(node)
            case ast.JoinedStr(pieces):
                texts = [fixed(self.evaluate(getattr(p, "value", p) if _is_field(p) else p)) for p in pieces]
                is_known = all(isinstance(text, str | int) for text in texts)
                return literal("".join(map(str, texts)), spot) if is_known else unknown(spot=spot)
            case ast.Slice():
                return Sym("other")
        return unknown(spot=spot)

    def combine(self, op: ast.operator, left: Sym, right: Sym, spot: Spot) -> Sym:
        if type(op) in ARITHMETIC:
            return self.library.arithmetic(ARITHMETIC[type(op)], left, right, spot)
        if isinstance(op, ast.MatMult) and (product := self.library.dot(left, right, spot)):
            return product
        is_logical = isinstance(op, ast.BitAnd | ast.BitOr)
        return Sym("test" if is_logical else "other", (left, right), spot, type(op).__name__.lower())

    def closure(self, node: ast.Lambda | ast.FunctionDef) -> Sym:
        self.here.frame.has_closures = True
        return Sym("function", name=getattr(node, "name", ""), value=(node, self.here.frame))

    def spread(self, nodes: list[ast.expr]) -> list[Sym] | None:
        values = []
        for node in nodes:
            if not isinstance(node, ast.Starred):
                values.append(self.evaluate(node))
            elif (entries := self.memory.entries(self.evaluate(node.value))) is not None:
                values.extend(entries.values())
            else:
                return None
        return values

    def variable(self, name: str) -> Sym:
        frame: Frame | None = self.here.frame
        while frame is not None:
            if held := self.memory.held(frame).get(name):
                return held
            frame = frame.enclosing
        function = self.here.frame.function
        value = function.__globals__.get(name, vars(builtins).get(name, UNKNOWN))
        if name in function.__code__.co_freevars and function.__closure__:
            with contextlib.suppress(ValueError):
                value = function.__closure__[function.__code__.co_freevars.index(name)].cell_contents
        if value is UNKNOWN or name in function.__code__.co_varnames:
            return unknown()
        return Sym("known", name=name, value=value, change=self.memory.changes.of(name), holder=function)

    def attribute(self, owner: Sym, name: str, spot: Spot) -> Sym:
        found = project(owner, lambda outcome: self._member(outcome, name, spot))
        if found.via in ("call", "object") and found.spot is spot:
            return found
        return Sym("read", (found,), spot, name, via="attribute")

    def _member(self, owner: Sym, name: str, spot: Spot) -> Sym:
        if owner.op == "box" and owner.name == "record":
            if name in self.memory.held(owner):
                return self.memory.item(owner, name)
            if name == "__dict__":
                return box("dict", self.memory.held(owner), spot)
            return self.bind(inspect.getattr_static(owner.key, name, UNKNOWN), owner, name, spot)
        value = owner.value
        if owner.op != "known" or value is UNKNOWN:
            return Sym("other", (owner,), name=name)
        if stored := self.memory.held(Attributes(id(value))).get(name):
            return stored
        if isinstance(value, gym.Env) and name == "unwrapped":
            return literal(value.unwrapped)
        member = inspect.getattr_static(value, name, UNKNOWN)
        change = max(owner.change, self.memory.changes.of(name, value))
        if isinstance(value, types.ModuleType):
            return Sym("known", name=name, value=member, holder=value)
        is_field = isinstance(value, tuple) and name in getattr(value, "_fields", ())
        if is_field or isinstance(member, types.MemberDescriptorType):
            member = getattr(value, name, UNKNOWN)
        elif member is UNKNOWN:
            member = value.get(name, UNKNOWN) if isinstance(value, dict) else UNKNOWN
            change = max(change, Change.BETWEEN_EPISODES)
        elif (hasattr(type(member), "__get__") and name not in getattr(value, "__dict__", ())) or isinstance(
            member, staticmethod | classmethod
        ):
            return self.bind(member, owner, name, spot)
        if (isinstance(member, np.ndarray) and member.base is not None) or type(member).__name__ == "Tensor":
            # Perhaps a view of a simulator's memory.
            change = Change.EVERY_STEP
        return Sym("known", name=name, value=member, change=change, holder=value)

    def bind(self, member: Any, owner: Sym, name: str, spot: Spot) -> Sym:
        """What a class's member is when it is read from `owner`."""
        is_class = isinstance(owner.value, type)
        member = uncompiled(member)
        if isinstance(member, staticmethod) or (is_class and inspect.isfunction(member)):
            return literal(getattr(member, "__func__", member))
        if isinstance(member, classmethod):
            kind = owner.key if owner.op == "box" else owner.value if is_class else type(owner.value)
            return Sym("method", (literal(member.__func__), literal(kind)), name=name)
        if inspect.isfunction(member):
            return Sym("method", (literal(member), owner), name=name)
        if isinstance(member, property) and isinstance(spot.node, ast.Attribute):
            return self.invoke(Sym("method", (literal(member.fget), owner), name=name), [], {}, spot)
        return unknown(owner, name=name)

    def _subscript(self, container: Sym, index: Sym, spot: Spot) -> Sym:
        key = key_of(index)
        if key is UNKNOWN:
            return Sym("other", (self.snapshot(container), index), spot, "index")
        if self.memory.kind(container) == "record" and isinstance(key, int):
            key = dict(enumerate(self.memory.keys(container) or ())).get(key, key)
        return dataclasses.replace(self.memory.item(container, key), spot=spot)

    def snapshot(self, value: Sym) -> Sym:
        """A value as an argument of something that is not followed, with what has been put in it."""
        core = settle(value)
        owner = core if core.op == "box" else id(core.value)
        if owner not in self.memory.state:
            return value
        return Sym("other", tuple(self.memory.held(owner).values()), value.spot)

    def _condition(self, node: ast.expr, spot: Spot) -> Sym:
        operands = [
            self.evaluate(child) for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)
        ]
        truths = [truth(operand) for operand in operands]
        match node:
            case ast.UnaryOp() if truths[0] is not None:
                return literal(not truths[0], spot)
            case ast.BoolOp(op):
                decisive = isinstance(op, ast.Or)
                left = [o for o, t in zip(operands[:-1], truths, strict=False) if t is None or t is decisive]
                left.append(operands[-1])
                if len(left) == 1 or truth(left[0]) is decisive:
                    return Sym("read", (left[0],), spot)
                if not decisive and any(truth(operand) is False for operand in left):
                    return literal(False, spot)
            case ast.Compare(ops=[op]) if None not in truths and type(op) in _COMPARISONS:
                with contextlib.suppress(TypeError):
                    return literal(_COMPARISONS[type(op)](*map(fixed, operands)), spot)
            case ast.Compare(ops=[ast.In() | ast.NotIn() as op]) if isinstance(fixed(operands[0]), str):
                keys = self.memory.keys(operands[1]) if self.memory.kind(operands[1]) == "dict" else None
                if keys is not None and fixed(operands[1]) is not UNKNOWN:
                    return literal((fixed(operands[0]) in keys) is isinstance(op, ast.In), spot)
        return Sym("test", tuple(operands), spot)

    def _choose(self, node: ast.IfExp, spot: Spot) -> Sym:
        condition = self.evaluate(node.test)
        outcome = truth(condition)
        if outcome is not None:
            return Sym("read", (self.evaluate(node.body if outcome else node.orelse),), spot)
        with self.within(guard=node.test, branch=(condition, True)):
            taken = assigned(self.evaluate(node.body), self.here.at(node.body))
        with self.within(branch=(condition, False)):
            other = assigned(self.evaluate(node.orelse), self.here.at(node.orelse))
        return Sym("read", (either([taken, other]),), spot)

    def _dictionary(self, node: ast.Dict, spot: Spot) -> Sym:
        result = box("dict", {}, spot)
        for key, value_node in zip(node.keys, node.values, strict=True):
            value = self.evaluate(value_node)
            if key is None:
                self.library.method(result, "update", [value], {}, spot)
            else:
                self.memory.store(result, key_of(self.evaluate(key)), assigned(value, spot.at(value_node)))
        result.value = self.memory.state.pop(result, {})
        result.args = tuple(result.value.values())
        return result


def _is_field(piece: ast.expr) -> bool:
    return isinstance(piece, ast.FormattedValue) and piece.conversion < 0 and piece.format_spec is None
