"""Read Gymnasium's transition tables: `P[state][action]` lists (probability, next, reward, terminated)."""

import math
import operator
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rewardlint.mdp.model import Model

# Thirds typed as 0.333 pass; a forgotten outcome does not.
PROBABILITY_SLACK = 2e-3


def model_from_table(P: Any, state_count: int, action_count: int, start: ArrayLike) -> Model:
    """Both levels of `P` may be dicts or lists, and what is missing or empty is not allowed.

    `start` is a state, or each state's probability. A malformed table raises ValueError.
    """
    rows = [
        (state, action, *outcome)
        for state, actions in _numbered(P, state_count, "P")
        for action, outcomes in _numbered(actions, action_count, f"P[{state}]")
        for outcome in _outcomes(outcomes, state_count, f"P[{state}][{action}]")
    ]
    if not rows:
        raise ValueError("P has no transitions")
    state, action, probability, next_state, reward, terminated = map(np.array, zip(*rows, strict=True))
    begin = _start(start, state_count)
    return Model(state_count, action_count, begin, state, action, next_state, probability, reward, terminated)


def _numbered(level: Any, count: int, where: str) -> Iterator[tuple[int, Any]]:
    if not isinstance(level, Mapping | list | tuple | np.ndarray):
        raise ValueError(f"{where} must be a dict or a list, not {type(level).__name__}")
    for key, entry in level.items() if isinstance(level, Mapping) else enumerate(level):
        if entry is not None:
            yield _index(key, count, f"a key of {where}"), entry


def _index(value: Any, count: int, what: str) -> int:
    if not isinstance(value, int | np.integer) or not 0 <= value < count:
        raise ValueError(f"{what} is {value!r}; it must be an integer from 0 to {count - 1}")
    return operator.index(value)


def _outcomes(listed: Any, state_count: int, where: str) -> list[tuple[float, int, float, bool]]:
    try:
        outcomes = [(float(chance), to, float(reward), bool(ends)) for chance, to, reward, ends in listed]
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{where} must list (probability, next state, reward, terminated): {error}"
        ) from None
    chances = [chance for chance, *_ in outcomes]
    total = sum(chances)
    if outcomes and not (min(chances) >= 0 and abs(total - 1) <= PROBABILITY_SLACK):
        raise ValueError(f"the probabilities in {where} must be at least 0 and add up to 1: {chances}")
    if not all(math.isfinite(reward) for chance, _, reward, _ in outcomes if chance):
        raise ValueError(f"{where} has a reward that is NaN or infinite")
    return [
        (chance / total, _index(to, state_count, f"a next state in {where}"), reward, ends)
        for chance, to, reward, ends in outcomes
        if chance
    ]


def _start(start: ArrayLike, state_count: int) -> np.ndarray:
    chances = np.asarray(start)
    if chances.ndim == 0:
        chances = np.bincount([_index(chances.item(), state_count, "the start")], minlength=state_count)
    if chances.shape != (state_count,) or not (chances.min() >= 0 and 0 < chances.sum() < np.inf):
        raise ValueError(f"the start must be a state, or a probability for each of the {state_count} states")
    return np.asarray(chances / chances.sum(), dtype=float)
