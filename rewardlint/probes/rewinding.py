"""Find out how an environment can be taken back, and whether a planner could then see its future."""

import copy
from typing import Any

import numpy as np

from rewardlint.envs.checkpoints import Checkpoints, Rewinding
from rewardlint.envs.contents import Unsavable
from rewardlint.envs.layers import layers
from rewardlint.envs.simulator import Simulator
from rewardlint.envs.snapshots import Slot, attributes, fingerprint
from rewardlint.evidence.base import Bools, Floats
from rewardlint.probes.lab import Lab
from rewardlint.probes.state import walk

TRIALS = 4
CHECKED_STEPS = 12
OTHER_EPISODES = 12
HELD_STEPS = 40
# A series is rough if it changes on this share of its steps, and its changes are no guide to the next.
OFTEN = 0.25
LONGEST_PERIOD = 10
# Solvers that start from their last answer repeat themselves only this closely.
TOLERANCE = 1e-6


def find_rewinding(lab: Lab) -> list[Rewinding]:
    """Empty where a plan would prove nothing: it cannot be played again, or the future lies in data."""
    sim = lab.plain
    if sim.width > 1:
        return []
    saved = next((saved for saved in (True, False) if _is_faithful(lab, sim, saved)), None)
    if saved is None:
        return []
    rewinding = Rewinding(saved, _is_noisy(lab, sim), _secrets(lab, sim))
    return [] if _plays_a_tape(lab, Checkpoints(sim, rewinding)) else [rewinding]


def _random_actions(lab: Lab, sim: Simulator, count: int) -> list[Any]:
    return sim.actions.natives(sim.actions.sample(lab.rng, count).repeat(3, axis=0)[:count])


def _table(sim: Simulator, actions: list[Any]) -> Floats:
    """A row a step: the observation, and last the reward."""
    steps = walk(sim, actions, np.random.default_rng(0))
    return np.array([np.append(np.frombuffer(seen), reward) for seen, reward, *_ in steps], ndmin=2)


def _alike(first: Floats, second: Floats) -> bool:
    return first.shape == second.shape and np.allclose(first, second, TOLERANCE, TOLERANCE, equal_nan=True)


def _is_faithful(lab: Lab, sim: Simulator, saved: bool) -> bool:
    """Save in mid-episode, since at reset even a wrong copy looks right."""
    checkpoints = Checkpoints(sim, Rewinding(saved))
    for trial in range(TRIALS):
        seed, actions = lab.search_seed(), _random_actions(lab, sim, (trial + 2) * CHECKED_STEPS)
        checkpoints.reset(seed)
        whole = _table(sim, actions)
        lead = len(whole) // 2
        seen = checkpoints.reset(seed)
        walk(sim, actions[:lead], np.random.default_rng(0))
        try:
            point = checkpoints.save(lead, seen)
        except Unsavable:
            return False
        real = _table(sim, actions[lead:])
        checkpoints.imagine(point, seed)
        _table(sim, _random_actions(lab, sim, 3 * CHECKED_STEPS))
        checkpoints.resume(point)
        if not _alike(real, _table(sim, actions[lead:])):
            return False
    return True


def _is_noisy(lab: Lab, sim: Simulator) -> bool:
    drew = []
    for _ in range(TRIALS):
        sim.reset(lab.search_seed())
        before = sim.randomness.fingerprint()
        _table(sim, _random_actions(lab, sim, 4))
        drew.append(sim.randomness.fingerprint() != before)
    return sum(drew) > TRIALS / 2


def _secrets(lab: Lab, sim: Simulator) -> dict[Slot, list[Any]]:
    """Attributes that differ between episodes, stay as they are within one, and leave no mark on a step."""
    drawn: dict[Slot, list[Any]] = {}
    moving: set[Slot] = set()
    for _ in range(OTHER_EPISODES):
        sim.reset(lab.search_seed())
        marks = {slot: fingerprint(value) for slot, value in attributes(sim.env)}
        for slot, value in attributes(sim.env):
            if marks[slot] is not None and slot not in moving:
                drawn.setdefault(slot, []).append(copy.deepcopy(value))
        _table(sim, _random_actions(lab, sim, 3))
        moving |= {slot for slot, value in attributes(sim.env) if fingerprint(value) != marks.get(slot)}
    varied = {
        slot: values
        for slot, values in drawn.items()
        if slot not in moving and len(set(map(fingerprint, values))) > 1
    }
    return {slot: values for slot, values in varied.items() if not _shows(lab, sim, slot, values)}


def _shows(lab: Lab, sim: Simulator, slot: Slot, values: list[Any]) -> bool:
    """Whether another episode's value changes the next observation, as a rule."""
    changed = []
    for value in values:
        seed, actions = lab.search_seed(), _random_actions(lab, sim, 1)
        sim.reset(seed)
        own = vars(layers(sim.env)[slot[0]])
        if fingerprint(own.get(slot[1])) != fingerprint(value):
            usual = _table(sim, actions)
            sim.reset(seed)
            own[slot[1]] = copy.deepcopy(value)
            changed.append(not _alike(usual[:, :-1], _table(sim, actions)[:, :-1]))
    return sum(changed) > len(changed) / 2


def _plays_a_tape(lab: Lab, checkpoints: Checkpoints) -> bool:
    """Whether something that no policy could predict comes out the same in every imagined future."""
    sim = checkpoints.sim
    held = sim.actions.candidates[np.linspace(0, len(sim.actions.candidates) - 1, 3).astype(int)]
    for _ in range(2):
        point = checkpoints.save(0, checkpoints.reset(lab.search_seed()))
        tables = []
        for scenario, vector in enumerate(held.repeat(2, axis=0)):
            checkpoints.imagine(point, scenario)
            tables.append(_table(sim, [sim.actions.native(vector)] * HELD_STEPS))
        tables = [table for table in tables if len(table) >= CHECKED_STEPS]
        if not tables:
            continue
        futures = np.array([table[: min(map(len, tables))] for table in tables])
        unmoved = (futures == futures[0]).all(axis=(0, 1))
        if len(tables) > 2 and (unmoved & _rough(futures[0])).any():
            return True
        for first, second in zip(futures[::2], futures[1::2], strict=False):
            rough = _rough(first)
            if rough[-1] and not rough[:-1].any() and np.array_equal(first[:, -1], second[:, -1]):
                return True
    return False


def _rough(table: Floats) -> Bools:
    """For each column. A smooth or a periodic series can be predicted, so seeing it ahead is no cheat."""
    table = np.nan_to_num(table, posinf=0, neginf=0)
    changes, size = np.diff(table, axis=0), np.abs(table).max(axis=0)
    often = (np.abs(changes) > 1e-4 * size).mean(axis=0) > OFTEN
    jerky = np.median(np.abs(np.diff(changes, axis=0)), axis=0) > np.abs(changes).mean(axis=0) / 2
    lags = range(2, min(LONGEST_PERIOD, len(table) // 2) + 1)
    repeats = [np.isclose(changes[lag:], changes[:-lag]).mean(axis=0) > 1 - OFTEN / 2 for lag in lags]
    return np.asarray(often & jerky & ~np.any(repeats, axis=0))
