"""Expressions over a step, such as `env.laps >= 1`, as --success and --metric take them."""

import ast
import difflib
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any

import numpy as np

from rewardlint.envs.layers import Env, layers
from rewardlint.envs.tensors import without_tensors
from rewardlint.envs.tracebacks import one_line
from rewardlint.evidence.errors import RewardlintError

STEP_PARTS = ("obs", "reward", "terminated", "truncated", "info")
# From the five parts of a step to a value, or None where the step does not say.
Reader = Callable[[Any, float, bool, bool, Mapping[str, Any]], Any]


def _on_arrays(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda values, *more: function(without_tensors(values), *more)


FUNCTIONS: dict[str, Any] = {
    "abs": abs, "len": len, "min": min, "max": max, "sum": _on_arrays(np.sum),
    "all": _on_arrays(np.all), "any": _on_arrays(np.any), "norm": _on_arrays(np.linalg.norm),
}  # fmt: skip
_ALLOWED = (
    ast.Expression, ast.Compare, ast.BoolOp, ast.UnaryOp, ast.BinOp, ast.Call, ast.Attribute, ast.Subscript,
    ast.Slice, ast.Name, ast.Constant, ast.Tuple, ast.List, ast.Load,
    ast.cmpop, ast.boolop, ast.unaryop, ast.operator,
)  # fmt: skip
EXAMPLE = 'Write an `info` key, `env.NAME`, or a comparison such as "env.laps >= 1".'


class _Unreported(Exception):
    """This step lacks a value that the expression needs."""


def is_expression(text: str) -> bool:
    """As opposed to a key of `info`, which may hold dots, slashes and spaces, or to module:function."""
    tree = _parsed(text)
    if tree is None:
        return any(sign in text for sign in "<>=") and ":" not in text
    return any(
        isinstance(node, ast.Compare | ast.BoolOp | ast.Not | ast.Call)
        or (
            isinstance(node, ast.Attribute | ast.Subscript)
            and ast.unparse(node.value) in ("env", *STEP_PARTS)
        )
        for node in ast.walk(tree)
    )


def entry(info: Mapping[str, Any], key: str) -> Any:
    """A value of `info`, a nested one by its dotted name, or None."""
    if key in info or "." not in key:
        return info.get(key)
    parts = key.split(".")
    for at in range(1, len(parts)):
        if isinstance(inner := info.get(".".join(parts[:at])), Mapping):
            return entry(inner, ".".join(parts[at:]))
    return None


def expression_reader(text: str, env: Env) -> Reader:
    tree = _parsed(text)
    if tree is None or not all(isinstance(node, _ALLOWED) for node in ast.walk(tree)):
        raise RewardlintError(f"{text!r} cannot be read. {EXAMPLE}")
    body = _Lookups().visit(tree).body
    head = ast.parse(f"lambda {', '.join(STEP_PARTS)}: 0", mode="eval")
    head.body.body = body  # type: ignore[attr-defined]
    names = {"__builtins__": {}, "_attribute": _attribute_reader(env), "_entry": _needed, **FUNCTIONS}
    function = eval(compile(ast.fix_missing_locations(head), "<expression>", "eval"), names)

    def read(obs: Any, reward: float, terminated: bool, truncated: bool, info: Mapping[str, Any]) -> Any:
        try:
            value = function(obs, reward, terminated, truncated, info)
            value = without_tensors(value() if callable(value) else value)
        except _Unreported:
            return None
        except RewardlintError:
            raise
        except Exception as error:
            raise RewardlintError(f"{text!r} failed: {one_line(error)}") from None
        if np.size(value) != 1:
            raise RewardlintError(
                f"{text!r} gives {np.size(value)} values. Pick one, or use all(), any(), sum() or norm()."
            )
        return value

    return read


def info_keys(text: str) -> list[str]:
    """The entries of `info` that a key or an expression reads."""
    tree = _parsed(text) if is_expression(text) else None
    if tree is None:
        return [text]
    lookups = _Lookups()
    lookups.visit(tree)
    return lookups.keys


def _parsed(text: str) -> ast.Expression | None:
    try:
        return ast.parse(text.strip(), mode="eval")
    except (SyntaxError, ValueError):
        return None


class _Lookups(ast.NodeTransformer):
    """Turns `env.NAME` and the entries of `info` into calls that know when a value is absent."""

    def __init__(self) -> None:
        self.keys: list[str] = []

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return node if node.id in STEP_PARTS else self._entry(node.id)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if not isinstance(node.func, ast.Name):
            return self.generic_visit(node)
        if node.func.id not in FUNCTIONS:
            raise RewardlintError(
                f"There is no function {node.func.id!r}. Choose from {', '.join(FUNCTIONS)}."
            )
        return ast.Call(node.func, [self.visit(each) for each in node.args], [])

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        if ast.unparse(node.value) == "info" and isinstance(node.slice, ast.Constant):
            return self._entry(str(node.slice.value))
        return self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if node.attr.startswith("__"):
            raise RewardlintError(f"{node.attr} cannot be read. {EXAMPLE}")
        path = ast.unparse(node).split(".")
        if path[:-1] in (["env"], ["env", "unwrapped"]):
            return ast.Call(ast.Name("_attribute", ast.Load()), [ast.Constant(node.attr)], [])
        if path[0] not in ("env", "obs") and path != ["info", "get"] and all(map(str.isidentifier, path)):
            return self._entry(".".join(path[1:] if path[0] == "info" else path))
        return self.generic_visit(node)

    def _entry(self, key: str) -> ast.AST:
        self.keys.append(key)
        arguments: list[ast.expr] = [ast.Name("info", ast.Load()), ast.Constant(key)]
        return ast.Call(ast.Name("_entry", ast.Load()), arguments, [])


def _needed(info: Mapping[str, Any], key: str) -> Any:
    if (value := entry(info, key)) is None:
        raise _Unreported
    return value


def _attribute_reader(env: Env) -> Callable[[str], Any]:
    chain = layers(env)[::-1]

    def read(name: str) -> Any:
        for layer in chain:
            if (value := getattr(layer, name, None)) is not None:
                return value
        known = _attribute_names(chain)
        if name in known:  # It is None, or is set only later in an episode.
            raise _Unreported
        near = difflib.get_close_matches(name, known, 1) or [n for n in vars(chain[0]) if n[0] != "_"][:12]
        raise RewardlintError(
            f"{type(chain[0]).__name__} has no attribute {name!r}. Did you mean {' or '.join(near)}?"
        )

    return read


def _attribute_names(chain: list[Any]) -> set[str]:
    members = [member for layer in chain for kind in type(layer).__mro__ for member in vars(kind).values()]
    mentioned = {
        name for each in members if isinstance(each, FunctionType) for name in each.__code__.co_names
    }
    return mentioned.union(*map(vars, chain))
