"""How an environment outside Gymnasium's API declares its spaces and orders what `step` returns."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator, Mapping
from functools import cache
from numbers import Integral
from typing import Any

from gymnasium import Space, spaces

_REWARD = re.compile(r"reward|^r$|^rew\b", re.I)
_DONE = re.compile(r"done|termina|over\b|finish|^True$|^False$", re.I)


def converted(space: Any) -> Space[Any] | None:
    """A space of the old `gym`, or a lookalike, as Gymnasium's. None for anything else."""
    if isinstance(space, Space):
        return space
    kinds = {kind.__name__ for kind in type(space).__mro__}
    if "Discrete" in kinds or (
        "MultiBinary" not in kinds and isinstance(getattr(space, "n", None), Integral)
    ):
        return spaces.Discrete(int(space.n), start=int(getattr(space, "start", 0)))
    if "Box" in kinds and hasattr(space, "low"):
        return spaces.Box(space.low, space.high, dtype=space.low.dtype)
    if "MultiDiscrete" in kinds:
        return spaces.MultiDiscrete(space.nvec)
    if "MultiBinary" in kinds:
        return spaces.MultiBinary(space.n)
    parts = getattr(space, "spaces", space)
    if isinstance(parts, Mapping | list | tuple) and parts:
        inner: Any = [converted(part) for part in (parts.values() if isinstance(parts, Mapping) else parts)]
        if None not in inner:
            return (
                spaces.Dict(list(zip(parts, inner, strict=True)))
                if isinstance(parts, Mapping)
                else spaces.Tuple(inner)
            )
    return None


@cache
def step_source(kind: Any) -> ast.FunctionDef | None:
    try:
        node = ast.parse(textwrap.dedent(inspect.getsource(kind.step))).body[0]
    except (OSError, TypeError, SyntaxError):
        return None
    return node if isinstance(node, ast.FunctionDef) else None


def returned(kind: type) -> list[str]:
    """The source of each value that `step` returns. Empty where that cannot be seen."""
    nodes = list(step_nodes(kind))[1:]
    nested = {inner for node in nodes if isinstance(node, ast.FunctionDef) for inner in ast.walk(node)}
    results = (node.value for node in nodes if isinstance(node, ast.Return) and node not in nested)
    for result in results:
        if isinstance(result, ast.Tuple | ast.List) and ast.Starred not in map(type, result.elts):
            return [ast.unparse(each) for each in result.elts]
    return []


def result_order(kind: type) -> tuple[int, ...] | None:
    """Where observation, reward and done stand, if their names show that it is not in that order."""
    names = returned(kind)[:3]
    paid, done = (
        [at for at, name in enumerate(names) if pattern.search(name)] for pattern in (_REWARD, _DONE)
    )
    if len(names) < 3 or len(paid) != 1 or len(done) != 1 or paid == done or paid + done == [1, 2]:
        return None
    return 3 - paid[0] - done[0], paid[0], done[0]


def wants_numpy(kind: type) -> bool:
    """Whether `step` uses an attribute of its action, such as `item`, which a Python int lacks."""
    return any(isinstance(node, ast.Attribute) and is_action(node.value, kind) for node in step_nodes(kind))


def step_nodes(kind: type) -> Iterator[ast.AST]:
    return ast.walk(step) if (step := step_source(kind)) else iter(())


def is_action(node: ast.AST, kind: type) -> bool:
    step = step_source(kind)
    return bool(step and [getattr(node, "id", None)] == [each.arg for each in step.args.args[1:2]])
