"""Read what a simulator that resets itself returns from `step`, in any of the usual layouts."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv

from rewardlint.envs.batch.arrays import Rows, is_keyed, on_host, per_row, row_of, set_row
from rewardlint.envs.batch.base import Origin, Step
from rewardlint.evidence.errors import RewardlintError

# Where each library puts the flag that tells a time limit from a true end.
TIME_OUTS = "time_outs"
SB3_TIME_OUT = "TimeLimit.truncated"
FINAL_OBSERVATIONS = ("final_obs", "final_observation", "terminal_observation")
_BOOKKEEPING = frozenset({*FINAL_OBSERVATIONS, "final_info", "observations", TIME_OUTS, SB3_TIME_OUT})


class Outcome(NamedTuple):
    """Still on the simulator's device."""

    observations: Any
    rewards: Any
    ended: Any
    # None where the step does not say. Terminated rows are the other ended ones, unless they are given.
    truncated: Any
    terminated: Any
    info: Any


def outcome_of(result: Any) -> Outcome:
    if isinstance(result, tuple) and len(result) == 5:
        if not _has_privileged_observations(result):
            observations, rewards, terminated, truncated, info = result
            return Outcome(observations, rewards, terminated + truncated, truncated, terminated, info)
        result = (result[0], *result[2:])
    if not isinstance(result, tuple) or len(result) != 4:
        raise RewardlintError(
            "`step` of a batched simulator must return (obs, reward, terminated, truncated, info), "
            "(obs, reward, done, info) or (obs, privileged_obs, reward, done, info)."
        )
    observations, rewards, done, info = result
    timed_out = info.get(TIME_OUTS) if is_keyed(info) else [row.get(SB3_TIME_OUT, False) for row in info]
    return Outcome(observations, rewards, done, timed_out, None, info)


def _has_privileged_observations(result: tuple[Any, ...]) -> bool:
    """As in legged_gym, where the reward comes third."""
    second = result[1]
    return second is None or is_keyed(second) or (second.ndim > 1 and "float" in str(result[2].dtype))


def wrappers_of(env: Any) -> list[Any]:
    """From the outside in, and last the simulator itself."""
    held = getattr(env, "__dict__", {})
    inner = next((held[name] for name in ("env", "venv", "_env") if hasattr(held.get(name), "step")), None)
    # A task may keep its physics under such a name, and compute the reward itself.
    wraps = (
        any("Wrap" in kind.__name__ for kind in type(env).__mro__)
        or getattr(env, "unwrapped", env) is not env
    )
    return [env, *wrappers_of(inner)] if inner is not None and wraps else [env]


def width_of(env: Any) -> int:
    """Gymnasium's wrappers do not pass attributes on."""
    return int(next(layer.num_envs for layer in wrappers_of(env) if hasattr(layer, "num_envs")))


def origin_of(env: Any, result: tuple[Any, ...] | None = None) -> Origin:
    """`result` is a step of `env`, if one has been seen."""
    base = wrappers_of(env)[-1]
    if result is not None and base is env:
        comes_third = len(result) == 5 and _has_privileged_observations(result)
    else:
        comes_third = hasattr(base, "get_privileged_observations") or hasattr(base, "privileged_obs_buf")
    method = "step_wait" if hasattr(base, "env_method") else "step"
    return Origin(base, method, 2, 3) if comes_third else Origin(base, method)


def finished_step(
    outcome: Outcome, observations: Any, width: int, observed: Callable[[Any], Any] = on_host
) -> Step:
    """The step on the host. Rows that ended get their last observation and `info`, where those are given."""
    rewards = on_host(outcome.rewards)
    if rewards.size != width:
        raise RewardlintError(f"`step` returned rewards of shape {rewards.shape} for {width} instances.")
    terminated, truncated = endings_of(outcome)
    ended, given = terminated | truncated, outcome.info
    info = info_of(outcome, width, ended)
    if ended.any():
        finals: Any
        if is_keyed(given):
            finals = next((given[key] for key in FINAL_OBSERVATIONS if key in given), None)
        else:
            finals = [next((row[key] for key in FINAL_OBSERVATIONS if key in row), None) for row in given]
        is_listed = isinstance(finals, list) or (isinstance(finals, np.ndarray) and finals.dtype.hasobject)
        whole = None if is_listed or finals is None else observed(finals)
        for row in np.flatnonzero(ended) if finals is not None else ():
            if (final := finals[row] if is_listed else row_of(whole, row)) is not None:
                set_row(observations, row, final)
    return Step(observations, rewards.reshape(width).astype(float), terminated, truncated, info)


def info_of(outcome: Outcome, width: int, ended: Rows) -> dict[str, Any]:
    """On the host, by rows."""
    given = outcome.info
    if not is_keyed(given):
        return per_row(list(map(_reported, given)), width)
    info = per_row(_reported(given), width)
    _overlay(info, per_row(given.get("final_info", {}), width), ended)
    return info


def resets_a_step_later(env: Any) -> bool:
    return isinstance(env, VectorEnv) and autoreset_mode(env) == "NEXT_STEP"


def autoreset_mode(env: Any) -> str:
    """Gymnasium's name for it. Before 1.1 there is only the default."""
    base = wrappers_of(env)[-1]
    mode = getattr(base, "autoreset_mode", None) or getattr(env, "metadata", {}).get("autoreset_mode")
    return str(getattr(mode, "name", "NEXT_STEP"))


def endings_of(outcome: Outcome) -> tuple[Rows, Rows]:
    """Terminated and truncated, on the host."""
    ended, truncated, terminated = (
        None if flags is None else on_host(flags).ravel() != 0
        for flags in (outcome.ended, outcome.truncated, outcome.terminated)
    )
    assert ended is not None
    truncated = ended & (False if truncated is None else truncated)
    return ended & ~truncated if terminated is None else terminated, truncated


def _reported(info: Any) -> dict[str, Any]:
    return {key: value for key, value in info.items() if key not in _BOOKKEEPING}


def _overlay(info: dict[str, Any], final: dict[str, Any], ended: Rows) -> None:
    for key, value in final.items():
        if isinstance(value, dict):
            _overlay(info.setdefault(key, {}), value, ended)
        else:
            info[key] = np.where(ended, value.T, info[key].T if key in info else 0).T
