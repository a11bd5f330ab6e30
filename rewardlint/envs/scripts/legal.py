"""A hand-written loop that picks only among legal actions is given a mask, as MaskablePPO would be."""

import inspect
import re
from collections.abc import Sequence
from types import FrameType
from typing import Any

import gymnasium as gym
import numpy as np

from rewardlint.envs.layers import Env, layers
from rewardlint.envs.structured import flat_action
from rewardlint.evidence.base import Bools

_LISTS_LEGAL = re.compile(
    r"_?(get_)?((legal|valid|available|possible|allowed)_?(actions|moves|(actions?_)?masks?)|actions?_?mask)",
    re.I,
)


def legal_lister(frames: Sequence[FrameType], env: Any) -> str | None:
    """The environment's method or attribute from which the loop gets its legal actions."""
    for name in (name for frame in frames for name in frame.f_code.co_names if _LISTS_LEGAL.fullmatch(name)):
        member = _member(env, name)
        if inspect.ismethod(member):
            if all(each.default is not each.empty for each in inspect.signature(member).parameters.values()):
                return name
        elif member is not None:
            return name
    return None


def _member(env: Any, name: str) -> Any:
    return next((found for layer in layers(env) if (found := getattr(layer, name, None)) is not None), None)


class LegalActions(gym.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: Env, name: str) -> None:
        super().__init__(env)
        self._rewardlint_name = name

    def action_masks(self) -> Bools:
        name, space = self._rewardlint_name, self.action_space
        assert isinstance(space, gym.spaces.Discrete)
        member = _member(self.env, name)
        given = list(member() if callable(member) else member)
        # A list of actions names none twice.
        is_flags = all(isinstance(each, bool | np.bool_) for each in given) or len(
            set(map(str, given))
        ) < len(given)
        if len(given) == space.n and (is_flags or "mask" in name.lower()):
            return np.array(given, bool)
        return np.isin(np.arange(space.n) + space.start, [flat_action(self.env, each) for each in given])
