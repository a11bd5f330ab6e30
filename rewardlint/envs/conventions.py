"""What an environment leaves undeclared, read from its attributes and the source of its `step`."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator, Mapping, Sized
from dataclasses import dataclass
from functools import cache
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium import Space, spaces

_COUNT = re.compile(
    r"_?((n|nb|num|number|no)_?(of_)?(actions?|arms)|actions?_?(space_)?(n|num|count|size|len)|nA|action_?space)",
    re.I,
)
_LIST = re.compile(
    r"_?((all|possible|available|discrete)_)?actions?(_?(space|list|set|map|dict|table))?", re.I
)
_WIDTH = re.compile(r"(action|act|a)_?(dims?|dimension|size|shape)|(n|num|dim)_?actions?", re.I)
_BOUND = re.compile(r"(action|act|a)_?(bounds?|range|limits?|max|high)|max_?action", re.I)
_LOWER = re.compile(r"(action|act|a)_?(min|low)|min_?action", re.I)
_REWARD = re.compile(r"reward|^r$|^rew\b", re.I)
_DONE = re.compile(r"done|termina|over\b|finish|^True$|^False$", re.I)


@dataclass(frozen=True)
class GuessedActions:
    space: Space[Any]
    # Where it was read from, in words.
    source: str
    # What `step` takes for each index, unless it takes the index itself.
    choices: tuple[Any, ...] | None = None


def converted(space: Any) -> Space[Any] | None:
    """A space of Gymnasium or of the old `gym` as Gymnasium's. None for anything else."""
    if isinstance(space, Space):
        return space
    kinds = {kind.__name__ for kind in type(space).__mro__}
    if "Discrete" in kinds:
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
    nodes = list(_nodes(kind))[1:]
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
    return any(isinstance(node, ast.Attribute) and _is_action(node.value, kind) for node in _nodes(kind))


def guess_actions(env: Any, example: Any = None) -> GuessedActions | None:
    """`example` is an action that the user's script passed."""
    facts = _facts(env)
    compared = list(_compared(type(env)))
    indexed = [table for table in _tables(env) if len(table[1])]
    numbered = bool(indexed) or any(isinstance(value, int) for value in compared)
    width = _first(facts, _WIDTH, lambda value: isinstance(value, Integral))
    bound = _first(facts, _BOUND, lambda value: np.asarray(value).dtype.kind in "fi")
    is_real = (
        isinstance(example, float | list | np.floating | np.ndarray) and np.asarray(example).dtype.kind == "f"
    )
    if not compared and not indexed and bound and (width or is_real):
        shape = np.shape(example) if is_real else (int(width[1]),)  # type: ignore[index]
        return _continuous(shape, bound, _first(facts, _LOWER, np.isscalar))
    if is_real:
        return None
    if listed := _first(facts, _LIST, _is_collection):
        name, values = listed[0], tuple(listed[1])
        by_index = (numbered or isinstance(example, Integral)) and not all(
            isinstance(v, Integral) for v in values
        )
        by_index = by_index and not any(
            isinstance(table, Mapping) and values[0] in table for _, table in indexed
        )
        return GuessedActions(spaces.Discrete(len(values)), f"`{name}`", None if by_index else values)
    count = _first(facts, _COUNT, lambda value: isinstance(value, Integral))
    count = count or (width if numbered or isinstance(example, Integral) else None)
    if count:
        return GuessedActions(spaces.Discrete(int(count[1])), f"`{count[0]}`")
    if indexed:
        name, table = indexed[0]
        keys = tuple(table) if isinstance(table, Mapping) else None
        return GuessedActions(spaces.Discrete(len(table)), f"`{name}`", keys)
    return _from_comparisons(compared, type(env))


def _facts(env: Any) -> dict[str, Any]:
    """Its attributes, then the constants of its module."""
    names = [
        name
        for name in dir(env)
        if any(each.fullmatch(name) for each in (_COUNT, _LIST, _WIDTH, _BOUND, _LOWER))
    ]
    own = {name: getattr(env, name, None) for name in names}
    constants = {name: value for name, value in _globals(env).items() if name.isupper() and name not in own}
    return own | constants


