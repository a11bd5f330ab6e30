"""Find where an environment keeps its state, and prove that snapshots of it are faithful."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from rewardlint.envs.simulator import Simulator, StepFault
from rewardlint.envs.snapshots import Layout, Slot, Snapshots, attributes, fingerprint, is_plain
from rewardlint.evidence.base import Floats

WATCHED_EPISODES = 4
WATCHED_STEPS = 30
CHECKED_STEPS = 8


def walk(sim: Simulator, actions: Sequence[Any], rng: np.random.Generator) -> list[tuple[Any, ...]]:
    """Step from the present state. Gives observation, reward and both flags, until an end or a fault."""
    steps = []
    for action in actions:
        try:
            seen, reward, terminated, truncated = sim.step(legal(sim, action, rng))
        except StepFault:
            break
        steps.append((seen.tobytes(), reward, bool(terminated), bool(truncated)))
        if terminated or truncated:
            break
    return steps


def step_table(sim: Simulator, actions: Sequence[Any]) -> Floats:
    """A row for each step that `walk` takes: the observation, and last the reward."""
    steps = walk(sim, actions, np.random.default_rng(0))
    return np.array([np.append(np.frombuffer(seen), reward) for seen, reward, *_ in steps], ndmin=2)


def legal(sim: Simulator, action: Any, rng: np.random.Generator) -> Any:
    return action if sim.mask is None else sim.actions.allowed(action, sim.mask, rng)


def find_layout(sim: Simulator, rng: np.random.Generator) -> Layout | None:
    """None if the state cannot be saved and restored exactly."""
    if hasattr(sim.env.unwrapped, "simulator_class"):  # Its state is a whole batch's.
        return None
    first: dict[Slot, tuple[Any, Hashable]] = {}
    changing: set[Slot] = set()
    mutable: dict[Slot, bool] = {}
    foreign: set[Slot] = set()

    def watch() -> bool:
        for slot, value in attributes(sim.env):
            if slot in foreign and first[slot][0] is value:
                continue
            mark = fingerprint(value)
            old, old_mark = first.setdefault(slot, (value, mark))
            if mark is None:
                foreign.add(slot)
            if not is_plain(value):
                mutable[slot] = mutable.get(slot, True) and isinstance(value, np.ndarray)
            elif slot in mutable or not is_plain(old):
                mutable[slot] = False
            if mark != old_mark or (old is not value and not is_plain(value)):
                changing.add(slot)
                if not is_plain(value) and is_plain(old):
                    mutable[slot] = False
        # Putting back a handle to a physics body that has since been destroyed would crash the process.
        return foreign.isdisjoint(changing)

    for _ in range(WATCHED_EPISODES):
        sim.reset(int(rng.integers(2**31)))
        for steps in (0, 1, WATCHED_STEPS):
            played = walk(sim, sim.actions.natives(sim.actions.sample(rng, steps)), rng) if steps else []
            if not watch():
                return None
            if played and any(played[-1][2:]):
                break
    # Small containers that never changed may yet do so on a rare event, such as an inventory.
    copied = sorted(slot for slot in mutable if slot in changing or _is_small_container(first[slot][0]))
    layout = Layout(
        arrays=tuple(slot for slot in copied if mutable[slot]),
        objects=tuple(slot for slot in copied if not mutable[slot]),
        plain=tuple(sorted(first.keys() - mutable.keys())),
        moving=tuple(sorted(changing - mutable.keys())),
    )
    return layout if all(_restores(sim, layout, rng) for _ in range(WATCHED_EPISODES)) else None


def _is_small_container(value: Any) -> bool:
    if isinstance(value, dict):
        return len(value) <= 16 and not any(
            isinstance(item, float | str | dict | list) for item in value.values()
        )
    return isinstance(value, list | set) and len(value) <= 2


def _restores(sim: Simulator, layout: Layout, rng: np.random.Generator) -> bool:
    """Save in mid-episode, since at reset even a wrong copy looks right."""
    snapshots = Snapshots(sim.env, layout)
    actions = sim.actions.natives(sim.actions.sample(rng, 2 * CHECKED_STEPS))
    seed = int(rng.integers(2**31))
    sim.reset(seed)
    lead = max(len(walk(sim, actions[:CHECKED_STEPS], np.random.default_rng(0))) // 2, 0)
    sim.reset(seed)
    walk(sim, actions[:lead], np.random.default_rng(0))
    saved, mask = snapshots.save(), sim.mask
    outcomes = []
    for attempt in range(3):
        if attempt == 2:
            sim.reset(seed // 2)
        if attempt:
            snapshots.restore(saved)
        sim.mask = mask
        sim.randomness.reseed(seed)
        outcomes.append(walk(sim, actions[CHECKED_STEPS:], np.random.default_rng(0)))
        if outcomes[-1] != outcomes[0]:
            return False
    return True
