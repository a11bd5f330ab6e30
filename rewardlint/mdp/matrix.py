"""Sparse transition matrices. SciPy takes longer to import than small models take to solve,
so it is used only where the size repays it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rewardlint.evidence.base import Bools, Floats, Ints

# Sizes from which SciPy's product, several times NumPy's speed, repays its import in one solve.
LARGE_PRODUCT = 100_000
LARGE_STATES = 10_000
# States up to which a dense factorisation takes a millisecond or two.
DENSE_STATES = 300
# Squarings after which any discount below 1, and any path to an end, has run out.
MAX_DOUBLINGS = 64


@dataclass(frozen=True, eq=False)
class Matrix:
    """Compressed rows of probabilities. What a row lacks of 1 is the chance that the episode ends."""

    offsets: Ints
    columns: Ints
    weights: Floats
    width: int

    @classmethod
    def from_entries(cls, rows: Ints, columns: Ints, weights: Floats, shape: tuple[int, int]) -> "Matrix":
        order = np.argsort(rows, kind="stable")
        return cls(_offsets(np.bincount(rows, minlength=shape[0])), columns[order], weights[order], shape[1])

    @property
    def height(self) -> int:
        return len(self.offsets) - 1

    @property
    def _is_large(self) -> bool:
        return self.width >= LARGE_STATES or len(self.weights) >= LARGE_PRODUCT

    @cached_property
    def rows(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(self.height), np.diff(self.offsets))

    @cached_property
    def _sparse(self) -> Any:
        from scipy.sparse import csr_array

        indices = (self.columns.astype(np.int32, copy=False), self.offsets.astype(np.int32, copy=False))
        return csr_array((self.weights, *indices), shape=(self.height, self.width))

    def __matmul__(self, values: Floats) -> Floats:
        if self._is_large:
            return np.asarray(self._sparse @ values)
        return sum_by(self.rows, self.weights * values[self.columns], self.height)

    def take(self, rows: Ints) -> "Matrix":
        if self._is_large:
            taken = self._sparse[rows]
            return Matrix(taken.indptr, taken.indices, taken.data, self.width)
        firsts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - firsts
        offsets = _offsets(lengths)
        entries = np.repeat(firsts - offsets[:-1], lengths) + np.arange(offsets[-1])
        return Matrix(offsets, self.columns[entries], self.weights[entries], self.width)

    def enters(self, states: Bools) -> Bools:
        """Which rows may lead to one of these states."""
        return self @ states.astype(float) > 0

    def accumulate(self, rewards: Floats, gamma: float) -> Floats:
        """Solve v = rewards + gamma * M v. At gamma 1, every state must lead to an end."""
        if (np.diff(self.offsets) <= 1).all():
            return self._follow_paths(rewards, gamma)
        if self.width <= DENSE_STATES:
            dense = sum_by(self.rows * self.width + self.columns, self.weights, self.width**2)
            return np.linalg.solve(np.eye(self.width) - gamma * dense.reshape(self.width, -1), rewards)

        from scipy.sparse import eye_array
        from scipy.sparse.linalg import spsolve

        return np.asarray(spsolve((eye_array(self.width) - gamma * self._sparse).tocsc(), rewards))

    def _follow_paths(self, rewards: Floats, gamma: float) -> Floats:
        """With one successor a state, each round doubles the number of steps summed."""
        successor, discount = np.arange(self.width), np.zeros(self.width)
        successor[self.rows], discount[self.rows] = self.columns, gamma * self.weights
        values = rewards
        for _ in range(MAX_DOUBLINGS):
            if not discount.any():
                break
            values = values + discount * values[successor]
            discount, successor = discount * discount[successor], successor[successor]
        return values


def sum_by(groups: Ints, values: Floats, count: int) -> Floats:
    # With nothing to add up, bincount returns integers.
    return np.bincount(groups, values, count).astype(float, copy=False)


def spread(seeds: Bools, sources: Ints, targets: Ints) -> tuple[Bools, Ints]:
    """Breadth-first search: the nodes that edges lead to from the seeds, and the edge that first
    reached each of them (-1 for seeds and for nodes not reached)."""
    order = np.argsort(sources, kind="stable")
    offsets = _offsets(np.bincount(sources, minlength=len(seeds))).tolist()
    ends = targets[order].tolist()
    seen, queue, through = seeds.tolist(), np.flatnonzero(seeds).tolist(), []
    for node in queue:
        for edge in range(offsets[node], offsets[node + 1]):
            if not seen[ends[edge]]:
                seen[ends[edge]] = True
                queue.append(ends[edge])
                through.append(edge)
    first_edge = np.full(len(seeds), -1)
    first_edge[targets[order[through]]] = order[through]
    return np.array(seen, dtype=bool), first_edge


def _offsets(lengths: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(lengths)])
