"""Choose how an environment's reward is split into terms, and read them after each step."""

import copy
import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import gymnasium as gym

from rewardlint.evidence.base import Location
from rewardlint.evidence.terms import Landmarks, Term
from rewardlint.terms.logged import Logged, balance, find_logged, number

Env = gym.Env[Any, Any]


class TermReader:
    def __init__(self, plan: "SplitPlan") -> None:
        self._plan = plan
        self._names: dict[str, None] = {}

    def read(self, reward: Any, info: dict[str, Any]) -> dict[str, float]:
        logged = self._plan.logged
        parts = logged.parts(reward, info) if logged else {"reward": number(reward)}
        self._names.update(dict.fromkeys(parts))
        return balance(parts, number(reward))

    def terms(self) -> tuple[Term, ...]:
        place = self._plan.landmarks.step.model_dump() if self._plan.landmarks.step else {}
        return tuple(Term(name=name, source="info", **place) for name in self._names or ["reward"])


@dataclass(frozen=True)
class SplitPlan:
    remarks: tuple[str, ...]
    landmarks: Landmarks
    logged: Logged | None

    def attach(self, env: Env) -> TermReader:
        return TermReader(self)


def plan_split(make_env: Callable[[], Env], play: Callable[[Env], Iterator[tuple[Any, ...]]]) -> SplitPlan:
    env = make_env()
    samples = [(step[1], copy.copy(step[4])) for step in play(env)]
    code = inspect.unwrap(type(env.unwrapped).step).__code__
    env.close()
    step = Location(file=code.co_filename, line=code.co_firstlineno)
    return SplitPlan((), Landmarks(step=step), find_logged(samples))
