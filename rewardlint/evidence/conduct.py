"""What behaviours do, in the environment's own quantities."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from pydantic import Field

from rewardlint.evidence.base import Floats, Record
from rewardlint.evidence.episodes import Episode

Origin = Literal["info", "attribute", "observation"]


class Portrait(Record):
    behaviour: str
    # What it does, as sentences without their first subject: "holds action 0 on every step. It ...".
    does: str
    # The figures in those sentences, by names such as "last:net_worth", "mean:env.speed" or "size:obs[2]".
    quantities: dict[str, float] = Field(default_factory=dict)


class Conduct(Record):
    """The best-paid behaviour, beside one that differs from it."""

    best: Portrait
    contrast: Portrait | None = None
    # Values for --metric, of quantities that look like the real aim.
    metrics: tuple[str, ...] = ()


@dataclass(frozen=True)
class Quantity:
    """A number that can be read after each step, named as the user would write it."""

    origin: Origin
    name: str


@dataclass(frozen=True, eq=False)
class Watched:
    """An episode that was played again to read its quantities."""

    episode: Episode
    # Each one's value at reset and after each step; NaN where it was missing.
    series: Mapping[Quantity, Floats]


@dataclass(frozen=True, eq=False)
class Scene:
    """One episode each of two behaviours, or of one, in the quantities that tell them apart."""

    seed: int
    # By quantity, the most telling first, and then by behaviour: its value at reset and after each step.
    quantities: Mapping[str, Mapping[str, Floats]] = field(default_factory=dict)
    # Two quantities that are a position: across, and up or down.
    position: Mapping[str, Mapping[str, Floats]] = field(default_factory=dict)
    # The second of them counts rows, from the top.
    downward: bool = False
    # After this many steps the quantities show nothing new.
    steps: int = 0


@dataclass(frozen=True)
class Frame:
    # How many steps had been taken.
    step: int
    png: bytes
