"""What is known about each addend of a reward."""

from typing import Literal

from rewardlint.evidence.base import Location, Record, Related

UNEXPLAINED = "unexplained"

Source = Literal["declared", "info", "code", "log"]
Role = Literal["goal", "task", "shaping", "cost", "safety", "alive"]
# exact: gamma * phi(s') - phi(s), zero at true ends. The next two each break one of those conditions.
PotentialForm = Literal["exact", "wrong-gamma", "kept-at-end", "none"]


class Term(Record):
    """One addend of the reward. Its values are signed contributions, weight included."""

    name: str
    source: Source
    file: str | None = None
    line: int | None = None
    expression: str | None = None
    weight: float | None = None
    # Weights, settings and helpers of its formula that are defined on other lines.
    related: tuple[Related, ...] = ()
    # Attributes that it takes from a changing quantity, which `reset` starts and no step updates.
    frozen: tuple[Related, ...] = ()
    # It was computed at least once with every gate open: branch, boolean factor, hinge.
    reached: bool = True
    # Gates aside, its formula reads something that changes during an episode.
    written_to_vary: bool = False
    # The source has it as a difference of one quantity after and before the step.
    is_difference: bool = False
    # What a clip, a normalisation or another non-linear step did to the sum of the other terms.
    is_adjustment: bool = False

    # Measured later, from behaviours.
    role: Role | None = None
    potential: PotentialForm | None = None
    share: float | None = None
    # Percentiles 5, 50 and 95 of the absolute value, over the steps where it is not zero.
    scale: tuple[float, float, float] | None = None


class EndingCondition(Location):
    """A condition in the source under which an episode terminates."""

    # As `Episode.cause` gives it, such as `crashed` or `self.lives == 0`.
    cause: str


class Landmarks(Record):
    """Lines that findings about no particular term point at."""

    step: Location | None = None
    reset: Location | None = None
    reward: Location | None = None
    observation: Location | None = None
    terminated: Location | None = None
    truncated: Location | None = None
    # Of the lines that set `terminated`, the one that looks at a step counter.
    time_limit: Location | None = None
    endings: tuple[EndingCondition, ...] = ()
