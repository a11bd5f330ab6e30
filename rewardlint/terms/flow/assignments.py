"""Follow what is stored in variables, attributes, containers and buffers."""

import ast
import dataclasses

from rewardlint.terms.flow import tensors
from rewardlint.terms.flow.calls import Calls
from rewardlint.terms.flow.expressions import ARITHMETIC
from rewardlint.terms.flow.graph import Frame, Spot, Sym, Via, assigned, outcomes, settle, unknown
from rewardlint.terms.flow.library import key_of
from rewardlint.terms.flow.memory import Attributes, Memory


class Assignments(Calls):
    def __init__(self, memory: Memory) -> None:
        super().__init__(memory)
        # Every value assigned to an attribute, by the attribute's name.
        self.remembered: dict[str, list[Sym]] = {}

    def assign_all(self, targets: list[ast.expr], source: ast.expr) -> None:
        match targets, source:
            case [ast.Subscript() as rows], ast.BinOp(left, op, right) if _is_same(left, rows):
                if self._change_rows(rows, op, right):
                    return
        value = self.evaluate(source)
        for target in targets:
            _continue_sum(value, target, source)
            self.assign(target, value, self.here.at(source))

    def augment(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Subscript) and self._change_rows(node.target, node.op, node.value):
            return
        before, spot = self._so_far(node.target), self.here.at(node)
        self.assign(node.target, self.combine(node.op, before, self.evaluate(node.value), spot), spot)

    def perform(self, node: ast.expr) -> None:
        """An expression that is a statement, such as `buffer.add_(x)`."""
        value = self.evaluate(node)
        match node:
            case ast.Call(ast.Attribute(buffer, name)) if name.endswith("_") or name == "fill":
                if self._is_buffer(buffer):
                    self.assign(buffer, value, self.here.at(node))

    def assign(self, target: ast.expr, value: Sym, spot: Spot, via: Via = "local") -> None:
        memory, held = self.memory, assigned(value, spot, via)
        match target:
            case ast.Name(name):
                frame = self.here.frame
                if frame.enclosing and name not in memory.held(frame) and _is_nonlocal(name, frame):
                    frame = frame.enclosing
                memory.put(frame, name, held)
            case ast.Attribute(owner, name):
                name = spot.frame.definition.mangle(name)
                self.remembered.setdefault(name, []).append(value)
                for outcome in outcomes(self.evaluate(owner)):
                    if outcome.op in ("known", "box"):
                        memory.put(
                            outcome if outcome.op == "box" else Attributes(id(outcome.value)), name, held
                        )
            case ast.Subscript(container, index) if self._is_buffer(container):
                self.assign(container, self._written(container, index, value, spot), spot)
            case ast.Subscript(container, index):
                memory.store(self.evaluate(container), key_of(self.evaluate(index)), held)
            case ast.Tuple(elements) | ast.List(elements):
                keys = memory.keys(value) if memory.kind(value) in ("record", "values") else None
                is_after_star = False
                for position, element in enumerate(elements):
                    if isinstance(element, ast.Starred):
                        is_after_star = True
                        self.assign(element.value, unknown(value), spot, via)
                        continue
                    key = position - len(elements) if is_after_star else position
                    self.assign(element, memory.item(value, keys[key] if keys else key), spot, via)

    def _so_far(self, target: ast.expr) -> Sym:
        before = self.evaluate(target)
        if before.op == "read" and (self.memory.kind(before) == "" or self._is_buffer(target)):
            before.op = "same"
        return before

    def _is_buffer(self, node: ast.expr) -> bool:
        """Whether it names an array with a row for each instance."""
        is_entry = isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant)
        if not self.memory.has_rows or not (is_entry or isinstance(node, ast.Name | ast.Attribute)):
            return False
        value = self.evaluate(node)
        return self.memory.kind(value) in ("", "array") and settle(value).op != "box"

    def _written(self, buffer: ast.expr, index: ast.expr, value: Sym, spot: Spot) -> Sym:
        """What `buffer[index] = value` leaves in the buffer."""
        if tensors.is_every_row(index):
            return value
        if isinstance(index, ast.Tuple | ast.Slice):
            return unknown(value)
        rows = tensors.where(self.evaluate(index), value, self._so_far(buffer), spot, is_index=True)
        # No expression gives the whole buffer here, so it is worked out from its parts.
        return dataclasses.replace(rows, spot=None)

    def _change_rows(self, target: ast.Subscript, op: ast.operator, operand: ast.expr) -> bool:
        """Follow `buffer[rows] += operand`, if that is what this is."""
        buffer, index = target.value, target.slice
        is_some = not tensors.is_every_row(index) and not isinstance(index, ast.Tuple | ast.Slice)
        if not (is_some and type(op) in ARITHMETIC and self._is_buffer(buffer)):
            return False
        changed = tensors.changed_rows(
            ARITHMETIC[type(op)], self._so_far(buffer), self.evaluate(index), self.evaluate(operand)
        )
        self.assign(buffer, changed, self.here.at(operand))
        return True


def _is_same(first: ast.expr, second: ast.expr) -> bool:
    return ast.unparse(first) == ast.unparse(second)


def _continue_sum(value: Sym, target: ast.expr, source: ast.expr) -> None:
    """In `x = x + y`, as in `x += y`, the first `x` is the sum so far and no quantity of its own."""
    while value.op in ("add", "sub") and isinstance(source, ast.BinOp):
        value, source = value.args[0], source.left
        if value.op == "read" and _is_same(source, target):
            value.op = "same"


def _is_nonlocal(name: str, frame: Frame) -> bool:
    return any(isinstance(n, ast.Nonlocal) and name in n.names for n in ast.walk(frame.definition.node))
