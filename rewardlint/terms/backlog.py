"""Put off adding up the terms in `info`, and do it for many steps at once.

A physics step empties the processor's caches, so the little code that follows it runs three times slower.
"""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from rewardlint.terms.logged import SCALARS, Logged, Sample, adds_up, balance, number

# Enough to spread the cost of a few NumPy calls thin.
MOST_VALUES = 4000


class Backlog:
    def __init__(self, logged: Logged) -> None:
        self._logged, self._group = logged, logged.group
        self._keys = list(logged.weights)
        self._pick = itemgetter(*self._keys)
        # For each step, its terms and then its reward. Even converting them can wait.
        self._held: list[Any] = []

    @classmethod
    def if_plain(cls, logged: Logged, sample: Sample) -> "Backlog | None":
        """None unless the reward and its terms are single numbers."""
        reward, info = sample
        if logged.kind == "vector" or len(logged.weights) < 2:
            return None
        terms = info if logged.group is None else info.get(logged.group)
        if not isinstance(terms, Mapping):
            return None
        values = [reward, *map(terms.get, logged.weights)]
        return cls(logged) if all(type(value) in SCALARS for value in values) else None

    def hold(self, reward: Any, info: Any) -> bool:
        """False if there is no room for the step, or if it has other terms than usual."""
        held = self._held
        if len(held) >= MOST_VALUES:
            return False
        try:
            if self._group is not None and len(info := info[self._group]) != len(self._keys):
                return False
            held += self._pick(info)
        except (LookupError, TypeError):
            return False
        held.append(reward)
        return True

    def drain(self) -> Iterator[tuple[int, float, dict[str, float]]]:
        """The held steps in runs: how many, their reward and their terms."""
        held, self._held = self._held, []
        if not held:
            return
        try:
            numbers = array("d", held)
        except (TypeError, OverflowError):
            numbers = array("d", map(number, held))
        table = np.reshape(numbers, (-1, len(self._keys) + 1))
        weights = np.array(list(self._logged.weights.values()))
        if np.isfinite(table).all() and adds_up(table[:, :-1], table[:, -1], weights):
            *terms, reward = table.sum(axis=0).tolist()
            yield len(table), reward, self._parts(terms)
        else:
            yield from ((1, reward, balance(self._parts(terms), reward)) for *terms, reward in table.tolist())

    def _parts(self, terms: Sequence[float]) -> dict[str, float]:
        values = dict(zip(self._keys, terms, strict=True))
        return self._logged.parts(None, values if self._group is None else {self._group: values})
