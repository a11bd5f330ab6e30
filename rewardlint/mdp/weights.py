"""The smallest change of term weights under which wanted behaviours beat exploits.

A fixed behaviour's return is linear in the weights, so this is a linear programme.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rewardlint.evidence.base import Bools, Floats

# Each changed weight may be off by this factor and the wanted behaviour still wins. A search sees
# good exploits, not the best, and a learner needs a gap that it can notice.
MARGIN = 2.0
# Wide enough for a slip of units that was then squared.
SMALLEST_FACTOR, LARGEST_FACTOR = 1e-7, 1e5
# Tangents of -log at these factors price a decrease, so that halving always costs about the same.
TANGENTS = np.geomspace(SMALLEST_FACTOR, 1, 25)
# Raising a weight costs at most this much a unit, so that it is not always the last resort.
RAISE_COST = 0.25


@dataclass(frozen=True, eq=False)
class Demands:
    """Rows are one behaviour's values less another's, by term. Factors must leave no row below zero."""

    # Wanted less exploit; these get the margin.
    wins: Floats
    # Rankings that are right and need only stay so.
    keeps: Floats


def smallest_change(demands: Demands, blamed: Bools, lowest: Floats, highest: Floats) -> Floats | None:
    """Positive factors within the bounds that meet the demands, or None if there are none.

    Few terms change: one blamed term if that will do, else those blamed, else another, else any.
    """
    # A tie, or a loss on every term, is no win under any weights.
    if not (demands.wins > 0).any(axis=1).all():
        return None
    for choices in _terms_to_free(blamed, lowest < highest):
        found = [_cheapest(demands, free, lowest, highest) for free in choices]
        if solutions := [factors for factors in found if factors is not None]:
            return min(solutions, key=change_size)
    return None


def change_size(factors: Floats) -> float:
    """Halving a weight and doubling it count alike."""
    return float(np.abs(np.log(np.abs(factors))).sum())


def _terms_to_free(blamed: Bools, movable: Bools) -> Iterator[list[Bools]]:
    singles, blamed = np.eye(len(blamed), dtype=bool), blamed & movable
    yield list(singles[blamed])
    if blamed.sum() > 1:
        yield [blamed]
    others = singles[movable & ~blamed]
    yield [*others, *(others | blamed)]
    yield [movable]


def _cheapest(demands: Demands, free: Bools, lowest: Floats, highest: Floats) -> Floats | None:
    """The variables are each term's factor, then the cost of each."""
    from scipy.optimize import linprog

    wins = demands.wins * np.where(free, np.where(demands.wins > 0, 1 / MARGIN, MARGIN), 1)
    rows = np.vstack([wins, demands.keeps])
    # In units of what speaks for the wanted behaviour, the solver's tolerance cannot excuse a loss.
    rows = rows / np.maximum(rows.max(axis=1), 1e-12 * np.abs(rows).max(axis=1) + 1e-300)[:, None]
    count, identity = len(free), np.eye(len(free))
    slopes, heights = np.append(-1 / TANGENTS, RAISE_COST), np.append(1 - np.log(TANGENTS), -RAISE_COST)
    costs = [np.hstack([slope * identity, -identity]) for slope in slopes]
    bounds = np.column_stack([np.where(free, lowest, 1), np.where(free, highest, 1)])
    result = linprog(
        np.repeat([0, 1], count),
        np.vstack([np.hstack([-rows, np.zeros_like(rows)]), *costs]),
        np.concatenate([np.zeros(len(rows)), -np.repeat(heights, count)]),
        bounds=[*bounds, *[(0, None)] * count],
    )
    if not result.success:
        return None
    factors: Floats = np.clip(result.x[:count], *bounds.T)
    # Shrinking every weight to nothing meets any demand within the solver's tolerance.
    return factors if (rows @ factors >= -1e-4 * np.abs(rows) @ factors).all() else None
