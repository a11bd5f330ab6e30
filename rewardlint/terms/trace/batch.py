"""Arithmetic on one value a row, in whichever array library the reward is in, on the reward's device."""

import importlib
import math
from typing import Any

from rewardlint.terms.flow.tensors import Side

_NAMESPACES = {"torch": "torch", "jax": "jax.numpy", "jaxlib": "jax.numpy"}


class Batch:
    """Gives everything the shape and the type of the latest reward."""

    def __init__(self, reward: Any) -> None:
        self.reward = reward
        self.xp = importlib.import_module(_NAMESPACES.get(type(reward).__module__.partition(".")[0], "numpy"))

    def number(self, value: Any) -> Any:
        if not hasattr(value, "dtype"):
            return float(value)
        value = self.shaped(value)
        if value.dtype == self._dtype():
            return value
        return value.to(self._dtype()) if hasattr(value, "to") else value.astype(self._dtype())

    def entry(self, container: Any, key: Any) -> Any:
        # A number may stand for every entry of a table.
        is_number = isinstance(container, int | float) or getattr(container, "ndim", 1) == 0
        return container if is_number else container[key]

    def masked(self, condition: Any, side: Side, value: Any) -> Any:
        is_index, keeps_picked = side
        if not is_index:
            flags = self.flags(condition)
            return self.xp.where(flags, value, 0.0) if keeps_picked else self.xp.where(flags, 0.0, value)
        rows = self._zeros() if keeps_picked else self._zeros() + value
        rows[condition] = value if keeps_picked else 0.0
        return rows

    def flags(self, condition: Any) -> Any:
        return (self.shaped(condition) if hasattr(condition, "dtype") else self._zeros() + condition) != 0

    def rows(self, value: Any) -> Any:
        """A value for every row, of one that may be the same for all."""
        return value if getattr(value, "shape", None) == self._shape() else self._zeros() + value

    def shaped(self, value: Any) -> Any:
        shape = self._shape()
        is_column = value.shape != shape and math.prod(value.shape) == math.prod(shape)
        return value.reshape(shape) if is_column else value

    def _shape(self) -> Any:
        return getattr(self.reward, "shape", ())

    def _dtype(self) -> Any:
        dtype = getattr(self.reward, "dtype", None)
        return dtype if "float" in str(dtype) else self.xp.float32

    def _zeros(self) -> Any:
        return self.xp.zeros_like(self.reward, dtype=self._dtype())
