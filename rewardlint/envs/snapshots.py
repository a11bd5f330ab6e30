"""Save and restore an environment's state through its attributes.

`copy.deepcopy` is slow, and silently wrong on environments that rebuild themselves when copied.
Whoever uses a snapshot verifies it first.
"""

import enum
import inspect
import pickle
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from rewardlint.envs.randomness import is_generator
from rewardlint.envs.target import Env, layers
from rewardlint.envs.tensors import is_tensor, without_tensors

# The index of a layer, and the name of one of its attributes.
Slot = tuple[int, str]
Snapshot = tuple[list[dict[str, Any]], bytes]

# State that pickles to more than this is slower to restore than an episode is to replay.
MAX_STATE_BYTES = 50_000
# Sums such as 0.1 + 0.2 must not make one state look like two.
KEY_DECIMALS = 9

_PLAIN = (int, float, str, bytes, type(None), np.generic, frozenset, enum.Enum, range)
_NEVER_STATE = (type, gym.Env, gym.Space, gym.envs.registration.EnvSpec)
_BOOKKEEPING = ("_rewardlint", "_np_random", "_cached_spec", "_saved_kwargs", "_ezpickle")


def is_plain(value: Any) -> bool:
    """It cannot change in place."""
    return isinstance(value, _PLAIN) or (isinstance(value, tuple) and all(map(is_plain, value)))


def attributes(env: Env) -> Iterator[tuple[Slot, Any]]:
    """Every attribute that could hold state."""
    chain = layers(env)
    for index, layer in enumerate(chain):
        # To read a batch by pickling it would be to copy the simulator.
        for name, value in () if hasattr(layer, "simulator_class") else vars(layer).items():
            is_part = isinstance(value, _NEVER_STATE) or is_generator(value) or inspect.isroutine(value)
            is_part = is_part or any(value is each for each in chain)
            if not is_part and not name.startswith(_BOOKKEEPING):
                yield (index, name), value


def fingerprint(value: Any) -> Hashable:
    """Equal for equal contents. None if the value lives outside Python or is too large to copy."""
    if is_plain(value):
        return (value,)
    if is_tensor(value) and value.numel() > MAX_STATE_BYTES:
        return None
    if isinstance(value, np.ndarray) and value.nbytes > MAX_STATE_BYTES:
        return None
    try:
        # A tensor's own pickle holds the address of its memory.
        pickled = pickle.dumps(without_tensors(value) if is_tensor(value) else value)
    except Exception:
        return None
    return pickled if len(pickled) <= MAX_STATE_BYTES else None


@dataclass(frozen=True)
class Layout:
    """Where an environment keeps its state."""

    # Values that change in place, and must be copied.
    arrays: tuple[Slot, ...] = ()
    objects: tuple[Slot, ...] = ()
    # Values that cannot change in place. Those that were seen to change are listed again.
    plain: tuple[Slot, ...] = ()
    moving: tuple[Slot, ...] = ()


class Snapshots:
    def __init__(self, env: Env, layout: Layout) -> None:
        self.layout = layout
        self.dicts = [vars(layer) for layer in layers(env)]

    def save(self) -> Snapshot:
        saved = [values.copy() for values in self.dicts]
        for values in saved:
            values.pop("_np_random", None)
        for index, name in self.layout.arrays:
            saved[index][name] = saved[index][name].copy()
        objects = [saved[index].get(name) for index, name in self.layout.objects]
        # Pickled together, so that objects which refer to each other still do.
        return saved, pickle.dumps(objects) if objects else b""

    def restore(self, snapshot: Snapshot) -> None:
        saved, pickled = snapshot
        for values, old in zip(self.dicts, saved, strict=True):
            values.update(old)
        for index, name in self.layout.arrays:
            self.dicts[index][name] = saved[index][name].copy()
        if pickled:
            for (index, name), value in zip(self.layout.objects, pickle.loads(pickled), strict=True):
                self.dicts[index][name] = value

    def get(self, slot: Slot) -> Any:
        return self.dicts[slot[0]].get(slot[1])

    def set(self, slot: Slot, value: Any) -> None:
        self.dicts[slot[0]][slot[1]] = value


class StateKeys:
    """Calling it names the present state, leaving out the ignored attributes."""

    def __init__(self, snapshots: Snapshots, ignored: Collection[Slot]) -> None:
        layout = snapshots.layout

        def places(slots: Collection[Slot]) -> list[tuple[dict[str, Any], str]]:
            return [(snapshots.dicts[index], name) for index, name in slots if (index, name) not in ignored]

        floats = [slot for slot in layout.moving if isinstance(snapshots.get(slot), float)]
        # What is None so far may come to hold anything, such as an object that is picked up.
        empty = [slot for slot in layout.plain if snapshots.get(slot) is None]
        self.exact = places([slot for slot in layout.plain if slot not in floats + empty])
        self.floats, self.arrays = places(floats), places(layout.arrays)
        self.objects = places([*layout.objects, *empty])

    def __call__(self) -> Hashable:
        key = [values.get(name) for values, name in self.exact]
        for values, name in self.floats:
            key.append(values[name] and round(values[name], KEY_DECIMALS))
        for values, name in self.arrays:
            key.append(values[name].tobytes())
        for values, name in self.objects:
            key.append(_frozen(values.get(name)))
        return tuple(key)


def _frozen(value: Any) -> Hashable:
    """Contents in a form that does not depend on object identity or on the order of a set."""
    if isinstance(value, _PLAIN):
        return value
    if isinstance(value, np.ndarray):
        return value.tobytes()
    if is_tensor(value):
        return _frozen(without_tensors(value))
    if isinstance(value, set):
        return frozenset(value)
    if isinstance(value, dict):
        return frozenset((key, _frozen(item)) for key, item in value.items())
    if isinstance(value, Collection):
        return tuple(map(_frozen, value))
    return (
        _frozen(vars(value))
        if hasattr(value, "__dict__") and not isinstance(value, type)
        else pickle.dumps(value)
    )
