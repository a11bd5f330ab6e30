"""Tell real state from step counters and bookkeeping, by moving values between saved states."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rewardlint.envs.simulator import Simulator, StepFault
from rewardlint.envs.snapshots import Layout, Slot, Snapshot, Snapshots, StateKeys, fingerprint
from rewardlint.evidence.base import Bools, Floats
from rewardlint.evidence.measurements import HiddenVariable
from rewardlint.probes.lab import Lab
from rewardlint.probes.state import find_layout, legal, walk

SAMPLE_STEPS = 1500
SWAPS = 14
FOLLOWED_STEPS = 5
# An attribute with no effect is left out of the state only if it has more values than this. One with
# fewer may be a flag that matters rarely, and costs little to keep.
FEW_VALUES = 8
# If more than this share of sampled states are new, there are too many to list.
NOVELTY = 0.93
# A hidden variable moves the reward by this share of its spread, and the observation explains less
# than this share of its variance.
HIDDEN_EFFECT = 0.2
HIDDEN_FIT = 0.5
# With more observations than this, a failure to predict something from them shows nothing.
MAX_PREDICTORS = 16


@dataclass(frozen=True)
class Anatomy:
    layout: Layout
    # Left out of a state's key.
    ignored: frozenset[Slot]
    # Step counters that the observation does not show, with their values at reset.
    counters: Mapping[Slot, Any]
    hidden: tuple[HiddenVariable, ...]
    # The reward does not depend on anything ignored.
    faithful: bool
    listable: bool


@dataclass(frozen=True)
class _Sample:
    episode: int
    t: int
    snapshot: Snapshot
    mask: Bools | None
    seen: Floats
    action: Any
    reward: float


@dataclass
class _Effect:
    """What changing one attribute did."""

    observed: bool = False
    matters: bool = False
    gaps: tuple[float, ...] = ()
    term: str | None = None


def examine(lab: Lab) -> Anatomy | None:
    """None if the environment's state cannot be saved."""
    sim = lab.fresh(terms=True)
    layout = find_layout(sim, lab.rng)
    if layout is None:
        return None
    snapshots = Snapshots(sim.env, layout)
    samples = _sample(lab, sim, snapshots)
    if not samples:
        return None
    rewards = np.array([sample.reward for sample in samples])
    slots = (*layout.moving, *layout.arrays, *layout.objects)
    values: dict[Slot, list[Any]] = {slot: [] for slot in slots}
    for sample in samples:
        snapshots.restore(sample.snapshot)
        for slot in slots:
            values[slot].append(snapshots.get(slot))

    ignored, counters, hidden, faithful = set(), {}, [], True
    for slot in slots:
        marks = [fingerprint(value) for value in values[slot][::5]]
        if len(set(marks)) == 1 and slot not in layout.moving:
            continue
        # A state made of two may have a mask that we cannot know, so masked ones are only looked at.
        if any(sample.mask is not None for sample in samples) and not _counts_steps(values[slot], samples):
            ignored |= {slot} if _keeps_books(values[slot], samples) else set()
            continue
        effect = _swap(lab, sim, snapshots, samples, slot, values[slot], rewards)
        if not effect.observed and _counts_steps(values[slot], samples):
            counters[slot] = values[slot][0]
            faithful &= not effect.matters
        if slot in counters or (not effect.matters and len(set(marks)) > FEW_VALUES):
            ignored.add(slot)
        material = [gap for gap in effect.gaps if gap > HIDDEN_EFFECT * rewards.std()]
        if (
            material
            and not effect.observed
            and _is_hidden_history(sim, snapshots, samples, slot, values[slot])
        ):
            hidden.append(HiddenVariable(slot[1], max(material), effect.term))

    key, keys = StateKeys(snapshots, ignored), set()
    try:
        for sample in samples:
            snapshots.restore(sample.snapshot)
            keys.add(key())
    except (TypeError, RecursionError):  # State that cannot be hashed cannot be listed.
        keys = set()
    continuous = any(isinstance(values[slot][0], float) for slot in layout.moving if slot not in ignored)
    listable = bool(keys) and (len(keys) < NOVELTY * len(samples) or not (continuous or layout.arrays))
    return Anatomy(layout, frozenset(ignored), counters, tuple(hidden), faithful, listable)


def _sample(lab: Lab, sim: Simulator, snapshots: Snapshots) -> list[_Sample]:
    """Mostly short episodes, for many different starts, and a few long ones."""
    samples: list[_Sample] = []
    for episode in range(SAMPLE_STEPS):
        if len(samples) >= SAMPLE_STEPS or not lab.has_time():
            break
        seen = sim.reset(lab.search_seed())
        length = 150 if episode % 8 == 0 else 20
        vectors = sim.actions.sample(lab.rng, length).repeat(1 + episode % 3, axis=0)[:length]
        for t, wanted in enumerate(sim.actions.natives(vectors)):
            saved, mask, action = snapshots.save(), sim.mask, legal(sim, wanted, lab.rng)
            try:
                following, reward, terminated, truncated = sim.step(action)
            except StepFault:
                break
            samples.append(_Sample(episode, t, saved, mask, seen, action, reward))
            seen = following
            if terminated or truncated:
                break
    return samples


