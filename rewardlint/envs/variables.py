"""The variables that can outlive an episode: an environment's, its helpers', their classes' and modules'."""

import enum
import inspect
import pickle
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from types import FunctionType, ModuleType
from typing import Any

import gymnasium as gym
import numpy as np

from rewardlint.envs.layers import Env, layers, own_object
from rewardlint.evidence.errors import RewardlintError

# The search stops at this many variables, nearest first, and opens containers up to this length.
MOST_VARIABLES = 5000
MOST_ENTRIES = 64
# Anything larger is taken for a data set, which episodes only read.
MOST_VALUES = 100_000
# A larger integer may be a pointer, and putting an old one back would crash the process.
ADDRESS = 2**40

_SCALARS = (int, float, str, bytes, type(None), np.generic, enum.Enum, range)
_CONTAINERS = (list, tuple, set, frozenset, deque)
# Their objects hold none of the user's state, or none that can be put back.
_CLOSED = {"Box2D", "jax", "matplotlib", "mujoco", "numpy", "pandas", "pygame", "scipy", "torch"}
_LIBRARIES = {"gym", "gymnasium", "rewardlint", "shimmy", "stable_baselines3"}


@dataclass(frozen=True, eq=False)
class Variable:
    # As the user would write it: `heat`, `tracker.best`, `Maze.visited`.
    name: str
    owner: Any
    key: Any
    # Where it belongs to a wrapper: that wrapper's class.
    wrapper: type | None = None
    # A class or a module holds it, so a new instance does not start it afresh.
    shared: bool = False
    # The variable that holds its owner.
    parent: "Variable | None" = None

    @property
    def is_a_librarys(self) -> bool:
        return self.wrapper is not None and _package(self.wrapper) in _LIBRARIES

    def get(self) -> Any:
        if isinstance(self.owner, list | tuple):
            return self.owner[self.key] if self.key < len(self.owner) else None
        return (
            self.owner.get(self.key) if isinstance(self.owner, dict) else getattr(self.owner, self.key, None)
        )

    def set(self, value: Any) -> None:
        old = self.get()
        # Other modules may hold a shared container under a name of their own.
        if self.shared and type(old) is type(value) and isinstance(old, dict | set | list | deque):
            old.clear()
            (old.update if isinstance(old, dict | set) else old.extend)(value)
        elif isinstance(self.owner, type):
            setattr(self.owner, self.key, value)
        elif not isinstance(self.owner, tuple):
            (self.owner if isinstance(self.owner, list) else _members(self.owner))[self.key] = value

    def set_number(self, value: float) -> None:
        """A count stays an integer, since it may be used as an index."""
        self.set(int(value) if isinstance(self.get(), int | np.integer) and value == int(value) else value)

    def delete(self) -> None:
        if isinstance(self.owner, type):
            delattr(self.owner, self.key)
        elif not isinstance(self.owner, list | tuple):
            del _members(self.owner)[self.key]


def variables(env: Env) -> dict[str, Variable]:
    """By name, those that hold plain data: numbers, arrays and containers of them."""
    if adapters_own := getattr(type(own_object(env)), "simulator_variables", None):
        return dict(adapters_own(own_object(env)))
    found: dict[str, Variable] = {}
    queue: deque[Variable] = deque()
    seen: set[int] = set()

    def enter(
        holder: Any,
        prefix: str,
        wrapper: type | None = None,
        shared: bool = False,
        parent: Variable | None = None,
    ) -> None:
        if id(holder) in seen:
            return
        seen.add(id(holder))
        queue.extend(
            Variable(f"{prefix}{key}", holder, key, wrapper, shared, parent) for key in _keys(holder)
        )
        for kind in type(holder).__mro__:
            if _is_the_users(kind) and id(kind) not in seen:
                enter(kind, f"{kind.__name__}.", shared=True)
                if module := sys.modules.get(kind.__module__):
                    enter(module, f"{module.__name__}.", shared=True)

    enter(own_object(env), "")
    for wrapper in reversed(layers(env)[:-1]):
        if _package(type(wrapper)) != "rewardlint":
            enter(wrapper, f"{type(wrapper).__name__}.", type(wrapper))
    while queue and len(found) < MOST_VARIABLES:
        variable = queue.popleft()
        value = variable.get()
        if _is_record(value) or (not (data := _is_data(value)) and _can_enter(value)):
            enter(value, f"{variable.name}.", variable.wrapper, variable.shared, variable)
        elif data and _can_be_put_back(variable):
            found.setdefault(variable.name, variable)
    return found


def look_up(env: Env, names: Iterable[str]) -> dict[str, Variable]:
    """Those that exist, if only as a class's default that the instance has not overwritten yet."""
    every, found = variables(env), {}
    for name in names:
        *path, key = name.split(".")
        owner = reduce(lambda holder, part: getattr(holder, part, None), path, own_object(env))
        if name in every or hasattr(type(owner), key):
            found[name] = every.get(name) or Variable(name, owner, key)
    return found


