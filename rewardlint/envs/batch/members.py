"""A vector of ordinary environments, which may live in other processes."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import numpy as np

from rewardlint.envs.batch.arrays import Rows, is_keyed, leaves, on_host, per_row
from rewardlint.envs.batch.base import Batch, Origin, Start, Step
from rewardlint.envs.batch.outcomes import autoreset_mode, finished_step, outcome_of, wrappers_of
from rewardlint.envs.layers import layers
from rewardlint.envs.simulator import StepFault, crash
from rewardlint.evidence.episodes import Fault

NOTES = "_rewardlint_notes"
_METHOD = "_rewardlint_call"
# Steps in which instances must agree, to count as the same environment.
TRIAL_STEPS = 20


def has_members(vector: Any) -> bool:
    kinds = {kind.__name__ for kind in type(wrappers_of(vector)[-1]).__mro__}
    return not kinds.isdisjoint({"SyncVectorEnv", "AsyncVectorEnv", "DummyVecEnv", "SubprocVecEnv"})


def on_members(
    vector: Any, function: Callable[..., Any], *arguments: Any, first_only: bool = False
) -> list[Any]:
    """`function(env, *arguments)` for each environment, in the process that it lives in."""
    base = wrappers_of(vector)[-1]
    if hasattr(base, "envs"):
        return [function(env, *arguments) for env in base.envs[: 1 if first_only else None]]
    call = (_METHOD, _Introduction(), function, *arguments)
    if hasattr(base, "env_method"):
        return list(base.env_method(*call, indices=0 if first_only else None))
    return list(base.call(*call))


class _Introduction:
    """A vector can only call its environments' methods. Unpickling this lends them one, for one call."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _lend, ()


def _lend() -> None:
    def once(env: Any, _: None, function: Callable[..., Any], *arguments: Any) -> Any:
        delattr(gym.Env, _METHOD)
        return function(env, *arguments)

    setattr(gym.Env, _METHOD, once)


def sent_by_members(info: Any, key: str) -> dict[int, Any]:
    """What the environments put into `info` under a key, by row."""
    if not is_keyed(info):
        return {row: each[key] for row, each in enumerate(info) if key in each}
    tables = (table for table in (info, info.get("final_info", {})) if key in table)
    return {row: sent for table in tables for row, sent in enumerate(table[key]) if sent is not None}


@dataclass
class Notes:
    terms: Mapping[str, float] = field(default_factory=dict)
    cause: str | None = None
    fault: Fault | None = None


class Guard:
    """Stands in for one environment's `step`: a crash would otherwise end the whole vector."""

    def __init__(self, env: Any) -> None:
        self.env = env
        self.reader: Any = None

    def __call__(self, action: Any) -> tuple[Any, ...]:
        env, notes = self.env, Notes()
        del env.step  # Whatever reads the source of `step` must find the user's own.
        try:
            observation, reward, terminated, truncated, info = env.step(action)
        except Exception as error:
            if not isinstance(stopped := crash(error), StepFault):
                raise
            return env.observation_space.sample(), 0.0, True, False, {NOTES: Notes(fault=stopped.fault)}
        finally:
            env.step = self
        if self.reader:
            notes = Notes(self.reader.read(reward, info), self.reader.ending_cause() if terminated else None)
        return observation, reward, terminated, truncated, {**info, NOTES: notes}


def _guard(env: Any) -> bool:
    """Says whether the environment has a method for its action mask."""
    env.step = Guard(env)
    return any(hasattr(layer, "action_masks") for layer in layers(env))


def _mask(env: Any) -> Any:
    return np.hstack(env.get_wrapper_attr("action_masks")())


def _seed_globals(env: Any, seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)


class MemberBatch(Batch):
    def __init__(self, vector: Any) -> None:
        self.vector, self.width = vector, int(vector.num_envs)
        self._base = wrappers_of(vector)[-1]
        self._is_sb3 = hasattr(self._base, "env_method")
        prefix = "" if self._is_sb3 else "single_"
        self.observation_space = getattr(vector, f"{prefix}observation_space")
        self.action_space = getattr(vector, f"{prefix}action_space")
        self._resets_by_mask = autoreset_mode(vector) == "DISABLED"
        self.origin = Origin(self._base)
        # Subprocesses take too long to start for each probe to have its own.
        self.is_always_used = not hasattr(self._base, "envs")
        self._has_masks = all(on_members(vector, _guard))
        self.seeds_apart = self._rows_agree()
        if not self.seeds_apart:
            self.remarks = (
                f"The {self.width} instances differ from each other under one seed, so a seed stands for "
                "one of them, and a witness replays only with as many instances.",
            )

    def _rows_agree(self) -> bool:
        self.action_space.seed(0)
        seen = [*leaves(self.reset([0] * self.width).observations)]
        for _ in range(TRIAL_STEPS):
            step = self.step(np.repeat([self.action_space.sample()], self.width, axis=0), tapped=False)
            if step.faults:
                break
            seen += [*leaves(step.observations), step.rewards]
            if (step.terminated | step.truncated).any():
                break
        return all(np.all((rows == rows[:1]) | (rows != rows)) for rows in seen)

    def reset(self, seeds: Sequence[int]) -> Start:
        on_members(self.vector, _seed_globals, seeds[0])
        if self._is_sb3:
            self._base._seeds = list(seeds)  # `seed` can only count up from one number.
            observations, info = self.vector.reset(), self._base.reset_infos
        else:
            observations, info = self.vector.reset(seed=list(seeds))
        return Start(on_host(observations), per_row(info, self.width) | self._masks())

    def step(self, actions: Rows, tapped: bool) -> Step:
        outcome = outcome_of(self.vector.step(actions))
        step = finished_step(outcome, on_host(outcome.observations), self.width)
        for row, notes in sent_by_members(outcome.info, NOTES).items():
            for name, value in notes.terms.items() if tapped else ():
                step.terms.setdefault(name, np.zeros(self.width))[row] = value
            if notes.cause:
                step.causes.setdefault(notes.cause, np.zeros(self.width, bool))[row] = True
            if notes.fault:
                step.faults[row] = notes.fault
        if self._resets_by_mask and (ended := step.terminated | step.truncated).any():
            self.vector.reset(options={"reset_mask": ended})
        step.info |= self._masks()
        return step

    def _masks(self) -> dict[str, Rows]:
        return {"action_mask": np.array(on_members(self.vector, _mask))} if self._has_masks else {}

    def close(self) -> None:
        self.vector.close()
