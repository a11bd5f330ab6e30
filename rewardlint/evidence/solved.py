"""The solution of a tabular environment."""

from rewardlint.evidence.base import Record


class Solved(Record):
    """States are keyed by their observation, and actions by their number."""

    target: str
    gamma: float
    method: str
    # Transitions were read or listed, and not sampled.
    exact: bool
    start_value: float
    # Of the solver; an estimated model's own error comes on top.
    error_bound: float
    iterations: int
    values: dict[str, float]
    policy: dict[str, int | tuple[int, ...]]
    q_values: dict[str, dict[str, float]]
    # Every action that is as good as the best.
    best_actions: dict[str, tuple[str, ...]]
    # Pairs of gamma and the start value.
    sweep: tuple[tuple[float, float], ...]
