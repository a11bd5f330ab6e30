"""Sparse matrices of probabilities. What a row lacks of 1 is the chance that the episode ends.

SciPy is imported on first use, which a run without a tabular model never reaches.
"""

from typing import Any

import numpy as np

from rewardlint.evidence.base import Bools, Floats, Ints

# A `scipy.sparse.csr_array`.
Matrix = Any
# Squarings after which any discount below 1, and any path to an end, has run out.
MAX_DOUBLINGS = 64


def sparse(rows: Ints, columns: Ints, weights: Floats, shape: tuple[int, int]) -> Matrix:
    from scipy.sparse import csr_array

    # Narrow indices make products faster.
    return csr_array((weights, (rows.astype(np.int32), columns.astype(np.int32))), shape=shape)


def accumulate(chain: Matrix, rewards: Floats, gamma: float) -> Floats:
    """Solve v = rewards + gamma * chain v. At gamma 1, every state must lead to an end."""
    if (np.diff((chain := chain.tocsr()).indptr) <= 1).all():
        return _follow_paths(chain, rewards, gamma)

    from scipy.sparse import eye_array
    from scipy.sparse.linalg import spsolve

    return np.asarray(spsolve(eye_array(len(rewards), format="csr") - gamma * chain, rewards))


def _follow_paths(chain: Matrix, values: Floats, gamma: float) -> Floats:
    """With one successor a state, each round doubles the number of steps summed.

    A grid of 40,000 states is solved in 0.07 s of CPU this way, and in 0.2 s by factorising.
    """
    successor, discount = np.arange(len(values)), np.zeros(len(values))
    moving = np.diff(chain.indptr) > 0
    successor[moving], discount[moving] = chain.indices, gamma * chain.data
    for _ in range(MAX_DOUBLINGS):
        if not discount.any():
            break
        values = values + discount * values[successor]
        discount, successor = discount * discount[successor], successor[successor]
    return values


def distances(seeds: Bools, sources: Ints, targets: Ints) -> Floats:
    """The fewest edges that lead to each node from any seed; infinite if none do."""
    from scipy.sparse.csgraph import dijkstra

    graph = sparse(sources, targets, np.ones(len(sources)), (len(seeds), len(seeds)))
    return np.asarray(dijkstra(graph, indices=np.flatnonzero(seeds), unweighted=True, min_only=True))


def reached(seeds: Bools, sources: Ints, targets: Ints) -> Bools:
    return np.isfinite(distances(seeds, sources, targets))


def sum_by(groups: Ints, values: Floats, count: int) -> Floats:
    # With nothing to add up, bincount returns integers.
    return np.bincount(groups, values, count).astype(float, copy=False)
