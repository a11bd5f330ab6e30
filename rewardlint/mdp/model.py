"""A finite Markov decision process, as a list of outcomes."""

from dataclasses import dataclass

from rewardlint.evidence.base import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Model:
    """Outcome i: from `state[i]`, `action[i]` leads to `next_state[i]` with `probability[i]`.

    Outcomes come in any order, and a next state may repeat. Nothing follows a `terminated` outcome,
    whatever exits its next state has. An action with no outcome is not allowed in that state, and a
    state with no allowed action is worth zero.
    """

    state_count: int
    action_count: int
    # The probability of starting in each state.
    start: Floats
    state: Ints
    action: Ints
    next_state: Ints
    probability: Floats
    reward: Floats
    terminated: Bools
