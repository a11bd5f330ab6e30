"""Read success, the user's metric and action masks from what a step returns."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from gymnasium import spaces

from rewardlint.envs.expressions import STEP_PARTS, Reader, entry, expression_reader, is_expression
from rewardlint.envs.layers import Env, layers, own_object
from rewardlint.envs.loading import load_object
from rewardlint.envs.structured import flat_action
from rewardlint.envs.tensors import is_tensor, without_tensors
from rewardlint.envs.tracebacks import describe
from rewardlint.evidence.base import Bools
from rewardlint.evidence.errors import RewardlintError

SUCCESS_KEYS = ("is_success", "success")


def success_test(setting: str | Callable[..., Any] | None, env: Env) -> Reader:
    """A function of one step that gives whether it is the goal, or None if the step does not say."""
    if setting is None:
        first, second = SUCCESS_KEYS
        return lambda obs, reward, terminated, truncated, info: info.get(first, info.get(second))
    if isinstance(setting, str) and (is_expression(setting) or ":" not in setting):
        return _reader(setting, env)
    function = load_object(setting) if isinstance(setting, str) else setting
    own = own_object(env)
    wanted = _arguments(function)

    def test(*step: Any) -> bool:
        given = dict(zip(STEP_PARTS, step, strict=True), observation=step[0], env=own)
        try:
            return bool(function(*(given[name] for name in wanted)))
        except Exception as error:
            raise RewardlintError(f"The success function failed:\n{describe(error)}") from None

    return test


def metric_reader(setting: str, env: Env) -> Reader:
    """A function of one step that gives the user's metric, or None if the step does not report it."""
    read = _reader(setting.removeprefix("last:"), env)

    def metric(*step: Any) -> float | None:
        value = read(*step)
        if value is None:
            return None
        try:
            number = float(np.asarray(without_tensors(value)).item())
        except (TypeError, ValueError):
            raise RewardlintError(f"The metric {setting} must be one number, not {value!r}.") from None
        return None if math.isnan(number) else number

    return metric


def episode_metric(setting: str | None, values: Sequence[float | None]) -> float | None:
    """None for an episode that never reports it: that is not a score of zero."""
    reported = [value for value in values if value is not None]
    if setting is None or not reported:
        return None
    return reported[-1] if setting.startswith("last:") else sum(reported)


def _reader(text: str, env: Env) -> Reader:
    if is_expression(text):
        return expression_reader(text, env)
    return lambda obs, reward, terminated, truncated, info: entry(info, text)


def _arguments(function: Callable[..., Any]) -> list[str]:
    """What to pass: by the parameters' names where they are ours, else by their count."""
    names = [p.name for p in inspect.signature(function).parameters.values() if p.default is p.empty]
    if set(names) <= {*STEP_PARTS, "observation", "env"}:
        return names
    by_count = {1: ["obs"], 2: ["obs", "info"], 5: list(STEP_PARTS)}
    if len(names) not in by_count:
        raise RewardlintError(f"Name the success function's parameters from: {', '.join(STEP_PARTS)}, env.")
    return by_count[len(names)]


def mask_reader(env: Env, size: int) -> Callable[[Any, Mapping[str, Any]], Bools | None]:
    """A function that gives the legal actions, or None where all are."""
    method = next((layer.action_masks for layer in layers(env) if hasattr(layer, "action_masks")), None)
    # Asking whether a value is a Mapping costs as much as a cheap step.
    keyed = isinstance(env.observation_space, spaces.Dict)

    def read(obs: Any, info: Mapping[str, Any]) -> Bools | None:
        mask = method() if callable(method) else info.get("action_mask", method)
        if mask is None and (keyed or isinstance(obs, dict)):
            mask = obs.get("action_mask")
        if mask is None:
            return None
        if isinstance(mask, Mapping):
            mask = flat_action(env, mask)
        if (flat := _flags(mask)) is None:
            return None
        if 2 * len(flat) == size:  # One entry a switch: off is always legal.
            flat = np.column_stack([np.ones_like(flat), flat]).ravel()
        return flat if len(flat) == size and flat.any() else None

    return read


def _flags(mask: Any) -> Bools | None:
    """None for anything but flags, such as a list of the legal actions themselves."""
    try:
        mask = mask if isinstance(mask, np.ndarray) else without_tensors(mask)
        flat = np.concatenate(mask, axis=None) if np.ndim(mask[0]) else np.asarray(mask)
        flags: Bools = flat.astype(bool)
    except (LookupError, TypeError, ValueError):
        return None
    return flags if flat.dtype == bool or np.array_equal(flat, flags) else None


def numbers(info: Mapping[str, Any], prefix: str = "") -> dict[str, float]:
    """The numeric entries of `info`, nested ones under dotted names."""
    found: dict[str, float] = {}
    for key, value in info.items():
        if isinstance(value, Mapping):
            found |= numbers(value, f"{prefix}{key}.")
        elif isinstance(value, Real | np.bool_):
            found[f"{prefix}{key}"] = float(value)
        elif (isinstance(value, np.ndarray) and value.size == 1 and value.dtype.kind in "fiub") or (
            is_tensor(value) and value.numel() == 1
        ):
            found[f"{prefix}{key}"] = float(value.item())
    return found
