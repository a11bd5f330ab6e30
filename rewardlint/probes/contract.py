"""Experiments on how episodes end."""

import contextlib
from collections.abc import Iterator, Sequence, Sized
from types import FunctionType
from typing import Any

import numpy as np

from rewardlint.envs.layers import layers
from rewardlint.envs.simulator import OutOfTime, Policy, Simulator, StepFault
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.measurements import Endurance
from rewardlint.evidence.witness import MAX_STEPS
from rewardlint.probes.lab import Lab, Trial
from rewardlint.probes.policies import Noise, Scripted, repeating
from rewardlint.probes.survey import ENDLESS_STEPS

# It takes this many episodes that end on one step to show a time limit.
ENDING_TOGETHER = 3


def play_to_the_end(lab: Lab, trials: Sequence[Trial], limit: int | None) -> Endurance:
    """Let behaviours that we had cut short go on, until the environment itself ends one."""
    cap = min(limit or max(ENDLESS_STEPS, 2 + max(_possible_limits(lab.plain), default=0)), MAX_STEPS)
    ended: list[Episode] = []
    with contextlib.suppress(OutOfTime):
        for trial in trials:
            seed = next(episode.seed for episode in trial.behaviour.episodes if episode.ending == "cut")
            episode = lab.play(trial.policy, seed, cap, terms=False)
            if episode.ending == "cut":
                return Endurance(endless=None if limit else (trial.behaviour.name, cap))
            if episode.ending != "terminated":
                return Endurance()
            ended.append(episode)
        # A time limit that is reported as `terminated` ends other behaviours on the same step.
        longest, still = max(map(len, ended)), lab.plain.actions.candidates
        others: list[Policy] = [Noise(), repeating(still[len(still) // 2])]
        for seed, policy in enumerate(others[: max(ENDING_TOGETHER - len(ended), 0)]):
            ended.append(lab.play(policy, seed, longest + 1, terms=False))
        return Endurance(episodes=tuple(ended))
    return Endurance(episodes=tuple(ended), out_of_time=not ended)


def _possible_limits(sim: Simulator) -> Iterator[int]:
    """The whole numbers and the lengths of data that the environment holds. Its limit is likely one."""
    sim.reset(0)
    holders = layers(sim.env)
    own = [
        kind for holder in holders for kind in type(holder).__mro__ if not kind.__module__.startswith("gym")
    ]
    held: list[Any] = [value for holder in (*holders, *own) for value in vars(holder).values()]
    for method in [value for value in held if isinstance(value, FunctionType)]:
        held += [*method.__code__.co_consts, *map(method.__globals__.get, method.__code__.co_names)]
    for value in held:
        with contextlib.suppress(TypeError):  # An array of no dimension has no length.
            size = len(value) if isinstance(value, Sized) else value
            if isinstance(size, int | np.integer) and size < MAX_STEPS:
                yield int(size)


def step_past_end(lab: Lab, episodes: Sequence[Episode]) -> dict[str, float]:
    """What each term pays on one more step. A reward read before the move pays for the end only then."""
    paid: dict[str, float] = {}
    for episode in episodes:
        sim = lab.sim
        if sim.play(Scripted(episode.actions), episode.seed, len(episode)).ending == "terminated":
            try:
                sim.step(sim.actions.native(episode.actions[-1]))
            except StepFault:  # Stepping past the end is not legal, so this is no fault.
                continue
            paid |= {name: value for name, value in sim.terms.items() if value}
    return paid
