"""A witness: the seeds and actions that show an error, and the outcome of playing them again."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from rewardlint.evidence.base import Floats, Record
from rewardlint.evidence.claims import ABOUT_ONE_BEHAVIOUR, ClaimKind
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.findings import Finding
from rewardlint.evidence.goal import Goal

LONGEST_PERIOD = 16
# A witness that asks for more steps than this in one episode is refused.
MAX_STEPS = 1_000_000
MAX_ROUNDS = 5000

Action = int | float | tuple[int | float, ...]


class Stretch(Record):
    actions: tuple[Action, ...] = Field(min_length=1)
    repeat: int = Field(default=1, ge=1, le=MAX_STEPS)


class Script(Record):
    seed: int = Field(ge=0, lt=2**64)
    play: tuple[Stretch, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _same_width(self) -> Self:
        if len({np.size(action) for stretch in self.play for action in stretch.actions}) > 1:
            raise ValueError("its actions differ in size")
        return self

    @classmethod
    def of(cls, episode: Episode, decimals: int | None = None) -> "Script":
        vectors = episode.actions if decimals is None else episode.actions.round(decimals)
        numbers = [[int(entry) if entry.is_integer() else entry for entry in row] for row in vectors.tolist()]
        return cls(
            seed=episode.seed, play=_stretches([row[0] if len(row) == 1 else tuple(row) for row in numbers])
        )

    @property
    def length(self) -> int:
        return sum(len(stretch.actions) * stretch.repeat for stretch in self.play)

    def vectors(self) -> Floats:
        actions = [action for stretch in self.play for action in stretch.actions * stretch.repeat]
        return np.array(actions, float).reshape(len(actions), -1)


class Side(Record):
    name: str
    episodes: tuple[Script, ...] = Field(min_length=1)


class Witness(Record):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    finding: Finding
    target: str
    arguments: dict[str, Any] = Field(default_factory=dict)
    # The command line of a script.
    args: tuple[str, ...] = ()
    max_steps: int | None = None
    gamma: float = Field(gt=0, le=1)
    success: str | None = None
    metric: str | None = None
    weights: dict[str, float] = Field(default_factory=dict)
    pins: dict[str, float] = Field(default_factory=dict)
    goal: Goal = Field(default_factory=Goal)
    # Terms that were exact shaping, and so are left out of returns.
    shaping: tuple[str, ...] = ()
    claim: ClaimKind
    # A fault may need an instance that has played the episode up to this many times.
    rounds: int = Field(default=1, ge=1, le=MAX_ROUNDS)
    first: Side
    second: Side | None = None

    @model_validator(mode="after")
    def _has_its_sides(self) -> Self:
        if (self.second is None) != (self.claim in ABOUT_ONE_BEHAVIOUR):
            raise ValueError(f"the claim {self.claim} does not fit its number of behaviours")
        return self


class Ledger(Record):
    """One replayed episode, step by step."""

    name: str
    seed: int
    actions: tuple[tuple[float, ...], ...]
    rewards: tuple[float, ...]
    terms: dict[str, tuple[float, ...]]
    ending: str


class Replay(Record):
    rule: str
    target: str
    holds: bool
    # What was measured this time.
    summary: str
    ledgers: tuple[Ledger, ...] = ()
    gif: str | None = None


def _stretches(actions: list[Action]) -> tuple[Stretch, ...]:
    """Fold repeated cycles, greedily."""
    stretches: list[Stretch] = []
    loose: list[Action] = []
    at = 0
    while at < len(actions):
        period, repeat = 1, 1
        for size in range(1, LONGEST_PERIOD + 1):
            laps, cycle = 1, actions[at : at + size]
            while actions[at + laps * size : at + (laps + 1) * size] == cycle:
                laps += 1
            if laps > 2 and size * laps > period * repeat:
                period, repeat = size, laps
        if period * repeat < 6:
            loose.append(actions[at])
            at += 1
            continue
        stretches += [Stretch(actions=tuple(loose))] if loose else []
        stretches.append(Stretch(actions=tuple(actions[at : at + period]), repeat=repeat))
        loose, at = [], at + period * repeat
    return (*stretches, Stretch(actions=tuple(loose))) if loose else tuple(stretches)
