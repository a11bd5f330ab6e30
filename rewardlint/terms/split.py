"""Choose how an environment's reward is split into terms, once, for every worker to use."""

import hashlib
import pickle
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import gymnasium as gym

from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.terms import Landmarks
from rewardlint.terms.outline.landmarks import landmarks
from rewardlint.terms.reader import Method, TermReader, Watch
from rewardlint.terms.trial import Trial

__all__ = ["SplitPlan", "TermReader", "plan_split"]

Env = gym.Env[Any, Any]
Play = Callable[[Env], Iterator[tuple[Any, ...]]]


@dataclass(frozen=True)
class SplitPlan:
    remarks: tuple[str, ...]
    landmarks: Landmarks
    method: Method

    def attach(self, env: Env) -> TermReader:
        """Read this one instance's terms from its next step on. Other instances are untouched."""
        terms, endings = self.method.is_traced, self.method.traces_endings
        return TermReader(self.method, Watch(env, terms=terms, endings=endings) if terms or endings else None)


def plan_split(make_env: Callable[[], Env], play: Play) -> SplitPlan:
    """`play` must take the same seeds and actions each time, and yield what each step returns."""
    with closing(make_env()) as env:
        trial = Trial(env, endings=True)
        traced = _trajectory(env, play, trial)
        trial.watch.stop()
        is_harmless = trial.watch.tracer is not None
        # Making an environment can be slow, so a new one is made only if the used one disagrees.
        if trial.watch.tracer and _trajectory(env, play) != traced:
            untouched = _fresh_trajectory(make_env, play)
            if untouched != traced and untouched == _fresh_trajectory(make_env, play):
                trial.watch.distrust("Tracing changes what {} does")
                is_harmless = False
        found = landmarks(env, trial.watch.flow)
        method = trial.choose(match_values=True)
        method = replace(method, traces_endings=is_harmless and bool(found.endings))
        return SplitPlan(
            trial.watch.remarks(method.terms, is_logged=method.logged is not None), found, method
        )


def _fresh_trajectory(make_env: Callable[[], Env], play: Play) -> list[Any]:
    with closing(make_env()) as env:
        return _trajectory(env, play)


def _trajectory(env: Env, play: Play, trial: Trial | None = None) -> list[Any]:
    marks: list[Any] = []
    steps = iter(play(env))
    while True:
        try:
            observation, reward, terminated, truncated, info = next(steps)
        except StopIteration:
            return marks
        except RewardlintError:
            raise
        except Exception as crash:  # A finding for the probes to make; here it only ends the trajectory.
            return [*marks, type(crash)]
        marks.append(hashlib.sha256(pickle.dumps((observation, reward, terminated, truncated))).digest())
        if trial:
            trial.observe(reward, info)
