"""Save the contents of every object that an environment holds, and put them back in place.

No object is replaced, so helpers that refer to each other, views of arrays and bound methods stay valid.
"""

import enum
import sys
from collections import deque
from collections.abc import Callable
from functools import cache
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

import gymnasium as gym
import numpy as np

from rewardlint.envs.layers import Env, layers
from rewardlint.envs.randomness import GENERATORS

# A function that puts contents back, the object, and what it held.
Entry = tuple[Callable[[Any, Any], None], Any, Any]
# From an object to its entry, if it has one, and to the objects inside it.
Saver = Callable[[Any], tuple[Entry | None, Any]]

# Larger arrays and containers are data, such as prices. If one changes after all, verification shows it.
MAX_ARRAY_BYTES = 100_000
MAX_ENTRIES = 5_000
MAX_OBJECTS = 20_000

_FIXED = (int, float, complex, str, bytes, type(None), np.generic, np.dtype, frozenset, range, enum.Enum)
_CODE = (type, ModuleType, FunctionType, MethodType, BuiltinFunctionType)
_PARTS = (gym.Space, gym.envs.registration.EnvSpec, *GENERATORS)
_NO_STATE = {"logging", "matplotlib", "pandas", "pathlib", "pygame", "threading", "_io", "_thread"}
# Putting back a handle to a body that has since been destroyed would crash the process.
_UNSAFE = {"Box2D", "pymunk"}
# Besides the integrator's state, MuJoCo keeps results of the last step that environments read before the
# next.
_MUJOCO_ARRAYS = (  # noqa: SIM905
    "qpos qvel act qacc qacc_warmstart ctrl qfrc_applied xfrc_applied eq_active mocap_pos mocap_quat "
    "userdata plugin_state sensordata xpos xquat xmat xipos geom_xpos site_xpos site_xmat subtree_com "
    "cvel cfrc_ext"
).split()


class Unsavable(Exception):
    """Part of the state lives where it cannot be saved."""


def save_contents(env: Env) -> list[Entry]:
    waiting: list[Any] = layers(env)
    seen, entries = set(map(id, waiting)), []
    for thing in waiting:
        entry, inside = _saver(type(thing))(thing)  # type: ignore[arg-type]
        if entry:
            entries.append(entry)
        for value in inside:
            if _saver(type(value)) is not _nothing and id(value) not in seen:  # type: ignore[arg-type]
                seen.add(id(value))
                waiting.append(value)
        if len(waiting) > MAX_OBJECTS:
            raise Unsavable
    return entries + _bullet_worlds()


def restore_contents(entries: list[Entry]) -> None:
    for put, thing, contents in entries:
        put(thing, contents)


@cache
def _saver(kind: type) -> Saver:
    package = str(kind.__module__).partition(".")[0]
    ours = package == "rewardlint" and not issubclass(kind, gym.Env)
    if issubclass(kind, (*_FIXED, *_CODE, *_PARTS)) or package in _NO_STATE or ours:
        return _nothing
    if package in _UNSAFE:
        return _refuse
    if package == "mujoco":
        return _mujoco if kind.__name__ == "MjData" else _nothing
    if package == "torch":
        return _tensor if kind.__name__ == "Tensor" else _nothing
    containers: dict[Any, Saver] = {
        np.ndarray: _array,
        dict: _mapping,
        list | deque: _sequence,
        set: _set,
        tuple: lambda thing: (None, thing[:MAX_ENTRIES]),
    }
    return next((saver for base, saver in containers.items() if issubclass(kind, base)), _attributes)


def _nothing(thing: Any) -> tuple[None, Any]:
    return None, ()


def _refuse(thing: Any) -> tuple[None, Any]:
    raise Unsavable


def _array(array: Any) -> tuple[Entry | None, Any]:
    if array.nbytes > MAX_ARRAY_BYTES or not array.flags.writeable:
        return None, ()
    return (np.copyto, array, array.copy()), array.flat if array.dtype == object else ()


def _tensor(tensor: Any) -> tuple[Entry | None, Any]:
    small = tensor.nbytes <= MAX_ARRAY_BYTES and not tensor.requires_grad
    return (type(tensor).copy_, tensor, tensor.clone()) if small else None, ()


def _mapping(mapping: Any) -> tuple[Entry | None, Any]:
    if len(mapping) > MAX_ENTRIES:
        return None, ()
    return (_refill, mapping, dict(mapping)), mapping.values()


def _set(values: Any) -> tuple[Entry | None, Any]:
    return (_refill, values, set(values)), values


def _refill(container: Any, contents: Any) -> None:
    container.clear()
    container.update(contents)


def _sequence(values: Any) -> tuple[Entry | None, Any]:
    if len(values) > MAX_ENTRIES:
        return None, ()
    return (_extend, values, list(values)), values


def _extend(values: Any, contents: list[Any]) -> None:
    values.clear()
    values.extend(contents)


def _attributes(thing: Any) -> tuple[Entry | None, Any]:
    if (values := getattr(thing, "__dict__", None)) is not None:
        own = [value for name, value in values.items() if not name.startswith("_rewardlint")]
        return (_refill, values, dict(values)), own
    names = [name for kind in type(thing).__mro__ for name in vars(kind).get("__slots__", ())]
    slots = {name: getattr(thing, name) for name in names if hasattr(thing, name) and name != "__weakref__"}
    return (_set_slots, thing, slots) if slots else None, slots.values()


def _set_slots(thing: Any, slots: dict[str, Any]) -> None:
    for name, value in slots.items():
        object.__setattr__(thing, name, value)


def _mujoco(data: Any) -> tuple[Entry, Any]:
    arrays = (getattr(data, name) for name in _MUJOCO_ARRAYS)
    return (_put_mujoco, data, (data.time, [(array, array.copy()) for array in arrays if array.size])), ()


def _put_mujoco(data: Any, contents: tuple[float, list[tuple[Any, Any]]]) -> None:
    data.time, arrays = contents
    for array, saved in arrays:
        array[...] = saved


class _BulletState:
    """A state that PyBullet keeps for as long as this object lives."""

    def __init__(self, bullet: Any, client: int) -> None:
        self.bullet, self.client = bullet, client
        self.number = bullet.saveState(physicsClientId=client)

    def restore(self, _: None) -> None:
        self.bullet.restoreState(stateId=self.number, physicsClientId=self.client)

    def __del__(self) -> None:
        if self.bullet.isConnected(self.client):
            self.bullet.removeState(self.number, physicsClientId=self.client)


def _bullet_worlds() -> list[Entry]:
    """PyBullet's worlds belong to the process, and an environment holds only their numbers."""
    bullet = sys.modules.get("pybullet")
    clients = [client for client in range(64) if bullet.isConnected(client)] if bullet else []
    return [(_BulletState.restore, _BulletState(bullet, client), None) for client in clients]
