"""Tuple and Dict actions as one flat action, which is what probes search over and witnesses store."""

from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from rewardlint.envs.actions import ChoiceActions, actions_of
from rewardlint.envs.layers import Env, layers

# Each value of a choice gets an equal stretch of a continuous range.
_MARGIN = 0.499


class FlatActions(gym.ActionWrapper[Any, Any, Any]):
    def __init__(self, env: Env) -> None:
        super().__init__(env)
        parts = [actions_of(leaf) for leaf in leaves(env.action_space, env.action_space)]
        # Bookkeeping, which snapshots leave alone.
        self._rewardlint_parts = parts
        if all(isinstance(part, ChoiceActions) for part in parts):
            low, high = (np.concatenate([getattr(part, end) for part in parts]) for end in ("low", "high"))
            self.action_space = spaces.MultiDiscrete((high - low + 1).astype(int), start=low.astype(int))
        else:
            low = np.concatenate([part.low - _MARGIN * (not part.continuous) for part in parts])
            high = np.concatenate([part.high + _MARGIN * (not part.continuous) for part in parts])
            self.action_space = spaces.Box(low, high, dtype=np.float64)

    def action(self, action: Any) -> Any:
        values, at = [], 0
        for part in self._rewardlint_parts:
            piece = action[at : at + len(part.low)]
            values.append(part.native(piece if part.continuous else np.rint(piece)))
            at += len(part.low)
        return _assembled(self.env.action_space, iter(values))


def with_flat_actions(env: Env) -> Env:
    return FlatActions(env) if isinstance(env.action_space, spaces.Tuple | spaces.Dict) else env


def flat_action(env: Env, action: Any) -> Any:
    """An action, or a mask, as the user's code gives it, in the form that probes use."""
    choices = vars(env.unwrapped).get("action_choices")
    if choices and np.ndim(action) == 0 and action in choices:
        return choices.index(action)
    wrapper = next((layer for layer in layers(env) if isinstance(layer, FlatActions)), None)
    if wrapper is None or not isinstance(action, Mapping | tuple | list):
        return action
    return np.concatenate([np.ravel(leaf) for leaf in leaves(wrapper.env.action_space, action)])


def leaves(space: gym.Space[Any], value: Any) -> Iterator[Any]:
    """The innermost parts of a value, in the order of its space."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key in space.spaces if isinstance(space, spaces.Dict) else range(len(space)):
            yield from leaves(space[key], value[key])  # type: ignore[index]
    else:
        yield value


def _assembled(space: gym.Space[Any], values: Iterator[Any]) -> Any:
    if isinstance(space, spaces.Dict):
        return {key: _assembled(part, values) for key, part in space.spaces.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_assembled(part, values) for part in space.spaces)
    return next(values)
