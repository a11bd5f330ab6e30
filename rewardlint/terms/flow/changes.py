"""Tell settings from state, by where in the source an attribute is assigned."""

import ast
import inspect
import sys
import sysconfig
from collections.abc import Iterable
from functools import cache
from typing import Any

import gymnasium as gym

from rewardlint.terms.flow.embedded import offer
from rewardlint.terms.flow.graph import Change
from rewardlint.terms.flow.source import Definition, definitions_beside, filename_of
from rewardlint.terms.patch import original_class

MUTATORS = {
    *("append", "appendleft", "extend", "insert", "pop", "popleft", "popitem", "remove", "discard"),
    *("add", "clear", "update", "setdefault", "sort", "reverse", "fill"),
}
# The class whose `self` is assigned to, or None for any object; and the name.
Target = tuple[str | None, str]
File = tuple[Definition, ...]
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

    def __init__(self, layers: Iterable[Any], step: str) -> None:
        self._step = step
        held = [value for layer in layers for value in (layer, *vars(layer).values())]
        offer(held)
        self._files = frozenset(file for value in held for file in _files_of(original_class(value)))

    def of(self, name: str, owner: Any = None) -> Change:
        kind: type = original_class(owner)
        changes = _changes(self._files | _files_of(kind), self._step)
        holders = (None, *(base.__name__ for base in kind.__mro__))
        in_part = changes.get((_PART, name), Change.NEVER)
        if isinstance(owner, gym.Env):
            in_part = min(in_part, Change.BETWEEN_EPISODES)
        return max(in_part, *(changes.get((holder, name), Change.NEVER) for holder in holders))

    def of_key(self, key: str) -> Change:
        # The same key is often set in `info` and only read in a table of weights.
        return min(self.of(f"[{key}]"), Change.BETWEEN_EPISODES)


@cache
def _files_of(kind: type) -> frozenset[File]:
    members = [m for base in kind.__mro__ if not is_library(base.__module__) for m in vars(base).values()]
    functions = [member for member in members if inspect.isfunction(member)]
    # One function finds its whole file, but any two that `exec` made may be from different texts.
    apart = {f if filename_of(f).startswith("<") else filename_of(f): f for f in functions}
    return frozenset(map(definitions_beside, apart.values()))


@cache
def _changes(files: frozenset[File], step: str) -> dict[Target, Change]:
    functions: dict[str, list[Definition]] = {}
    for file in files:
        for definition in file:
            functions.setdefault(getattr(definition.node, "name", ""), []).append(definition)
    changes: dict[Target, Change] = {}
    construction = _construction(functions)
    for root, change in ((set(functions), Change.BETWEEN_EPISODES), ({step}, Change.EVERY_STEP)):
        left_out = construction | ({"reset"} if change is Change.EVERY_STEP else set())
        pending, seen = root - left_out, root | left_out
        while pending:
            for definition in functions.get(pending.pop(), ()):
                stored, mentioned = _effects(definition)
                changes.update(dict.fromkeys(stored, change))
                pending |= mentioned - seen
                seen |= mentioned
    return changes


def _construction(functions: dict[str, list[Definition]]) -> set[str]:
    """The constructors, and the private methods that nothing else mentions."""
    users: dict[str, set[str]] = {}
    for name, definitions in functions.items():
        for mentioned in (m for definition in definitions for m in _effects(definition)[1] if m != name):
            users.setdefault(mentioned, set()).add(name)
    found = set(_CONSTRUCTORS)
    while more := {n for n in users.keys() - found if n in functions and n[0] == "_" and users[n] <= found}:
        # One that is stored rather than called may run at any time.
        if not (more := {name for name in more if _is_only_called(name, users[name], functions)}):
            break
        found |= more
    return found


def _is_only_called(name: str, users: set[str], functions: dict[str, list[Definition]]) -> bool:
    nodes = [node for user in users for definition in functions[user] for node in ast.walk(definition.node)]
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    return all(node in called for node in nodes if getattr(node, "attr", getattr(node, "id", "")) == name)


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
                is_in_place = name.endswith("_") and not name.startswith("_")
                if isinstance(node, ast.Attribute) and (name in MUTATORS or is_in_place):
                    changed.append(node.value)
            case ast.keyword("out", written) | ast.Call(ast.Attribute(attr="copyto"), [written, *_]):
                changed.append(written)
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
