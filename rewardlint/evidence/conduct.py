"""What behaviours do, in the environment's own quantities."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rewardlint.evidence.base import Floats, Record


class Portrait(Record):
    behaviour: str
    # What it does, as a sentence without its subject: "holds action 0 on every step and ...".
    does: str


class Conduct(Record):
    """The best-paid behaviour, beside one that differs from it."""

    best: Portrait
    contrast: Portrait | None = None
    # Values for --metric, of quantities that look like the real aim.
    metrics: tuple[str, ...] = ()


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


@dataclass(frozen=True)
class Frame:
    # How many steps had been taken.
    step: int
    png: bytes
