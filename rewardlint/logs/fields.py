"""Rows, episodes and slots are each a dict of equally long arrays. A field's suffix says how it combines."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rewardlint.evidence.base import Bools, Floats, Ints

# A field that is summed may be absent where it is all zeros, as `t0_invalid` nearly always is.
Fields = dict[str, NDArray[Any]]
# Multiples of the golden ratio spread evenly over [0, 1), and fall into step with no period in a log.
GOLDEN = (5**0.5 - 1) / 2


def size(fields: Fields) -> int:
    return len(next(iter(fields.values()), ()))


def take(fields: Fields, chosen: Bools | Ints | slice) -> Fields:
    return {name: values[chosen] for name, values in fields.items()}


def join(parts: Sequence[Fields]) -> Fields:
    names = dict.fromkeys(name for part in parts for name in part)
    filled = [part for part in parts if part]
    return {
        name: np.concatenate([part[name] if name in part else np.zeros(size(part)) for part in filled])
        for name in names
    }


def sort_by(fields: Fields, name: str) -> Fields:
    """Stable, and free where the order is right already."""
    keys = fields[name]
    return fields if (keys[1:] >= keys[:-1]).all() else take(fields, np.argsort(keys, kind="stable"))


def changes(values: NDArray[Any]) -> Bools:
    """Where a value differs from the one before. The first does."""
    return np.concatenate([np.ones(min(len(values), 1), bool), values[1:] != values[:-1]])


def combine(fields: Fields, opens: Bools) -> Fields:
    """One entry for each stretch, which begins where `opens` is true."""
    starts = np.flatnonzero(opens)
    stops = np.append(starts[1:], len(opens))
    lots = np.arange(1, len(starts) + 1) * GOLDEN % 1
    drawn = starts + (lots * (stops - starts)).astype(int)

    def drawn_if_paid(values: Floats) -> Floats:
        found = values[drawn]
        if (found > 0).all() or not len(paid := np.flatnonzero(values > 0)):
            return np.asarray(found)
        low, high = np.searchsorted(paid, starts), np.searchsorted(paid, stops)
        picks = np.minimum(low + (lots * (high - low)).astype(int), len(paid) - 1)
        return np.where(high > low, values[paid[picks]], 0.0)

    ways: dict[str, Callable[[NDArray[Any]], NDArray[Any]]] = {
        "first": lambda values: values[starts],
        "last": lambda values: values[stops - 1],
        "low": lambda values: np.fmin.reduceat(values, starts),
        "high": lambda values: np.fmax.reduceat(values, starts),
        "draw": lambda values: values[drawn],
        "paid": drawn_if_paid,
        "sum": lambda values: np.add.reduceat(values, starts),
    }
    return {name: ways.get(name.rpartition("_")[2], ways["sum"])(values) for name, values in fields.items()}


def add_sum(fields: Fields, measure: str, values: Floats) -> None:
    """Set `_sum`, with `_missing` to count the blanks."""
    if np.isnan(values.min(initial=0)):
        missing = np.isnan(values)
        fields[f"{measure}_missing"], values = missing.astype(float), np.where(missing, 0.0, values)
    fields[f"{measure}_sum"] = values
