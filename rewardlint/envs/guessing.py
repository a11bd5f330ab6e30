"""The actions of an environment that declares no space, from its attributes and its `step`."""

import ast
import re
from collections.abc import Iterator, Mapping, Sized
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from rewardlint.envs.conventions import is_action, step_nodes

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


@dataclass(frozen=True)
class GuessedActions:
    space: Space[Any]
    # Where it was read from, in words.
    source: str
    # What `step` takes for each index, unless it takes the index itself.
    choices: tuple[Any, ...] | None = None


def guess_actions(env: Any, example: Any = None) -> GuessedActions | None:
    """`example` is an action that the user's script passed. It settles whether they are continuous."""
    facts = _facts(env)
    shown = np.asarray(example if isinstance(example, Real | list | tuple | np.ndarray) else None)
    if shown.dtype.kind in "iuf" and shown.ndim == 1 and sorted(shown) == [0] * (len(shown) - 1) + [1] != [1]:
        one_hot = tuple(np.eye(len(shown), dtype=int).tolist())
        return GuessedActions(spaces.Discrete(len(shown)), "the script's one-hot action", one_hot)
    if shown.dtype.kind == "f" and (shown.ndim or shown != np.rint(shown)):
        return _continuous(env, facts, shown.shape)
    is_whole = shown.dtype.kind in "iu" and not shown.ndim
    width = _first(facts, _WIDTH, _is_whole)
    if width and not is_whole and _computes_with_action(env, facts):
        return _continuous(env, facts, (int(width[1]),))
    return _discrete(env, facts, is_whole)


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and value > 0  # type: ignore[operator]


def _computes_with_action(env: Any, facts: dict[str, Any]) -> bool:
    """As opposed to choosing by it."""
    kind = type(env)
    if list(_compared(kind)) or any(_tables(env)):
        return False
    has_parts = any(
        isinstance(node, ast.Subscript) and is_action(node.value, kind) for node in step_nodes(kind)
    )
    is_counted = _first(facts, _COUNT, _is_whole) or _first(facts, _LIST, _is_collection)
    return has_parts or bool(_clipped(env) or (_first(facts, _BOUND, _is_number) and not is_counted))


def _is_number(value: Any) -> bool:
    return isinstance(value, Real | list | tuple | np.ndarray) and np.asarray(value).dtype.kind in "fi"


def _continuous(env: Any, facts: dict[str, Any], shape: tuple[int, ...]) -> GuessedActions:
    low: Any
    high: Any
    source, low, high = "its use in `step`", -np.inf, np.inf
    if clipped := _clipped(env):
        source, (low, high) = "the clip in `step`", clipped
    elif bound := _first(facts, _BOUND, _is_number):
        source, limits, lower = (
            f"`{bound[0]}`",
            np.asarray(bound[1], float),
            _first(facts, _LOWER, _is_number),
        )
        is_pair = limits.shape == (2,) and limits[0] < limits[1] and not re.search("max|high", source, re.I)
        low, high = limits if is_pair else (lower[1] if lower else -limits, limits)
    return GuessedActions(
        spaces.Box(np.full(shape, low, np.float32), np.full(shape, high, np.float32)), source
    )


def _clipped(env: Any) -> tuple[Any, ...] | None:
    """The numbers in `clip(action, low, high)`."""
    for node in step_nodes(type(env)):
        if isinstance(node, ast.Call) and len(node.args) == 3 and ast.unparse(node.func).endswith("clip"):
            limits = tuple(value for each in node.args[1:] for value in _constant(each, type(env)))
            if is_action(node.args[0], type(env)) and len(limits) == 2:
                return limits
    return None


def _discrete(env: Any, facts: dict[str, Any], is_whole: bool) -> GuessedActions | None:
    compared, tables = list(_compared(type(env))), list(_tables(env))
    is_index = is_whole or bool(tables) or any(isinstance(value, int) for value in compared)
    if listed := _first(facts, _LIST, _is_collection):
        name, values = listed[0], tuple(listed[1])
        are_keys = any(isinstance(table, Mapping) and list(table) == list(values) for _, table in tables)
        takes_values = are_keys or not is_index or all(isinstance(each, Integral) for each in values)
        # A list that `step` indexes holds what the actions do, and not the actions.
        takes_values &= are_keys or not any(table is listed[1] for _, table in tables)
        return GuessedActions(spaces.Discrete(len(values)), f"`{name}`", values if takes_values else None)
    if count := _first(facts, _COUNT, _is_whole) or (is_index and _first(facts, _WIDTH, _is_whole)):
        return GuessedActions(spaces.Discrete(int(count[1])), f"`{count[0]}`")
    for name, table in tables:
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


def _compared(kind: type) -> Iterator[Any]:
    """The constants that `step` compares its action with."""
    for node in step_nodes(kind):
        if (
            isinstance(node, ast.Compare)
            and is_action(node.left, kind)
            and isinstance(node.ops[0], ast.Eq | ast.In)
        ):
            for part in getattr(node.comparators[0], "elts", node.comparators[:1]):
                yield from _constant(part, kind)
        elif isinstance(node, ast.Match) and is_action(node.subject, kind):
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
    for node in step_nodes(type(env)):
        if isinstance(node, ast.Subscript) and is_action(node.slice, type(env)):
            name = ast.unparse(node.value)
            table = getattr(env, name[5:], None) if name.startswith("self.") else _globals(env).get(name)
            if isinstance(table, Sized) and len(table) > 1:
                yield name, table


def _from_comparisons(compared: list[Any], kind: type) -> GuessedActions | None:
    values = sorted(set(compared), key=lambda value: (isinstance(value, str), value))
    if values and all(isinstance(value, int) for value in values):
        has_else = any(
            isinstance(node, ast.If)
            and isinstance(node.test, ast.Compare)
            and is_action(node.test.left, kind)
            and node.orelse
            and not isinstance(node.orelse[0], ast.If | ast.Raise)
            for node in step_nodes(kind)
        )
        # A number below the highest that no branch names is "do nothing", or what `else` stands for.
        every = list(range(min(values[0], 0), values[-1] + 1))
        values = every + [values[-1] + 1] * (has_else and every == values)
    if len(values) < 2:
        return None
    return GuessedActions(spaces.Discrete(len(values)), "the comparisons in `step`", tuple(values))