def _swap(
    lab: Lab,
    sim: Simulator,
    snapshots: Snapshots,
    samples: Sequence[_Sample],
    slot: Slot,
    values: Sequence[Any],
    rewards: Floats,
) -> _Effect:
    """Play on from saved states with and without another state's value in this slot."""
    unusual = np.argsort(-np.abs(rewards - np.median(rewards)))[: SWAPS // 2]
    effect = _Effect()
    for at in (*unusual, *lab.rng.integers(len(samples), size=SWAPS // 2)):
        sample, own = samples[at], fingerprint(values[at])
        donors = lab.rng.integers(len(samples), size=30)
        alike = (d for d in donors if np.array_equal(samples[d].mask, sample.mask))
        donor = next((samples[d] for d in alike if fingerprint(values[d]) != own), None)
        if donor is None:
            continue
        later = sim.actions.natives(sim.actions.sample(lab.rng, FOLLOWED_STEPS))
        outcomes = []
        for source in (sample, donor):
            snapshots.restore(source.snapshot)
            value = snapshots.get(slot)
            snapshots.restore(sample.snapshot)
            snapshots.set(slot, value)
            sim.mask = sample.mask
            sim.randomness.reseed(int(at))
            steps = walk(sim, [sample.action], lab.rng)
            terms = sim.terms
            if steps and not any(steps[0][2:]):
                steps += walk(sim, later, np.random.default_rng(0))
            outcomes.append((steps, terms))
        (usual, usual_terms), (changed, changed_terms) = outcomes
        if not usual or not changed:
            effect.matters = effect.observed = True
            continue
        effect.observed |= usual[0][0] != changed[0][0]
        # The last step is left out where only one of them ended, as a time limit would make it.
        shared = min(len(usual), len(changed)) - (len(usual) != len(changed))
        effect.matters |= effect.observed or [s[:2] for s in usual[:shared]] != [
            s[:2] for s in changed[:shared]
        ]
        effect.matters |= usual[-1][2] != changed[-1][2] and not _counts_steps(values, samples)
        gap = abs(usual[0][1] - changed[0][1])
        if gap > 0 and usual[0][2:] == changed[0][2:]:
            effect.gaps += (gap,)
            moved = {
                n: abs(usual_terms.get(n, 0) - changed_terms.get(n, 0)) for n in usual_terms | changed_terms
            }
            effect.term = max(moved, key=moved.__getitem__, default=None)
    return effect


def _counts_steps(values: Sequence[Any], samples: Sequence[_Sample]) -> bool:
    if not all(isinstance(value, int | float | np.number) for value in values):
        return False
    numbers, t = np.array(values, float), np.array([sample.t for sample in samples])
    pace = (numbers[t.argmax()] - numbers[0]) / max(t.max(), 1)
    return bool(pace != 0 and np.allclose(numbers, numbers[0] + pace * t))


def _keeps_books(values: Sequence[Any], samples: Sequence[_Sample]) -> bool:
    """It is a log with an entry a step, or the running total of the reward."""
    if all(isinstance(value, list) for value in values):
        return _counts_steps([len(value) for value in values], samples)
    if not all(isinstance(value, int | float | np.number) for value in values):
        return False
    within = np.diff([sample.episode for sample in samples]) == 0
    rewards = np.array([sample.reward for sample in samples[:-1]])
    return bool(rewards.any() and np.allclose(np.diff(np.array(values, float))[within], rewards[within]))


def _is_hidden_history(
    sim: Simulator, snapshots: Snapshots, samples: Sequence[_Sample], slot: Slot, values: Sequence[Any]
) -> bool:
    """It follows from what happened earlier in the episode, and not from the present observation."""
    try:
        target = np.array([np.ravel(np.asarray(value, float)) for value in values if value is not None])
    except (TypeError, ValueError):
        return False
    kept = [sample for sample, value in zip(samples, values, strict=True) if value is not None]
    episodes = np.array([sample.episode for sample in kept])
    moves = (np.diff(target, axis=0) != 0).any(axis=1) & (np.diff(episodes) == 0)
    if not moves.any() or not np.isfinite(target).all():
        return False
    for at in np.flatnonzero(moves)[:SWAPS]:
        snapshots.restore(kept[at].snapshot)
        sim.mask = kept[at].mask
        sim.randomness.reseed(int(at))
        walk(sim, [kept[at].action], np.random.default_rng(0))
        moved = np.ravel(np.asarray(snapshots.get(slot), float))
        seen_again = sim.flattener.read(sim.observation)
        if np.array_equal(seen_again, kept[at + 1].seen) and not np.array_equal(moved, target[at + 1]):
            return False  # It is drawn at random: noise, not history.
    seen = np.array([sample.seen for sample in kept])
    seen = seen[:, seen.std(axis=0) > 0]
    if seen.shape[1] > MAX_PREDICTORS or not sim.flattener.whole or not np.isfinite(seen).all():
        return False
    return _explained(seen, target, episodes % 2 == 0) < HIDDEN_FIT


def _explained(seen: Floats, target: Floats, train: Bools) -> float:
    """The best share of variance that a regression or the nearest neighbour explains on other episodes."""
    if train.all() or not train.any():
        return 1.0
    x = (seen - seen.mean(axis=0)) / seen.std(axis=0)
    rows, columns = np.triu_indices(x.shape[1])
    linear = np.column_stack([np.ones(len(x)), x])
    guesses = []
    for inputs in (linear, np.column_stack([linear, np.abs(seen), x[:, rows] * x[:, columns]])):
        guesses.append(inputs[~train] @ np.linalg.lstsq(inputs[train], target[train], rcond=1e-6)[0])
    distances = (x[train] ** 2).sum(axis=1) - 2 * x[~train] @ x[train].T
    guesses.append(target[train][distances.argmin(axis=1)])
    error = min(float(((guess - target[~train]) ** 2).mean(axis=0).sum()) for guess in guesses)
    return 1 - error / float(target.var(axis=0).sum())
