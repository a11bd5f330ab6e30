"""Copies of an instance that the user has built, with all that was changed after it was made."""

import enum
import pickle
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numpy as np
from gymnasium import Space

from rewardlint.envs.layers import layers
from rewardlint.envs.pickling import dumps
from rewardlint.envs.tracebacks import one_line
from rewardlint.evidence.errors import RewardlintError

_SCALARS = (int, float, complex, str, bytes, type(None), np.generic, enum.Enum, range, FunctionType, Space)
# Settings objects are followed this many attributes deep.
DEEPEST = 4


class Copies:
    """A factory for copies of one instance."""

    def __init__(self, env: Any, name: str) -> None:
        self.name = name
        chain = layers(env)
        # EzPickle runs the constructor again, which loses whatever was set afterwards.
        rebuilt = [hasattr(layer, "_ezpickle_args") for layer in chain]
        seen = set(map(id, chain))
        settings = [
            _settings(each, seen, 0) if any(rebuilt[: at + 1]) else {} for at, each in enumerate(chain)
        ]
        try:
            self.pickled = dumps((env, settings))
        except Exception as error:
            raise RewardlintError(
                f"This instance of {name} cannot be copied ({one_line(error)}). "
                "Pass its class, or a function that makes it."
            ) from None

    def __call__(self) -> Any:
        env, settings = pickle.loads(self.pickled)
        for layer, values in zip(layers(env), settings, strict=True):
            _apply(values, layer)
        return env


@dataclass(frozen=True)
class _Part:
    """The settings of an object that the constructor makes anew, and which others may refer to."""

    settings: dict[Any, Any]


def _is_data(value: Any, depth: int = 0) -> bool:
    if isinstance(value, _SCALARS) or type(value).__module__.startswith("pandas"):
        return True
    if isinstance(value, np.ndarray):
        return not value.dtype.hasobject
    if isinstance(value, dict | list | tuple | set | frozenset) and depth <= DEEPEST:
        return all(
            _is_data(each, depth + 1) for each in (value.values() if isinstance(value, dict) else value)
        )
    return False


def _entries(holder: Any) -> dict[Any, Any]:
    if isinstance(holder, dict):
        return holder
    if isinstance(holder, list | tuple):
        return dict(enumerate(holder))
    if type(holder).__name__ in (
        "MjModel",
        "MjOption",
    ):  # Masses, friction and gravity live in native memory.
        fields = {name: getattr(holder, name) for name in dir(holder) if not name.startswith("_")}
        return {
            name: value
            for name, value in fields.items()
            if name == "opt" or isinstance(value, float) or getattr(value, "dtype", None) == np.float64
        }
    return {} if callable(holder) else getattr(holder, "__dict__", {})


def _settings(holder: Any, seen: set[int], depth: int) -> dict[Any, Any]:
    found = {}
    for key, value in _entries(holder).items():
        if _is_data(value):
            found[key] = value
        elif id(value) not in seen and depth < DEEPEST:
            seen.add(id(value))
            if inner := _settings(value, seen, depth + 1):
                found[key] = _Part(inner)
    return found


def _apply(settings: dict[Any, Any], holder: Any) -> None:
    entries = _entries(holder)
    for key, value in settings.items():
        old: Any = entries.get(key)
        if isinstance(value, _Part):
            if old is not None:
                _apply(value.settings, old)
        elif isinstance(old, np.ndarray) and old.base is not None and old.shape == np.shape(value):
            # A view stays one: it may look into a simulator's memory.
            if old.flags.writeable:
                old[...] = value
        elif isinstance(value, FunctionType) and isinstance(old, FunctionType) and _same_code(old, value):
            continue  # The constructor's own closure refers to the copy.
        elif isinstance(holder, dict) or (isinstance(holder, list) and key in entries):
            holder[key] = value
        elif hasattr(holder, "__dict__"):
            vars(holder)[key] = value
        elif not isinstance(holder, list | tuple) and not np.array_equal(old, value):
            setattr(holder, key, value)


def _same_code(one: FunctionType, other: FunctionType) -> bool:
    return one.__code__ == other.__code__
