"""Let one simulator stand in for several, by saving and restoring what its Python objects hold.

The physics engine is left alone: a reset always follows, and the state that a reset forgets is the user's.
"""

from typing import Any
from weakref import WeakKeyDictionary, ref

import numpy as np

from rewardlint.envs.batch.arrays import is_tensor

# Objects of these packages mirror an engine's memory, or cache it by time stamps.
_ENGINES = ("isaac", "omni", "pxr", "carb", "mjlab", "mujoco", "warp", "sapien", "mani_skill", "genesis")
_OTHERS = ("builtins", "gymnasium", "logging", "numpy", "rewardlint", "torch")
# The engine remembers times on these, so they must not run backwards.
_ENGINE_CLOCKS = ("_sim_step_counter",)
DEEPEST = 3
MOST_ENTRIES = 500
# Larger arrays are terrain, motion data or images, which episodes do not change.
MOST_VALUES_A_ROW = 2000


class Saved:
    def __init__(self, layers: list[Any], width: int) -> None:
        self._most = width * MOST_VALUES_A_ROW
        self._holders: list[tuple[Any, Any]] = []
        self._arrays: list[tuple[Any, Any]] = []
        self._seen = set(map(id, layers))
        for layer in layers:
            self._save(vars(layer), 0)

    def _save(self, value: Any, depth: int) -> None:
        if id(value) in self._seen or depth > DEEPEST:
            return
        self._seen.add(id(value))
        if is_tensor(value) or isinstance(value, np.ndarray):
            if np.prod(value.shape) <= self._most:
                self._arrays.append((value, value.clone() if is_tensor(value) else value.copy()))
        elif isinstance(value, dict | list):
            if len(value) <= MOST_ENTRIES:
                self._holders.append((value, value.copy()))
                for item in value.values() if isinstance(value, dict) else value:
                    self._save(item, depth + 1)
        elif hasattr(value, "__dict__") and not type(value).__module__.startswith((*_ENGINES, *_OTHERS)):
            self._save(vars(value), depth)

    def restore(self) -> None:
        for holder, entries in self._holders:
            if isinstance(holder, list):
                holder[:] = entries
            else:
                clocks = {name: holder[name] for name in _ENGINE_CLOCKS if name in holder}
                holder.clear()
                holder.update(entries, **clocks)
        for array, values in self._arrays:
            # What has not changed may be read-only.
            if array.shape == values.shape and ((array != values) & (values == values)).any():
                array[...] = values


class Rewinder:
    def __init__(self, layers: list[Any], width: int) -> None:
        self._layers, self._width = layers, width
        self._unused = Saved(layers, width)
        self._put_aside: WeakKeyDictionary[Any, Saved] = WeakKeyDictionary()
        self._borrower: ref[Any] | None = None

    def rewind(self) -> None:
        self._unused.restore()

    def lend(self, borrower: object) -> None:
        last = self._borrower and self._borrower()
        if last is not borrower:
            if last is not None:
                self._put_aside[last] = Saved(self._layers, self._width)
            self._put_aside.pop(borrower, self._unused).restore()
            self._borrower = ref(borrower)
