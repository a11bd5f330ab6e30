"""A recipe for fresh instances of the user's environment."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import UUID, uuid4

import gymnasium as gym

from rewardlint.envs.advice import not_an_env
from rewardlint.envs.building import build
from rewardlint.envs.copies import Copies
from rewardlint.envs.layers import Env, acts_as_env, layers
from rewardlint.evidence.errors import RewardlintError

__all__ = ["Env", "Recipe", "Target", "layers", "portable", "target_name"]

Target = str | Callable[..., Any] | Env


@dataclass(frozen=True)
class Recipe:
    """It travels to workers, so that only they import the user's code."""

    target: str | Callable[..., Any]
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    max_steps: int | None = None
    success: str | Callable[..., Any] | None = None
    metric: str | None = None
    weights: Mapping[str, float] = field(default_factory=dict)
    # The same in each worker's copy, so that a worker knows the batched simulator that it has built.
    token: UUID = field(default_factory=uuid4, compare=False, repr=False)
    # Variables that are set before every reset.
    pins: Mapping[str, float] = field(default_factory=dict)
    # The command line of a script.
    args: tuple[str, ...] = ()
    # It has been seen to depart from Gymnasium's API, though nothing in its class shows that.
    nonconforming: bool = False

    def make(self, **extra: Any) -> Env:
        return build(self, target_name(self.target), extra)


def portable(target: Target) -> str | Callable[..., Any]:
    if acts_as_env(target) and not isinstance(target, type):
        return Copies(target, target_name(target))
    if isinstance(target, str) or callable(target):
        return target
    raise RewardlintError(not_an_env(target, target_name(target)))


def target_name(target: object) -> str:
    """The target as it would be typed, where it can be."""
    if isinstance(target, str):
        return target
    if isinstance(target, Copies):
        return target.name
    if isinstance(target, partial):
        return f"{target_name(target.func)}<partial>"
    if isinstance(target, gym.Env):
        return target.spec.id if target.spec else target_name(type(target.unwrapped))
    named = target if hasattr(target, "__qualname__") else type(target)
    return f"{named.__module__}:{named.__qualname__}"
