"""A model arranged for Bellman backups, and the policy improvement that the solvers share."""

from dataclasses import dataclass, replace

import numpy as np

from rewardlint.evidence.base import Bools, Floats, Ints
from rewardlint.mdp.matrix import Matrix, accumulate, reached, sparse, sum_by
from rewardlint.mdp.model import Model

# The relative error of one backup: a few roundings.
ROUNDING = 4 * float(np.finfo(float).eps)
# Undiscounted, a tie that rounding breaks can close a loop which never ends, so ties are wider.
UNDISCOUNTED_TIE = 1e-11


@dataclass(frozen=True, eq=False)
class Process:
    """Arrays are actions by states, which makes the maximum over actions quick."""

    # Expected rewards; -inf where the action is not allowed. Every state has an allowed action.
    rewards: Floats
    # Where the episode may end.
    ends: Bools
    # Row `action * state_count + state`: the outcomes that do not end it.
    moves: Matrix

    @classmethod
    def of(cls, model: Model) -> "Process":
        shape, size = (model.action_count, model.state_count), model.action_count * model.state_count
        pair = model.action.astype(np.intp) * model.state_count + model.state
        possible = model.probability > 0
        rewards = sum_by(pair, model.probability * model.reward, size)
        if not np.isfinite(rewards).all():
            raise ValueError("the model has a reward that is NaN or infinite")
        allowed = np.bincount(pair[possible], minlength=size).reshape(shape) > 0
        ends = np.bincount(pair[possible & model.terminated], minlength=size).reshape(shape) > 0
        # A state with no action gets one that ends the episode for nothing.
        stuck = ~allowed.any(axis=0)
        allowed[0, stuck] = ends[0, stuck] = True
        on = possible & ~model.terminated
        weights = model.probability[on].astype(float)
        moves = sparse(pair[on], model.next_state[on], weights, (size, model.state_count))
        return cls(np.where(allowed, rewards.reshape(shape), -np.inf), ends, moves)

    @property
    def state_count(self) -> int:
        return int(self.rewards.shape[1])

    @property
    def allowed(self) -> Bools:
        return np.isfinite(self.rewards)

    def q_values(self, values: Floats, gamma: float) -> Floats:
        q_values: Floats = (self.moves @ (gamma * values)).reshape(self.rewards.shape)
        q_values += self.rewards
        return q_values

    def enters(self, states: Bools) -> Bools:
        """Where an action may lead to one of these states."""
        return np.asarray(self.moves @ states.astype(float)).reshape(self.rewards.shape) > 0

    def follow(self, policy: Ints, states: slice = slice(None)) -> tuple[Matrix, Floats]:
        """The Markov chain of a policy, and its rewards."""
        pairs = policy[states] * self.state_count + np.arange(self.state_count)[states]
        return self.moves[pairs], self.rewards.ravel()[pairs]

    def only(self, pairs: Bools) -> "Process":
        """The caller sees to it that every state keeps an action, or gets one."""
        return replace(self, rewards=np.where(pairs, self.rewards, -np.inf))

    def with_stop(self, states: Bools) -> "Process":
        """Add a last action which, in these states, ends the episode for nothing."""
        rewards, moves = np.vstack([self.rewards, np.where(states, 0.0, -np.inf)]), self.moves.copy()
        moves.resize((rewards.size, self.state_count))
        return Process(rewards, np.vstack([self.ends, states]), moves)

    def edges(self) -> tuple[Ints, Ints, Ints]:
        """The action, state and next state of every allowed move."""
        pair, next_state = self.moves.nonzero()
        allowed = self.allowed.ravel()[pair]
        action, state = np.divmod(pair[allowed], self.state_count)
        return action, state, next_state[allowed]

    def endless(self, policy: Ints) -> Bools:
        """The states from which this policy has no chance of ending."""
        state, next_state = self.follow(policy)[0].nonzero()
        return ~reached(chosen(self.ends, policy), next_state, state)


def chosen(table: np.ndarray, policy: Ints) -> np.ndarray:
    """Each state's entry for the policy's action."""
    return np.asarray(table.ravel()[policy * len(policy) + np.arange(len(policy))])


def improved(policy: Ints, q_values: Floats, best: Floats, tie: float) -> Ints:
    """The greedy policy, keeping the present action wherever it ties for best."""
    changing = np.flatnonzero(best > chosen(q_values, policy) + tie)
    policy = policy.copy()
    policy[changing] = q_values[:, changing].argmax(axis=0)
    return policy


def magnitude(values: Floats) -> float:
    return float(np.abs(values).max(initial=0.0))


@dataclass(frozen=True, eq=False)
class Optimum:
    values: Floats
    policy: Ints
    iterations: int
    # At gamma 1: a still better policy that never ends, which therefore has a cycle that gains.
    runaway: Ints | None = None


def iterate_policies(process: Process, policy: Ints, gamma: float, sweeps: int) -> Optimum:
    """Howard's policy iteration, with up to `sweeps` greedy backups after each exact evaluation.

    At gamma 1 the first policy must end from every state. Actions change only for a strict gain, so
    each later one does too, unless a cycle gains (Bertsekas and Tsitsiklis, 1991).
    """
    iterations, total = 0, -np.inf
    while True:
        chain, rewards = process.follow(policy)
        values = accumulate(chain, rewards, gamma)
        iterations += 1
        tie = (UNDISCOUNTED_TIE if gamma == 1 else ROUNDING) * (magnitude(values) + magnitude(rewards))
        better = _look_ahead(process, policy, values, gamma, sweeps, tie)
        # Values that no longer rise mean that only rounding tells the policies apart.
        if (better == policy).all() or values.sum() <= total:
            return Optimum(values, policy, iterations)
        if gamma == 1 and process.endless(better).any():
            return Optimum(values, policy, iterations, runaway=better)
        policy, total = better, values.sum()


def _look_ahead(
    process: Process, policy: Ints, values: Floats, gamma: float, sweeps: int, tie: float
) -> Ints:
    for _ in range(sweeps):
        q_values = process.q_values(values, gamma)
        values = q_values.max(axis=0)
        policy, before = improved(policy, q_values, values, tie), policy
        if (policy == before).all():
            break
    return policy
