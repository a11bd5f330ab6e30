"""Plan and read the terms of a batch under audit."""

import pickle
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rewardlint.envs.batch.arrays import Rows
from rewardlint.envs.batch.base import Batch, Step
from rewardlint.envs.batch.instance import Instance
from rewardlint.envs.batch.members import MemberBatch, on_members
from rewardlint.envs.batch.outcomes import wrappers_of
from rewardlint.envs.layers import Env
from rewardlint.envs.pickling import dumps
from rewardlint.evidence.terms import UNEXPLAINED, Term
from rewardlint.evidence.words import words
from rewardlint.terms.batched.trial import RowTrial, Split, parts_by, split_of
from rewardlint.terms.logged import ROUNDING
from rewardlint.terms.patch import unpatched
from rewardlint.terms.reader import Method, TermReader
from rewardlint.terms.split import Play, SplitPlan, plan_split
from rewardlint.terms.words import TIME_LIMIT


@dataclass(frozen=True)
class RowPlan(SplitPlan):
    # For a vector of ordinary environments, which each split their own reward.
    members: SplitPlan | None = None
    is_tapped: bool = False

    def attach(self, env: Env) -> TermReader:
        instance = env.unwrapped
        assert isinstance(instance, Instance)
        if isinstance(instance.batch, MemberBatch):
            on_members(instance.batch.vector, _attach_member, self.members)
        elif self.is_tapped:
            _tapped(instance.batch)
        return RowReader(self.method, instance)


def prepare_split(env: Env) -> bool:
    """Whether it is a batch. Called after the first step, it makes a compiled one compile again."""
    if not isinstance(instance := env.unwrapped, Instance):
        return False
    if instance.batch.is_compiled:
        _tapped(instance.batch)
    return True


def plan_rows(make_env: Callable[[], Env], play: Play) -> SplitPlan:
    """`plan_split` for a batch."""
    instance: Any = make_env().unwrapped
    batch = instance.batch
    if isinstance(batch, MemberBatch):
        plan = on_members(batch.vector, _plan_member, dumps(play), first_only=True)[0]
        return RowPlan((*plan.remarks, *batch.remarks), plan.landmarks, plan.method, members=plan)
    untouched = None if batch.tap else _rewards(instance, play)
    split, instance = _tapped(batch), Instance(batch)
    instance.split_rows = lambda step: step.terms
    trial = RowTrial(split, batch.origin.env)
    for _, reward, _, _, info in play(instance):
        trial.observe_row(reward, info, instance.latest.terms, instance.row)
    remarks = split.remarks
    if untouched is not None and not np.array_equal(untouched, [r for r, _ in trial.samples], equal_nan=True):
        split.detach()
        batch.tap = None
        # A simulator that never repeats itself says nothing against tracing.
        if np.array_equal(untouched, _rewards(Instance(batch), play), equal_nan=True):
            trial.watch.distrust("Tracing changes what {} does")
            remarks = (f"Tracing changes what {type(batch.origin.env).__name__} does, so it was left out.",)
    method, landmarks = trial.choose(match_values=True), split.landmarks
    # One flag often stands for both kinds of ending.
    endings = tuple(ending for ending in landmarks.endings if not TIME_LIMIT.search(ending.cause))
    landmarks = landmarks.model_copy(update={"endings": endings})
    is_tapped = trial.watch.obstacle is None
    return RowPlan((*(() if method.logged else remarks), *batch.remarks), landmarks, method, None, is_tapped)


def _rewards(instance: Instance, play: Play) -> list[float]:
    return [result[1] for result in play(instance)]


def _tapped(batch: Batch) -> Split:
    batch.tap = batch.tap or split_of(batch.origin)
    batch.untapped = partial(unpatched, batch.origin.env)
    return batch.tap  # type: ignore[return-value]


def _plan_member(env: Any, play: bytes) -> SplitPlan:
    env.close = lambda: None
    try:
        return plan_split(lambda: env, pickle.loads(play))
    finally:
        del env.close


def _attach_member(env: Any, plan: SplitPlan) -> None:
    env.step.reader = env.step.reader or plan.attach(env)


class RowReader(TermReader):
    def __init__(self, method: Method, instance: Instance) -> None:
        super().__init__(method, None)
        self._instance = instance
        instance.split_rows = self._rows
        batch = instance.batch
        self._has_members = isinstance(batch, MemberBatch)
        # What wrappers around the whole batch do to the reward is a term of its own.
        wrappers = wrappers_of(getattr(batch, "vector", None) or getattr(batch, "env", None))[:-1]
        named = [type(layer).__name__ for layer in wrappers]
        self._rest = (
            "_".join(words(next((n for n in named if "Rew" in n), named[0]))) if named else UNEXPLAINED
        )

    def _rows(self, step: Step) -> dict[str, Rows]:
        parts = (
            step.terms if self._has_members else parts_by(self._method, step.terms, step.rewards, step.info)
        )
        playing = self._instance.playing
        table = np.array(list(parts.values()), float).reshape(len(parts), len(playing))
        rest = step.rewards - table.sum(axis=0)
        is_off = (abs(rest) > ROUNDING * abs(table).sum(axis=0) + 1e-12) & playing
        found = dict(zip(parts, table, strict=True))
        if is_off.any():
            found[self._rest] = found.get(self._rest, 0.0) + np.where(is_off, rest, 0.0)
        self._paid.update(
            name for name in found.keys() - self._paid - {UNEXPLAINED} if found[name][playing].any()
        )
        return found

    def read(self, reward: Any, info: Mapping[str, Any]) -> dict[str, float]:
        step: Any = self._instance.latest
        return {name: float(values[self._instance.row]) for name, values in step.terms.items()}

    def ending_cause(self) -> str | None:
        step: Any = self._instance.latest
        return next((name for name, met in step.causes.items() if met[self._instance.row]), None)

    def terms(self) -> tuple[Term, ...]:
        return tuple(
            t.model_copy(update={"is_adjustment": True}) if t.name == self._rest else t
            for t in super().terms()
        )
