"""Find out how an environment can be taken back, and whether a planner could then see its future."""

import copy
from typing import Any

import numpy as np

from rewardlint.envs.checkpoints import Checkpoints, Rewinding
from rewardlint.envs.contents import Unsavable
from rewardlint.envs.layers import layers
from rewardlint.envs.simulator import Simulator
from rewardlint.envs.snapshots import Slot, attributes, fingerprint
from rewardlint.envs.tensors import is_tensor
from rewardlint.evidence.base import Floats
from rewardlint.probes.lab import Lab
from rewardlint.probes.state import step_table, walk
from rewardlint.probes.tapes import plays_a_tape

TRIALS = 4
CHECKED_STEPS = 12
OTHER_EPISODES = 12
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
    return [] if plays_a_tape(lab, Checkpoints(sim, rewinding)) else [rewinding]


def _random_actions(lab: Lab, sim: Simulator, count: int) -> list[Any]:
    return sim.actions.natives(sim.actions.sample(lab.rng, count).repeat(3, axis=0)[:count])


def _alike(first: Floats, second: Floats) -> bool:
    return first.shape == second.shape and np.allclose(first, second, TOLERANCE, TOLERANCE, equal_nan=True)


def _is_faithful(lab: Lab, sim: Simulator, saved: bool) -> bool:
    """Save in mid-episode, since at reset even a wrong copy looks right."""
    checkpoints = Checkpoints(sim, Rewinding(saved))
    for trial in range(TRIALS):
        seed, actions = lab.search_seed(), _random_actions(lab, sim, (trial + 2) * CHECKED_STEPS)
        checkpoints.reset(seed)
        whole = step_table(sim, actions)
        lead = len(whole) // 2
        seen = checkpoints.reset(seed)
        walk(sim, actions[:lead], np.random.default_rng(0))
        try:
            point = checkpoints.save(lead, seen)
        except Unsavable:
            return False
        real = step_table(sim, actions[lead:])
        checkpoints.imagine(point, seed)
        step_table(sim, _random_actions(lab, sim, 3 * CHECKED_STEPS))
        checkpoints.resume(point)
        if not _alike(real, step_table(sim, actions[lead:])):
            return False
    return True


def _is_noisy(lab: Lab, sim: Simulator) -> bool:
    drew = []
    for _ in range(TRIALS):
        sim.reset(lab.search_seed())
        before = sim.randomness.fingerprint()
        step_table(sim, _random_actions(lab, sim, 4))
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
                # Torch refuses to copy a tensor that has a history.
                drawn.setdefault(slot, []).append(
                    copy.deepcopy(value.detach() if is_tensor(value) else value)
                )
        step_table(sim, _random_actions(lab, sim, 3))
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
            usual = step_table(sim, actions)
            sim.reset(seed)
            own[slot[1]] = copy.deepcopy(value)
            changed.append(not _alike(usual[:, :-1], step_table(sim, actions)[:, :-1]))
    return sum(changed) > len(changed) / 2
