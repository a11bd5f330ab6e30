"""Play recorded episodes again on new instances, while reading and setting their variables."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from rewardlint.envs.simulator import Actor, Policy, Simulator
from rewardlint.envs.variables import restore_shared, values, variables
from rewardlint.evidence.episodes import Episode
from rewardlint.probes.instances import close
from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Scripted

# Rewards differ if one step's does by this share of a typical step's. Less is float32 rounding.
MATERIAL = 1e-3

# By name, the values of an instance's variables.
State = dict[str, bytes]


@contextmanager
def new_instance(lab: Lab) -> Iterator[Simulator]:
    """As at the start of training: its class and its module have forgotten earlier episodes too.

    Where a process can have only one instance, it is that one, as it is.
    """
    if not lab.shelf.shares:
        restore_shared()
    sim = lab.fresh(terms=True)
    try:
        yield sim
    finally:
        close(sim.env)


def state_of(sim: Simulator) -> State:
    return values(variables(sim.env))


def differing(first: State, second: State) -> list[str]:
    return [name for name in {**first, **second} if first.get(name) != second.get(name)]


@dataclass(frozen=True, eq=False)
class Watched:
    """A policy, and something to do before each step, given its number."""

    policy: Policy
    before_step: Callable[[int], object]

    def start(self, sim: Simulator, seed: int) -> Actor:
        act = self.policy.start(sim, seed)

        def watched(seen: Any, t: int) -> Any:
            self.before_step(t)
            return act(seen, t)

        return watched


def at_start(act: Callable[[], object]) -> Callable[[int], object]:
    """For `before_step`: once, when `reset` has returned."""
    return lambda t: act() if t == 0 else None


def replay(
    sim: Simulator, episode: Episode, before_step: Callable[[int], object] = lambda t: None
) -> Episode:
    return sim.play(Watched(Scripted(episode.actions), before_step), episode.seed, len(episode.actions))


def replay_from(sim: Simulator, episode: Episode) -> tuple[Episode, State]:
    """Also gives the variables as `reset` left them."""
    start: State = {}
    return replay(sim, episode, at_start(lambda: start.update(state_of(sim)))), start


def reward_gap(first: Episode, second: Episode) -> float:
    """The mean difference a step. An episode that has ended pays nothing."""
    longest = max(len(first), len(second), 1)
    one, other = (np.pad(episode.rewards, (0, longest - len(episode))) for episode in (first, second))
    return float(np.abs(one - other).mean())


def typical_reward(*episodes: Episode) -> float:
    sizes = np.abs(np.concatenate([episode.rewards for episode in episodes]))
    return float(np.median(sizes[sizes > 0])) if sizes.any() else 0.0


def pay_differently(first: Episode, second: Episode) -> bool:
    if (len(first), first.ending) != (len(second), second.ending):
        return True
    return bool((np.abs(first.rewards - second.rewards) > MATERIAL * typical_reward(first, second)).any())
