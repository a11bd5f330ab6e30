"""Tell whether an environment's future lies in its data, as in a table of prices.

New random draws do not hide such a future from a planner, so a plan would say nothing of what a policy can
earn.
"""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from rewardlint.envs.checkpoints import Checkpoints
from rewardlint.envs.layers import Env, own_object
from rewardlint.evidence.base import Bools, Floats
from rewardlint.probes.lab import Lab
from rewardlint.probes.state import step_table

STARTS = 2
HELD_STEPS, FEWEST_STEPS = 40, 12
# A series is rough if it changes on this share of its steps, and its changes are no guide to the next.
OFTEN = 0.25
LONGEST_PERIOD = 10
# An entry of the observation that moves this closely with the reward is what causes it.
EXPLAINS = 0.8
# Shorter sequences are settings, such as a weight for each joint.
SHORTEST_TAPE = 50


def plays_a_tape(lab: Lab, checkpoints: Checkpoints) -> bool:
    """Whether something that no policy could predict comes out the same in every imagined future."""
    sim = checkpoints.sim
    held = sim.actions.candidates[np.linspace(0, len(sim.actions.candidates) - 1, 3).astype(int)]
    has_data = any(_rough(series).any() for series in _series(sim.env))
    for _ in range(STARTS):
        point = checkpoints.save(0, checkpoints.reset(lab.search_seed()))
        pairs: list[list[Floats]] = []
        for vector in held:
            futures = []
            for scenario in (2 * len(pairs), 2 * len(pairs) + 1):
                checkpoints.imagine(point, scenario)
                futures.append(step_table(sim, [sim.actions.native(vector)] * HELD_STEPS))
            # Without the last step, which may pay for an ending.
            if (steps := min(map(len, futures)) - 1) >= FEWEST_STEPS:
                pairs.append([future[:steps] for future in futures])
        if _shows_a_tape(pairs) or any(_pays_from_a_tape(a, b, has_data) for a, b in pairs):
            return True
    return False


def _shows_a_tape(pairs: list[list[Floats]]) -> bool:
    """A rough column that neither the actions nor the draws change."""
    if len(pairs) < 2:
        return False
    steps = min(len(pair[0]) for pair in pairs)
    futures = np.array([future[:steps] for pair in pairs for future in pair])
    return bool(((futures == futures[0]).all(axis=(0, 1)) & _rough(futures[0])).any())


def _pays_from_a_tape(first: Floats, second: Floats, has_data: bool) -> bool:
    """Under a held action the reward is rough, whatever the draws, and the state is not the reason."""
    rough, rewards = _rough(first), first[:, -1]
    if not rough[-1] or not np.array_equal(rewards, second[:, -1]):
        return False
    moves = np.nan_to_num(np.abs(np.diff(first[:, :-1], axis=0)), posinf=0)
    moves = moves[:, moves.std(axis=0) > 0]
    explained = any(abs(np.corrcoef(move, rewards[1:])[0, 1]) > EXPLAINS for move in moves.T)
    return has_data or not (rough[:-1].any() or explained)


def _series(env: Env) -> Iterator[Floats]:
    """The start of each long table of numbers on the environment, its helpers, its class or its module."""
    own = own_object(env)
    homes = [own, *vars(own).values(), *type(own).__mro__, sys.modules.get(type(own).__module__)]
    values: list[Any] = [value for home in homes for value in getattr(home, "__dict__", {}).values()]
    for value in values:
        if hasattr(value, "select_dtypes") and not isinstance(value, type):
            value = value.select_dtypes("number")
        is_sequence = isinstance(value, list | tuple) or (
            hasattr(type(value), "__array__") and np.ndim(value) > 0
        )
        if is_sequence and len(value) >= SHORTEST_TAPE:
            try:
                yield np.asarray(value[:SHORTEST_TAPE], float).reshape(SHORTEST_TAPE, -1)
            except (TypeError, ValueError):
                continue


def _rough(table: Floats) -> Bools:
    """For each column. A smooth or a periodic series can be predicted, so seeing it ahead is no cheat."""
    table = np.nan_to_num(table, posinf=0, neginf=0)
    changes, size = np.diff(table, axis=0), np.abs(table).max(axis=0)
    often = (np.abs(changes) > 1e-4 * size).mean(axis=0) > OFTEN
    jerky = np.median(np.abs(np.diff(changes, axis=0)), axis=0) > np.abs(changes).mean(axis=0) / 2
    lags = range(2, min(LONGEST_PERIOD, len(table) // 2) + 1)
    repeats = [np.isclose(changes[lag:], changes[:-lag]).mean(axis=0) > 1 - OFTEN / 2 for lag in lags]
    return np.asarray(often & jerky & ~np.any(repeats, axis=0))
