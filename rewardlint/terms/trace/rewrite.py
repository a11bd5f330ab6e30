"""Compile copies of functions that note values on a tape as they compute them.

A copy computes exactly what its original does: every value is handed back untouched.
"""

import ast
import copy
import types
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rewardlint.terms.flow.source import Definition, compile_function

HOOKS = ("_rewardlint_note", "_rewardlint_copy", "_rewardlint_call", "_rewardlint_get", "_rewardlint_each")
NOTE, COPY, CALL, GET, EACH = HOOKS


@dataclass
class Sites:
    """The number that the tape has for each place where something is noted."""

    values: dict[ast.AST, int] = field(default_factory=dict)
    # Those whose values are used. At the others it only matters that they ran.
    measured: set[ast.AST] = field(default_factory=set)
    calls: dict[ast.AST, int] = field(default_factory=dict)
    # By the expression that is looped over; with what tells one turn from another.
    loops: dict[ast.AST, tuple[int, str]] = field(default_factory=dict)


def rewrite(definition: Definition, code: types.CodeType, sites: Sites) -> types.CodeType:
    node = _Rewriter(definition, sites).copy(definition.node)
    ast.fix_missing_locations(node)
    return compile_function(definition, node, (*code.co_freevars, *HOOKS), code.co_flags)


def with_code(
    function: types.FunctionType, code: types.CodeType, hooks: Mapping[str, Any]
) -> types.FunctionType:
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    closure = tuple(
        cells[name] if name in cells else types.CellType(hooks[name]) for name in code.co_freevars
    )
    twin = types.FunctionType(code, function.__globals__, function.__name__, function.__defaults__, closure)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


class _Rewriter:
    def __init__(self, definition: Definition, sites: Sites) -> None:
        self._definition, self._sites = definition, sites
        # Fresh results that are used up at once. Any other array may yet be written in place.
        self._passing = {
            child
            for node in ast.walk(definition.node)
            if isinstance(node, ast.BinOp | ast.UnaryOp | ast.AugAssign)
            for child in ast.iter_child_nodes(node)
            if isinstance(child, ast.BinOp | ast.Compare)
        }

    def copy(self, node: Any) -> Any:
        if isinstance(node, list):
            return [new for old in node for new in self._copies(old)]
        if not isinstance(node, ast.AST):
            return node
        twin = self._plain(node)
        is_target = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
        return self._noted(node, twin) if isinstance(node, ast.expr) and not is_target else twin

    def _plain(self, node: ast.AST) -> Any:
        twin = copy.copy(node)
        for name, value in ast.iter_fields(node):
            setattr(twin, name, self.copy(value))
        return twin

    def _copies(self, node: Any) -> list[Any]:
        copies = [self.copy(node)]
        if isinstance(node, ast.AugAssign):
            # Neither the old value of `x += y` nor the new one is an expression, so each is read apart.
            for site, position in ((node.target, 0), (node, 2)):
                if site in self._sites.values:
                    value = self._plain(node.target)
                    value.ctx = ast.Load()
                    value = self._noted(site, value) if site is node.target else self._note(site, value)
                    copies.insert(position, ast.copy_location(ast.Expr(value), node))
        return copies

    def _noted(self, node: ast.AST, twin: Any) -> Any:
        sites = self._sites
        if node in sites.calls and isinstance(twin, ast.Call):
            twin = _hook(CALL, node, sites.calls[node], twin.func, *twin.args, keywords=twin.keywords)
        elif node in sites.calls:
            twin = _hook(
                GET, node, sites.calls[node], twin.value, ast.Constant(self._definition.mangle(twin.attr))
            )
        if node in sites.values:
            twin = self._note(node, twin)
        if node in sites.loops:
            number, by = sites.loops[node]
            twin = _hook(EACH, node, number, twin, ast.Constant(by))
        return twin

    def _note(self, node: ast.AST, value: ast.expr) -> ast.expr:
        may_change = node in self._sites.measured and node not in self._passing
        return _hook(COPY if may_change else NOTE, node, self._sites.values[node], value)


def _hook(name: str, at: ast.AST, number: int, *args: ast.expr, keywords: Any = ()) -> ast.expr:
    return ast.copy_location(
        ast.Call(ast.Name(name, ast.Load()), [ast.Constant(number), *args], list(keywords)), at
    )
