"""Tell settings from state, by where in the source an attribute is assigned."""

import ast
import inspect
import sys
import sysconfig
from collections.abc import Iterable
from functools import cache
from typing import Any

import gymnasium as gym

from rewardlint.terms.flow.graph import Change
from rewardlint.terms.flow.source import Definition, definitions_in, filename_of
from rewardlint.terms.patch import original_class

MUTATORS = {
    *("append", "appendleft", "extend", "insert", "pop", "popleft", "popitem", "remove", "discard"),
    *("add", "clear", "update", "setdefault", "sort", "reverse", "fill"),
}
# The class whose `self` is assigned to, or None for any object; and the name.
Target = tuple[str | None, str]
# The holder in `self.robot.speed = ...`, which is most likely not the environment itself.
_PART = "."
_CONSTRUCTORS = {"__init__", "__post_init__"}
_NUMERIC_LIBRARIES = {
    "numpy",
    "scipy",
    "torch",
    "jax",
    "jaxlib",
    "pandas",
    "pygame",
    "Box2D",
    "mujoco",
    "numba",
}


def is_library(module: str | None) -> bool:
    """Whether a module is general machinery, in which no reward is designed."""
    package = (module or "").partition(".")[0]
    if package in sys.stdlib_module_names:
        # Users do call their own files `code.py` or `queue.py`.
        file = getattr(sys.modules.get(package), "__file__", None)
        return file is None or file.startswith(sysconfig.get_path("stdlib"))
    return package in _NUMERIC_LIBRARIES


class Changes:
    """Goes by name alone, over the files that define the environment and the objects that it holds."""

    def __init__(self, layers: Iterable[Any]) -> None:
        held = [original_class(value) for layer in layers for value in (layer, *vars(layer).values())]
        self._files = frozenset(file for kind in held for file in _files_of(kind))

    def of(self, name: str, owner: Any = None) -> Change:
        kind: type = original_class(owner)
        changes = _changes(self._files | _files_of(kind))
        holders = (None, *(base.__name__ for base in kind.__mro__))
        in_part = changes.get((_PART, name), Change.NEVER)
        if isinstance(owner, gym.Env):
            in_part = min(in_part, Change.BETWEEN_EPISODES)
        return max(in_part, *(changes.get((holder, name), Change.NEVER) for holder in holders))

    def of_key(self, key: str) -> Change:
        # The same key is often set in `info` and only read in a table of weights.
        return min(self.of(f"[{key}]"), Change.BETWEEN_EPISODES)


@cache
def _files_of(kind: type) -> frozenset[str]:
    members = [m for base in kind.__mro__ if not is_library(base.__module__) for m in vars(base).values()]
    return frozenset(filename_of(m) for m in members if inspect.isfunction(m))


@cache
def _changes(files: frozenset[str]) -> dict[Target, Change]:
    functions: dict[str, list[Definition]] = {}
    for file in files:
        for definition in definitions_in(file):
            functions.setdefault(getattr(definition.node, "name", ""), []).append(definition)
    changes: dict[Target, Change] = {}
    for root, change in ((set(functions), Change.BETWEEN_EPISODES), ({"step"}, Change.EVERY_STEP)):
        left_out = _CONSTRUCTORS | ({"reset"} if change is Change.EVERY_STEP else set())
        pending, seen = root - left_out, root | left_out
        while pending:
            for definition in functions.get(pending.pop(), ()):
                stored, mentioned = _effects(definition)
                changes.update(dict.fromkeys(stored, change))
                pending |= mentioned - seen
                seen |= mentioned
    return changes


@cache
def _effects(definition: Definition) -> tuple[set[Target], set[str]]:
    """The attributes, keys and outer variables that a function changes, and the names that it mentions."""
    changed: list[ast.AST] = []
    stored: set[Target] = set()
    mentioned, own = set(), set()
    for node in ast.walk(definition.node):
        match node:
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
                changed.append(node)
            case ast.Name(name, ast.Store()) | ast.arg(name):
                own.add(name)
            case ast.Attribute(attr=name) | ast.Name(id=name):
                mentioned.add(name)
                if isinstance(node, ast.Attribute) and name in MUTATORS:
                    changed.append(node.value)
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                stored.update((None, name) for name in names)
    for node in changed:
        match node:
            case ast.Subscript(container, index):
                changed.append(container)
                stored.add((None, f"[{getattr(index, 'value', '')}]"))
            case ast.Attribute(holder, name):
                is_self = isinstance(holder, ast.Name) and holder.id == "self"
                is_part = isinstance(holder, ast.Attribute) and holder.attr not in ("env", "unwrapped")
                owner = definition.owner if is_self else _PART if is_part else None
                stored.add((owner, definition.mangle(name)))
            case ast.Name(name) if name not in own:
                stored.add((None, name))
    return stored, mentioned
