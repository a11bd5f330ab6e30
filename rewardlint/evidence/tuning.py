"""What `tune` found: new weights, what they change, and what they cannot."""

from rewardlint.evidence.base import Record
from rewardlint.evidence.findings import Finding


class WeightChange(Record):
    term: str
    # For --weight: it multiplies the term as the code has it.
    factor: float
    file: str | None = None
    line: int | None = None
    # The weight written in the source, where it could be read.
    weight: float | None = None


class Rescored(Record):
    """One behaviour's value under the old weights and the new."""

    name: str
    # "wanted" or "exploit" in some finding, or "best": the best paid under the new weights.
    part: str
    success_rate: float | None = None
    # None where the behaviour was played under the other weights only, and the reward is not linear.
    before: float | None = None
    after: float | None = None


class Limit(Record):
    """The part of the best-paid behaviour's episodes in which a safety penalty is charged."""

    term: str
    allowed: float
    before: float
    after: float
    episodes: int


class Obstacle(Record):
    """Why weights did not help, and what will."""

    reason: str
    remedy: str
    rule: str | None = None
    file: str | None = None
    line: int | None = None


class Tuning(Record):
    target: str
    # A fresh lint under `weights` found no error, the goal is still reached and every limit is met.
    repaired: bool
    # Factors for --weight, those that were given included. Without a repair, only those.
    weights: dict[str, float]
    changes: tuple[WeightChange, ...] = ()
    behaviours: tuple[Rescored, ...] = ()
    limits: tuple[Limit, ...] = ()
    obstacles: tuple[Obstacle, ...] = ()
    # Errors and warnings under the old weights, and under `weights`.
    before: tuple[Finding, ...] = ()
    after: tuple[Finding, ...] = ()
    # How many times the target was linted.
    rounds: int = 1
    # The lint that confirmed the weights.
    command: str = ""
