"""Gamma 1: set aside the states whose total has no limit, so that the rest is a shortest-path problem."""

from dataclasses import dataclass

import numpy as np

from rewardlint.evidence.base import Bools, Floats, Ints
from rewardlint.evidence.errors import RewardlintError
from rewardlint.mdp.cycles import paying_cycle
from rewardlint.mdp.matrix import distances, reached
from rewardlint.mdp.process import Process


class Diverges(RewardlintError):
    """The undiscounted return from the start has no finite value."""


@dataclass(frozen=True, eq=False)
class Episodic:
    """A process with an added action, stop, that stands for going on for ever unpaid."""

    process: Process
    # A policy that ends from every state.
    policy: Ints
    # By state: the real action behind stop.
    resting_action: Ints
    # Infinite for states that were set aside, which the best policy never visits; otherwise zero.
    unbounded: Floats

    def real_actions(self, policy: Ints) -> Ints:
        return np.where(policy == len(self.process.rewards) - 1, self.resting_action, policy)


def make_episodic(process: Process, start: Floats) -> Episodic:
    gaining = _gaining_states(process)
    if start[gaining].any():
        raise Diverges(
            "At gamma 1 the return is unbounded: a cycle of states pays on every lap and never has to end. "
            "Use a gamma below 1, or remove the gain from the cycle."
        )
    resting = _resting_pairs(process) & ~gaining
    can_rest = _in_any_action(resting)
    ending, policy = _sure_to_end(process.with_stop(can_rest), ~gaining)
    if start[~ending].any():
        raise Diverges(
            "At gamma 1 the return has no finite value: whatever the agent does, the episode may go on "
            "for ever while rewards or costs keep coming. Use a gamma below 1, or give the task an end."
        )
    stops = can_rest | ~ending
    return Episodic(
        process.only(ending & ~process.enters(~ending)).with_stop(stops),
        policy=np.where(stops, len(process.rewards), policy),
        resting_action=np.where(can_rest, resting.argmax(axis=0), process.rewards.argmax(axis=0)),
        unbounded=np.select([gaining, ~ending], [np.inf, -np.inf], 0.0),
    )


def _in_any_action(pairs: Bools) -> Bools:
    return np.asarray(pairs.any(axis=0))


def _gaining_states(process: Process) -> Bools:
    """The states that may lead to a cycle which pays."""
    gaining = np.zeros(process.state_count, dtype=bool)
    while cycle := paying_cycle(process, ~gaining):
        gaining[list(cycle.states)] = True
        _, state, next_state = process.edges()
        gaining = reached(gaining, next_state, state)
    return gaining


def _resting_pairs(process: Process) -> Bools:
    """The actions after which the agent can see to it that nothing more is ever paid."""
    resting: Bools = process.rewards == 0
    while (leaving := resting & process.enters(~_in_any_action(resting))).any():
        resting &= ~leaving
    return resting


def _sure_to_end(process: Process, candidates: Bools) -> tuple[Bools, Ints]:
    """The states from which some policy ends with probability 1, and such a policy."""
    while True:
        safe = process.only(candidates & ~process.enters(~candidates))
        exits = safe.allowed & safe.ends
        action, state, next_state = safe.edges()
        to_go = distances(_in_any_action(exits), next_state, state)
        ending = np.isfinite(to_go)
        if (ending == candidates).all():
            closer = to_go[next_state] < to_go[state]
            exits[action[closer], state[closer]] = True
            # One that gets closer only by slipping would take so long that its value could not be computed.
            left = (safe.moves @ np.where(ending, to_go + 1, 0)).reshape(exits.shape)
            return ending, np.where(exits, left, np.inf).argmin(axis=0)
        candidates = ending