def _globals(env: Any) -> dict[str, Any]:
    return getattr(type(env).step, "__globals__", {})


def _first(facts: dict[str, Any], pattern: re.Pattern[str], fits: Any) -> tuple[str, Any] | None:
    return next(
        ((name, value) for name, value in facts.items() if pattern.fullmatch(name) and fits(value)), None
    )


def _is_collection(value: Any) -> bool:
    is_array = isinstance(value, np.ndarray) and value.ndim > 0
    return (is_array or isinstance(value, list | tuple | range | dict)) and len(value) > 1


def _continuous(shape: Any, bound: tuple[str, Any], lower: tuple[str, Any] | None) -> GuessedActions:
    name, limits = bound[0], np.asarray(bound[1], float)
    is_pair = limits.shape == (2,) and limits[0] < limits[1] and not re.search("max|high", name, re.I)
    low, high = limits if is_pair else (lower[1] if lower else -limits, limits)
    box = spaces.Box(np.full(shape, low, np.float32), np.full(shape, high, np.float32))
    return GuessedActions(box, f"`{name}`")


def _nodes(kind: type) -> Iterator[ast.AST]:
    return ast.walk(step) if (step := step_source(kind)) else iter(())


def _is_action(node: ast.AST, kind: type) -> bool:
    step = step_source(kind)
    return bool(step and [getattr(node, "id", None)] == [each.arg for each in step.args.args[1:2]])


def _compared(kind: type) -> Iterator[Any]:
    """The constants that `step` compares its action with."""
    for node in _nodes(kind):
        if (
            isinstance(node, ast.Compare)
            and _is_action(node.left, kind)
            and isinstance(node.ops[0], ast.Eq | ast.In)
        ):
            for part in getattr(node.comparators[0], "elts", node.comparators[:1]):
                yield from _constant(part, kind)
        elif isinstance(node, ast.Match) and _is_action(node.subject, kind):
            for part in (each for case in node.cases for each in ast.walk(case.pattern)):
                yield from _constant(part.value, kind) if isinstance(part, ast.MatchValue) else ()


def _constant(node: ast.expr, kind: Any) -> Iterator[Any]:
    named = getattr(kind.step, "__globals__", {}).get(getattr(node, "id", ""))
    named = getattr(kind, node.attr, None) if isinstance(node, ast.Attribute) else named
    try:
        yield named if isinstance(named, int | str) else ast.literal_eval(node)
    except ValueError:
        return


def _tables(env: Any) -> Iterator[tuple[str, Any]]:
    """The lists and dicts that `step` looks its action up in."""
    for node in _nodes(type(env)):
        if isinstance(node, ast.Subscript) and _is_action(node.slice, type(env)):
            name = ast.unparse(node.value)
            table = getattr(env, name[5:], None) if name.startswith("self.") else _globals(env).get(name)
            if isinstance(table, Sized):
                yield name, table


def _from_comparisons(compared: list[Any], kind: type) -> GuessedActions | None:
    values = sorted(set(compared), key=lambda value: (isinstance(value, str), value))
    if values and all(isinstance(value, int) for value in values):
        has_else = any(
            isinstance(node, ast.If)
            and isinstance(node.test, ast.Compare)
            and _is_action(node.test.left, kind)
            and node.orelse
            and not isinstance(node.orelse[0], ast.If | ast.Raise)
            for node in _nodes(kind)
        )
        # A number below the highest that no branch names is "do nothing", or what `else` stands for.
        every = list(range(min(values[0], 0), values[-1] + 1))
        values = every + [values[-1] + 1] * (has_else and every == values)
    if len(values) < 2:
        return None
    return GuessedActions(spaces.Discrete(len(values)), "the comparisons in `step`", tuple(values))
