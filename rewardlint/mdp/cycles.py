"""Cycles that pay: ways to go on for ever at a positive mean reward."""

from dataclasses import dataclass, replace

import numpy as np

from rewardlint.evidence.base import Bools, Ints
from rewardlint.mdp.matrix import Matrix, accumulate, reached
from rewardlint.mdp.model import Model
from rewardlint.mdp.process import Process, iterate_policies, magnitude

# A mean reward below this part of the cycle's largest reward is rounding, as when potentials cancel.
NEGLIGIBLE_GAIN = 1e-9
# Backups between evaluations; a cycle of this length closes in one round.
SWEEPS = 64


@dataclass(frozen=True)
class Cycle:
    """Taking `actions[i]` in `states[i]` never leaves these states and never ends.

    A deterministic cycle is listed in the order of its steps. A lap runs from the first state back to
    it; under chance, `gain` and `steps` are a lap's means, and the first state is the most visited.
    """

    states: tuple[int, ...]
    actions: tuple[int, ...]
    gain: float
    steps: float

    @property
    def mean_reward(self) -> float:
        return self.gain / self.steps


def best_cycle(model: Model) -> Cycle | None:
    """The cycle with the highest positive mean reward that can be reached from the start.

    Each cycle found sets a toll on every step, which only a better one can pay (Dinkelbach, 1967).
    """
    process = Process.of(model)
    _, state, next_state = process.edges()
    reachable = reached(model.start > 0, state, next_state)
    best = None
    while cycle := paying_cycle(process, reachable, toll=best.mean_reward if best else 0.0):
        best = cycle
    return best


def paying_cycle(process: Process, within: Bools, toll: float = 0.0) -> Cycle | None:
    """Any cycle among these states whose mean reward is above the toll.

    An agent that may stop at will goes on for ever only where such a cycle exists.
    """
    going_on = process.only(~process.ends & within)
    if not (going_on.rewards > toll).any():
        return None
    free = replace(going_on, rewards=going_on.rewards - toll).with_stop(np.ones_like(within))
    stop = np.full(process.state_count, len(process.rewards))
    policy = iterate_policies(free, stop, 1.0, SWEEPS).runaway
    if policy is None:
        return None
    chain, rewards = free.follow(policy)
    states = _recurrent_class(chain, free.endless(policy))
    visits = _visits_a_lap(chain, states)
    paid = rewards[states] + toll
    if visits @ rewards[states] <= NEGLIGIBLE_GAIN * magnitude(paid):
        return None
    states = np.roll(states, -visits.round(6).argmax())
    return Cycle(
        tuple(states.tolist()), tuple(policy[states].tolist()), float(visits @ paid), float(visits.sum())
    )


def _recurrent_class(chain: Matrix, closed: Bools) -> Ints:
    """States of a closed set that all lead to each other; a plain loop comes in the order of its steps."""
    sources, targets = chain.nonzero()
    while True:
        # Walking until a state repeats gets past most of the states that are only visited once.
        state, walk = int(closed.argmax()), dict[int, None]()
        while state not in walk:
            walk[state] = None
            state = int(chain.indices[chain.indptr[state]])
        here = np.arange(len(closed)) == state
        ahead, behind = reached(here, sources, targets), reached(here, targets, sources)
        closed = ahead & ~behind
        if not closed.any():
            loop = list(walk)[list(walk).index(state) :]
            ahead[loop] = False
            return np.concatenate([loop, np.flatnonzero(ahead)])


def _visits_a_lap(chain: Matrix, states: Ints) -> np.ndarray:
    """Mean visits to each state of a recurrent class between two visits to its most visited one."""
    inner = chain[states][:, states]
    # A slight discount keeps the system regular whichever state it starts from.
    visits = accumulate(inner.T, np.ones(len(states)), 1 - 1e-6)
    anchor = np.arange(len(states)) == (visits / visits.max()).round(3).argmax()
    # Laps are counted at the most visited state, where they are short and the system is well posed.
    return accumulate(inner.multiply(~anchor).T, anchor.astype(float), 1.0)
