"""Log the terms of a JAX environment from inside `jit`, `vmap` and `scan`.

Each instance's sums travel in its state. The host is called once in a step in which some episode ends.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_batching import custom_vmap

from rewardlint.envs.batch.base import Origin
from rewardlint.envs.batch.outcomes import wrappers_of
from rewardlint.envs.batch.transitions import is_training_wrapper, rebuilt, reported_metrics, unjit
from rewardlint.envs.signals import SUCCESS_KEYS
from rewardlint.evidence.errors import RewardlintError
from rewardlint.terms import words
from rewardlint.terms.batched.log import GOING, TERMINATED, TRUNCATED, UNKNOWN, BatchLog, Entries
from rewardlint.terms.batched.trial import split_of
from rewardlint.terms.logfile import LogFile
from rewardlint.terms.logged import DECLARED_KEY, term_name
from rewardlint.terms.reader import TOTAL

TALLY_KEY = "_rewardlint_tally"
# A state must keep its shape from `reset` on, when the terms are not yet known.
MOST_TERMS = 47


class Tally(NamedTuple):
    # The reward, and then each term.
    sums: Any
    length: Any
    steps: Any
    # Of the latest step: its success flag, and Brax's step count before it.
    success: Any
    clock: Any


class RecordedState(NamedTuple):
    env_state: Any
    tally: Tally


def record_functional(env: Any, file: LogFile, *, per_step: bool) -> Any:
    if per_step:
        raise RewardlintError(
            "A JAX environment is recorded by episode: a row for each step would stop the compiled loop "
            "every time. Leave out per_step."
        )
    layers = rebuilt(wrappers_of(env))
    if hasattr(env, "step_env"):
        unjit(layers)
        return _Gymnax(layers[0], Origin(layers[-1], "step_env", 2, 3), file)
    # Beneath the wrappers that batch and repeat steps, where the terms can be seen.
    at = max((index + 1 for index, layer in enumerate(layers) if is_training_wrapper(layer)), default=0)
    recorder = _Brax(layers[at], Origin(layers[-1], "step", "reward", "done"), file)
    if at:
        layers[at - 1].env = recorder
    return layers[0] if at else recorder


class _Recorder:
    def __init__(self, env: Any, origin: Origin, file: LogFile) -> None:
        self.env = env
        self._split, self._log = split_of(origin), BatchLog(file)
        self._names: list[str] = []
        self._emit = _gathered(self._write)

    def __getattr__(self, name: str) -> Any:
        if name == "env":
            raise AttributeError(name)
        return getattr(self.env, name)

    @property
    def log_path(self) -> Path | None:
        return self._log.path

    def _paid(self, reward: Any, info: dict[str, Any]) -> Any:
        parts = self._split.parts()
        parts = parts if len(parts) > 1 else _reported_terms(info) or parts or {TOTAL: reward}
        self._names = list(parts)[:MOST_TERMS]
        paid = [reward, *(parts[name] for name in self._names)]
        return jnp.stack([jnp.sum(each) for each in paid]).astype(jnp.float32)

    def _added(self, tally: Tally, paid: Any, info: dict[str, Any]) -> Tally:
        flag = next((jnp.sum(info[key]) > 0 for key in SUCCESS_KEYS if key in info), UNKNOWN)
        return tally._replace(
            sums=tally.sums.at[: len(paid)].add(jax.lax.stop_gradient(paid)),
            length=tally.length + 1,
            steps=tally.steps + 1,
            success=jnp.int32(flag),
        )

    def _settled(self, tally: Tally, ending: Any) -> Tally:
        """Log the episode if it has ended."""
        is_due = (tally.length > 0) & (ending != GOING)
        facts = jnp.stack([is_due, tally.steps, tally.length, ending, tally.success]).astype(jnp.int32)
        self._emit(facts, tally.sums[: len(self._names) + 1])
        return tally._replace(
            sums=jnp.where(is_due, 0, tally.sums), length=jnp.where(ending != GOING, 0, tally.length)
        )

    def _write(self, facts: Any, sums: Any) -> None:
        facts = np.asarray(facts).reshape(-1, facts.shape[-1])
        rows = np.flatnonzero(facts[:, 0])
        _, steps, lengths, endings, success = facts[rows].T
        table = np.asarray(sums).reshape(len(facts), -1)[rows].T
        self._log.write(
            self._names, Entries(table, rows, lengths, endings, success, int(steps.max()) * len(facts))
        )


def _empty() -> Tally:
    return Tally(jnp.zeros(MOST_TERMS + 1, jnp.float32), *jnp.zeros(4, jnp.int32))


def _gathered(write: Callable[[Any, Any], None]) -> Any:
    """Under `vmap`, JAX would call the host once for every instance."""

    def alone(facts: Any, sums: Any) -> Any:
        jax.lax.cond(facts[..., 0].any(), lambda: jax.debug.callback(write, facts, sums), lambda: None)
        return ()

    def mapped(size: int, are_batched: list[bool], *arrays: Any) -> Any:
        pairs = zip(arrays, are_batched, strict=True)
        return emit(
            *(each if batched else jnp.broadcast_to(each, (size, *each.shape)) for each, batched in pairs)
        ), ()

    emit: Any = custom_vmap(alone)
    emit.def_vmap(mapped)
    return emit


def _reported_terms(info: dict[str, Any]) -> dict[str, Any]:
    group = info.get(DECLARED_KEY) or info.get("rewards")
    if not isinstance(group, dict):
        group = {key: v for key, v in info.items() if words.names_payment(key) and not words.is_total(key)}
    return {term_name(key): value for key, value in group.items()}


class _Gymnax(_Recorder):
    def reset(self, key: Any, params: Any = None) -> tuple[Any, RecordedState]:
        observation, state = self.env.reset(key, params)
        return observation, RecordedState(state, _empty())

    def step(self, key: Any, state: RecordedState, action: Any, params: Any = None) -> tuple[Any, ...]:
        observation, inner, reward, *flags, info = self.env.step(key, state.env_state, action, params)
        limit = (params or self.env.default_params).max_steps_in_episode
        # Before 1.0, gymnax has one flag for both kinds of ending.
        terminated = flags[0] if len(flags) > 1 else flags[0] & (state.tally.length + 1 < limit)
        ending = jnp.where(terminated, TERMINATED, jnp.where(flags[-1], TRUNCATED, GOING))
        tally = self._settled(self._added(state.tally, self._paid(reward, info), info), ending)
        return observation, RecordedState(inner, tally), reward, *flags, info


class _Brax(_Recorder):
    def reset(self, rng: Any) -> Any:
        state = self.env.reset(rng)
        return state.replace(info={**state.info, TALLY_KEY: _empty()})

    def step(self, state: Any, action: Any) -> Any:
        before, clock = state.info[TALLY_KEY], state.info.get("steps")
        state = self.env.step(state, action)
        ending = jnp.where(state.done != 0, TERMINATED, GOING)
        info = reported_metrics(state.metrics)
        paid = self._paid(state.reward, info)
        if clock is not None:
            # A time limit is applied further out, and shows only when its count starts again.
            before = self._timed_out(before, jnp.int32(clock))
        tally = self._settled(self._added(before, paid, info), ending)
        return state.replace(info={**state.info, TALLY_KEY: tally})

    def _timed_out(self, tally: Tally, clock: Any) -> Tally:
        return self._settled(tally, jnp.where(clock < tally.clock, TRUNCATED, GOING))._replace(clock=clock)
