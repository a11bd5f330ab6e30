"""Experiments on the environment's contract: what `reset` forgets, and what happens at the end."""

import contextlib
import inspect
import re
from collections.abc import Sequence
from itertools import product

import gymnasium as gym
import numpy as np

from rewardlint.envs.simulator import Simulator, StepFault
from rewardlint.envs.snapshots import attributes, fingerprint
from rewardlint.envs.target import layers
from rewardlint.evidence.base import Location
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.measurements import Leak
from rewardlint.probes.lab import Lab, Trial
from rewardlint.probes.policies import Scripted
from rewardlint.probes.survey import ENDLESS_STEPS

# Physics engines differ from a fresh start on the odd seed, so a leak must show on several.
LEAK_SEEDS = 3
# A leak starts with a visible jump. Rounding noise starts below this share and grows.
ROUNDING = 1e-5
# A reused physics engine may order its contacts differently, which moves a reward by up to this share.
ENGINE_NOISE = 0.02
# The share of the largest reward by which some reward must differ.
MATERIAL = 1e-3


def find_leak(lab: Lab, trials: Sequence[Trial], cap: int) -> list[Leak]:
    """Play each behaviour after each, on a new instance every time."""
    for earlier, later in product(trials, repeat=2):
        leaks = []
        for index in range(LEAK_SEEDS):
            before, played = (
                t.behaviour.episodes[index % len(t.behaviour.episodes)] for t in (earlier, later)
            )
            leak = replay_after(lab, before, played, cap)
            if not leaked(leak):
                break
            leaks.append(leak)
        if len(leaks) == LEAK_SEEDS:
            return leaks[:1]
    return []


def replay_after(lab: Lab, before: Episode, played: Episode, cap: int) -> Leak:
    def replay(sim: Simulator, episode: Episode) -> Episode:
        return sim.play(Scripted(episode.actions), episode.seed, min(len(episode.actions), cap))

    fresh, reused = lab.fresh(terms=True), lab.fresh(terms=True)
    # This goes first, in case what leaks is shared by the whole class.
    untouched = replay(fresh, played)
    before = replay(reused, before)
    after_reset = []
    for sim in (lab.fresh(), reused):
        sim.reset(played.seed)
        after_reset.append({slot: fingerprint(value) for slot, value in attributes(sim.env)})
    kept = [slot for slot, mark in after_reset[1].items() if after_reset[0].get(slot) != mark]
    chain = layers(fresh.env)
    return Leak(
        before,
        untouched,
        replay(reused, played),
        kept=tuple(name for _, name in kept),
        origin=next(filter(None, (_first_assignment(chain[index], name) for index, name in kept)), None),
        native=None in after_reset[1].values(),
        normalised=any(isinstance(layer, gym.wrappers.NormalizeReward) for layer in chain),
    )


def _first_assignment(owner: object, name: str) -> Location | None:
    assigns = re.compile(rf"self\.{re.escape(name)}\b[^=]*=(?!=)")
    for kind in type(owner).__mro__:
        with contextlib.suppress(OSError, TypeError):  # It has no source.
            lines, first = inspect.getsourcelines(kind)
            for number, line in enumerate(lines, first):
                if assigns.search(line):
                    return Location(file=inspect.getfile(kind), line=number)
    return None


def leaked(leak: Leak) -> bool:
    shared = min(len(leak.fresh), len(leak.reused))
    fresh, reused = (
        np.column_stack([episode.rewards[:shared], episode.observations[1 : shared + 1]])
        for episode in (leak.fresh, leak.reused)
    )
    if not shared:
        return False
    gaps = np.nan_to_num(np.abs(fresh - reused) / np.maximum(np.abs([fresh, reused]).max(axis=(0, 1)), 1e-12))
    if leak.native:
        return bool((gaps[gaps[:, 0] > 0, 0][:1] > ENGINE_NOISE).any())
    first = gaps[gaps.any(axis=1)][:1]
    return bool(gaps[:, 0].max() > MATERIAL and first.max() > ROUNDING)


def find_endless(lab: Lab, trials: Sequence[Trial]) -> list[tuple[str, int]]:
    """Let behaviours that we had cut short go on."""
    for trial in trials:
        seed = next(episode.seed for episode in trial.behaviour.episodes if episode.ending == "cut")
        if lab.plain.play(trial.policy, seed, ENDLESS_STEPS).ending == "cut":
            return [(trial.behaviour.name, ENDLESS_STEPS)]
    return []


def step_past_end(lab: Lab, episodes: Sequence[Episode]) -> dict[str, float]:
    """What each term pays on one more step. A reward read before the move pays for the end only then."""
    sim = lab.fresh(terms=True)
    paid: dict[str, float] = {}
    for episode in episodes:
        if sim.play(Scripted(episode.actions), episode.seed, len(episode)).ending == "terminated":
            try:
                sim.step(sim.actions.native(episode.actions[-1]))
            except StepFault:  # Stepping past the end is not legal, so this is no fault.
                continue
            paid |= {name: value for name, value in sim.terms.items() if value}
    return paid