def values(found: Mapping[str, Variable]) -> dict[str, bytes]:
    """Copies that later steps cannot change, and that compare as their contents do."""
    return {name: pickle.dumps(variable.get()) for name, variable in found.items()}


def assign(found: Mapping[str, Variable], saved: Mapping[str, bytes], names: Iterable[str]) -> None:
    """Give the named variables their saved values. One that was not saved did not exist then."""
    for name in names:
        if (variable := found.get(name)) is None:
            continue
        if name in saved:
            variable.set(pickle.loads(saved[name]))
        elif not (variable.is_a_librarys or any(name.startswith(f"{other}.") for other in saved)):
            variable.delete()


# By class: what its instances share, as it was before any of them had played.
_UNPLAYED: dict[type, tuple[dict[str, Variable], dict[str, bytes]]] = {}


def remember_shared(env: Env) -> None:
    if (kind := type(own_object(env))) not in _UNPLAYED:
        shared = {name: variable for name, variable in variables(env).items() if variable.shared}
        _UNPLAYED[kind] = (shared, values(shared))


def restore_shared() -> None:
    """Undo what this process's episodes have left on classes and in modules."""
    for shared, saved in reversed(_UNPLAYED.values()):
        now = values({name: variable for name, variable in shared.items() if _is_data(variable.get())})
        assign(shared, saved, [name for name in now if now[name] != saved[name]])


class Pinned(gym.Wrapper[Any, Any, Any, Any]):
    """Sets variables before every reset, which holds a curriculum at one stage."""

    def __init__(self, env: Env, pins: Mapping[str, float]) -> None:
        super().__init__(env)
        found = look_up(env, pins)
        if unknown := [name for name in pins if name not in found]:
            numbers = ", ".join([name for name, each in variables(env).items() if is_number(each.get())][:12])
            raise RewardlintError(
                f"--pin: a new instance has no variable {unknown[0]!r}. Its numbers are: {numbers or 'none'}."
            )
        self._rewardlint_pins = tuple((found[name], value) for name, value in pins.items())

    def reset(self, **options: Any) -> tuple[Any, dict[str, Any]]:
        for variable, value in self._rewardlint_pins:
            variable.set_number(value)
        return self.env.reset(**options)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool)


def _members(holder: Any) -> Any:
    return holder if isinstance(holder, dict) else vars(holder)


def _keys(holder: Any) -> Iterator[Any]:
    if isinstance(holder, list | tuple):
        yield from range(len(holder))
        return
    # A script's other globals are its own, and may be many.
    used = _globals_used(holder) if isinstance(holder, ModuleType) else None
    for key in list(_members(holder)):
        ours = str(key).startswith(("__", "_rewardlint", "_np_random", "_saved_kwargs", "_ezpickle"))
        if not ours and (used is None or key in used):
            yield key


def _globals_used(module: ModuleType) -> set[str]:
    own = [each for each in vars(module).values() if getattr(each, "__module__", "") == module.__name__]
    members = [member for each in own if isinstance(each, type) for member in vars(each).values()]
    return {
        name for each in own + members if isinstance(each, FunctionType) for name in each.__code__.co_names
    }


def _can_be_put_back(variable: Variable) -> bool:
    """Of a library's wrapper, only its statistics: its flags and buffers must stay in step."""
    value = variable.get()
    if variable.is_a_librarys:
        return isinstance(value, float | np.floating | np.ndarray)
    return not (type(value) is int and value > ADDRESS)


def _is_record(value: Any) -> bool:
    """A small dict of named entries, each of which is a variable of its own."""
    small = isinstance(value, dict) and 0 < len(value) <= MOST_ENTRIES
    return small and all(isinstance(key, str) for key in value)


def _is_data(value: Any) -> bool:
    waiting, count = [value], 0
    while waiting and count <= MOST_VALUES:
        item = waiting.pop()
        if isinstance(item, np.ndarray) and item.dtype.kind != "O":
            count += item.size
        elif isinstance(item, (dict, *_CONTAINERS)) and _is_picklable_kind(item):
            count += len(item) + 1
            if count <= MOST_VALUES:
                waiting += [*item, *item.values()] if isinstance(item, dict) else item
        elif not isinstance(item, _SCALARS) or "<locals>" in type(item).__qualname__:
            return False
    return count <= MOST_VALUES


def _is_picklable_kind(container: Any) -> bool:
    factory = getattr(container, "default_factory", None)
    return _package(type(container)) in sys.stdlib_module_names and isinstance(factory, type | None)


def _can_enter(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        return len(value) <= MOST_ENTRIES
    package = _package(type(value))
    closed = package in _CLOSED or (
        package in sys.stdlib_module_names and package not in ("types", "argparse")
    )
    part = isinstance(value, type | gym.Space | gym.envs.registration.EnvSpec) or inspect.isroutine(value)
    return hasattr(value, "__dict__") and not (closed or part or package == "rewardlint")


def _is_the_users(kind: type) -> bool:
    return _package(kind) not in _CLOSED | _LIBRARIES and _package(kind) not in sys.stdlib_module_names


def _package(kind: type) -> str:
    return str(getattr(kind, "__module__", "builtins")).partition(".")[0]
