"""Read success, the user's metric and action masks from what a step returns."""

import inspect
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np
from gymnasium import spaces

from rewardlint.envs.loading import load_object
from rewardlint.envs.target import Env, layers
from rewardlint.envs.tracebacks import describe
from rewardlint.evidence.base import Bools
from rewardlint.evidence.errors import RewardlintError

SUCCESS_KEYS = ("is_success", "success")
SuccessTest = Callable[[Any, float, bool, bool, Mapping[str, Any]], Any]
_STEP_PARTS = ("obs", "reward", "terminated", "truncated", "info")


def success_test(setting: str | Callable[..., Any] | None, env: Env) -> SuccessTest:
    """A function of one step that gives whether it is the goal, or None if the step does not say."""
    if setting is None:
        first, second = SUCCESS_KEYS
        return lambda obs, reward, terminated, truncated, info: info.get(first, info.get(second))
    if isinstance(setting, str) and ":" not in setting:
        return lambda obs, reward, terminated, truncated, info: info.get(setting)
    function = load_object(setting) if isinstance(setting, str) else setting
    wanted = _arguments(function)

    def test(*step: Any) -> bool:
        given = dict(zip(_STEP_PARTS, step, strict=True), observation=step[0], env=env.unwrapped)
        try:
            return bool(function(*(given[name] for name in wanted)))
        except Exception as error:
            raise RewardlintError(f"The success function failed:\n{describe(error)}") from None

    return test


def _arguments(function: Callable[..., Any]) -> list[str]:
    """What to pass: by the parameters' names where they are ours, else by their count."""
    names = [p.name for p in inspect.signature(function).parameters.values() if p.default is p.empty]
    if set(names) <= {*_STEP_PARTS, "observation", "env"}:
        return names
    by_count = {1: ["obs"], 2: ["obs", "info"], 5: list(_STEP_PARTS)}
    if len(names) not in by_count:
        raise RewardlintError(f"Name the success function's parameters from: {', '.join(_STEP_PARTS)}, env.")
    return by_count[len(names)]


def mask_reader(env: Env, size: int) -> Callable[[Any, Mapping[str, Any]], Bools | None]:
    """A function that gives the legal actions, or None where all are."""
    method = next((layer.action_masks for layer in layers(env) if hasattr(layer, "action_masks")), None)
    # Asking whether a value is a Mapping costs as much as a cheap step.
    keyed = isinstance(env.observation_space, spaces.Dict)

    def read(obs: Any, info: Mapping[str, Any]) -> Bools | None:
        mask = method() if method else info.get("action_mask")
        if mask is None and (keyed or isinstance(obs, dict)):
            mask = obs.get("action_mask")
        if mask is None:
            return None
        flat: Bools = (np.concatenate(mask) if np.ndim(mask[0]) else np.asarray(mask)).astype(bool)
        if 2 * len(flat) == size:  # One entry a switch: off is always legal.
            flat = np.column_stack([np.ones_like(flat), flat]).ravel()
        return flat if len(flat) == size and flat.any() else None

    return read


def numbers(info: Mapping[str, Any], prefix: str = "") -> dict[str, float]:
    """The numeric entries of `info`, nested ones under dotted names."""
    found: dict[str, float] = {}
    for key, value in info.items():
        if isinstance(value, Mapping):
            found |= numbers(value, f"{prefix}{key}.")
        elif isinstance(value, Real | np.bool_):
            found[f"{prefix}{key}"] = float(value)
        elif isinstance(value, np.ndarray) and value.size == 1 and value.dtype.kind in "fiub":
            found[f"{prefix}{key}"] = float(value.item())
    return found
