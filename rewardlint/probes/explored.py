"""A tabular model of an environment, with what it takes to act on it and to tell its terms apart."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import numpy as np

from rewardlint.envs.simulator import Actor, Simulator, columns
from rewardlint.evidence.base import Bools, Floats, Ints
from rewardlint.evidence.measurements import HiddenVariable, Steps
from rewardlint.mdp.model import Model


class Locator(Protocol):
    def locate(self, seen: Floats, state: int | None, action: int) -> int | None:
        """The model's state, from the observation and from the state and action before it."""


@dataclass(frozen=True)
class Tracker:
    """Follows the state through observations alone, so a policy on it cannot be clairvoyant."""

    by_observation: Mapping[bytes, int]
    # Only where one observation stands for several states. A start has None for the state before.
    by_history: Mapping[tuple[int | None, int, bytes], int] = field(default_factory=dict)

    def locate(self, seen: Floats, state: int | None, action: int) -> int | None:
        key = seen.tobytes()
        return self.by_history.get((state, action, key), self.by_observation.get(key))


@dataclass(frozen=True, eq=False)
class Explored:
    origin: Literal["table", "explored", "cells"]
    model: Model
    # The flat action behind each of the model's actions, and an observation of each state.
    candidates: Floats
    observations: Floats
    locator: Locator
    # A value for each of the model's outcomes.
    terms: Mapping[str, Floats]
    flags: Bools | None = None
    # The user's metric, NaN where a step does not report it.
    metrics: Floats | None = None
    exact: bool = False
    # Exploring ran out of new states, and an agent can tell which it is in.
    reliable: bool = True
    hidden: tuple[HiddenVariable, ...] = ()

    @property
    def steps(self) -> Steps:
        return Steps(self.model.reward, self.terms, self.model.terminated)


@dataclass(frozen=True, eq=False)
class TablePolicy:
    locator: Locator
    candidates: Floats
    q_values: Floats
    best: Ints

    def start(self, sim: Simulator, seed: int) -> Actor:
        natives, locate = sim.actions.natives(self.candidates), self.locator.locate
        state: int | None = None
        action = 0

        def act(seen: Floats, t: int) -> Any:
            nonlocal state, action
            state = locate(seen, state, action)
            if state is not None:
                action = int(self.best[state])
                if sim.mask is not None and len(sim.mask) == len(natives) and not sim.mask[action]:
                    action = int(np.where(sim.mask, self.q_values[state], -np.inf).argmax())
            return natives[action]

        return act


class Tally:
    """Sampled transitions. Each becomes an outcome, as likely as the others of its state and action."""

    def __init__(self) -> None:
        self.numbers: dict[Hashable, int] = {}
        self.observations: list[Floats] = []
        self.starts: list[int] = []
        self.rows: list[tuple[int, int, int, float, bool]] = []
        self.terms: list[dict[str, float]] = []
        self.flags: list[Any] = []
        self.metrics: list[float | None] = []

    def number(self, key: Hashable, seen: Floats) -> int:
        number = self.numbers.setdefault(key, len(self.numbers))
        if number == len(self.observations):
            self.observations.append(seen)
        return number

    def add(self, row: tuple[int, int, int, float, bool], sim: Simulator) -> None:
        """The row holds state, action, next state, reward and terminated, of the step just taken."""
        self.rows.append(row)
        self.terms.append(sim.terms)
        self.flags.append(sim.success)
        self.metrics.append(sim.metric)

    def build(self, candidates: Floats, locator: Locator, **facts: Any) -> Explored:
        count, actions = len(self.observations), len(candidates)
        table = np.array(self.rows, float)
        state, action, following = table[:, :3].astype(int).T
        ended = table[:, 4] > 0
        # A state that was entered but never left would look like a free way out.
        left = np.bincount(state, minlength=count) > 0
        following[~ended & ~left[following]] = state[~ended & ~left[following]]
        pair = state * actions + action
        start = np.bincount(self.starts, minlength=count) * left
        model = Model(
            state_count=count,
            action_count=actions,
            start=start / start.sum(),
            state=state,
            action=action,
            next_state=following,
            probability=1 / np.bincount(pair)[pair],
            reward=table[:, 3],
            terminated=ended,
        )
        flagged = self.flags.count(None) < len(self.flags)
        flags = np.array(self.flags, bool) if flagged else None
        observations = np.array(self.observations)
        return Explored(
            model=model,
            candidates=candidates,
            observations=observations,
            locator=locator,
            terms=columns(self.terms),
            flags=flags,
            metrics=np.array(self.metrics, float) if self.metrics.count(None) < len(self.metrics) else None,
            **facts,
        )
