"""The attributes of a batched simulator, for the probes that ask what outlives an episode."""

from collections.abc import Iterable
from types import FunctionType
from typing import Any

import numpy as np

from rewardlint.envs.batch.arrays import is_tensor, on_host
from rewardlint.envs.variables import Variable, is_number

# Anything larger is taken for terrain or motion data.
MOST_VALUES = 1_000_000


class _HostVariable(Variable):
    """It is read as NumPy and written in place, wherever the array lives."""

    def get(self) -> Any:
        value = super().get()
        return on_host(value) if is_tensor(value) else value

    def set(self, value: Any) -> None:
        old = super().get()
        if not is_tensor(old):
            super().set(value)
        elif old.shape == np.shape(value) and not np.array_equal(on_host(old), value, equal_nan=True):
            old[...] = old.new_tensor(value)


def variables_of(env: Any) -> dict[str, Variable]:
    return {
        name: _HostVariable(name, env, name)
        for name, value in vars(env).items()
        if is_number(value)
        or ((is_tensor(value) or isinstance(value, np.ndarray)) and np.prod(value.shape) <= MOST_VALUES)
    }


def names_used(env: Any, methods: Iterable[str]) -> set[str]:
    """The attributes that these methods mention, themselves or through the object's other methods."""
    found: set[str] = set()
    waiting = list(methods)
    while waiting:
        name = waiting.pop()
        for kind in type(env).__mro__:
            if isinstance(method := vars(kind).get(name), FunctionType):
                waiting += set(method.__code__.co_names) - found
                found.update(method.__code__.co_names)
    return found
