"""A recipe for fresh instances of the user's environment."""

import inspect
import json
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import UUID, uuid4

import gymnasium as gym
import numpy as np

from rewardlint.envs.adapters import adapted
from rewardlint.envs.copies import Copies
from rewardlint.envs.keeping import made_once
from rewardlint.envs.layers import Env, layers
from rewardlint.envs.loading import attribute, load_module
from rewardlint.envs.tracebacks import describe
from rewardlint.evidence.errors import RewardlintError

__all__ = ["Env", "Recipe", "Target", "layers", "portable", "target_name"]

Target = str | Callable[..., Any] | Env

FORMS = "A target is module:Class, module:factory, path/to/file.py:Class, a Gymnasium id or module:Id."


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

    def make(self, **extra: Any) -> Env:
        maker = _resolve(self.target) if isinstance(self.target, str) else self.target
        kwargs = {**self.kwargs, **extra}
        name = target_name(self.target)
        try:
            once = partial(made_once, (self.token, repr(self.kwargs)), is_usual=not extra)
            if isinstance(maker, str):
                options: dict[str, Any] = {"max_episode_steps": self.max_steps, "disable_env_checker": True}
                env = once(lambda: adapted(gym.make(maker, **options, **kwargs)))
            else:
                _check_arguments(maker, kwargs, name)
                env = once(lambda: _checked(adapted(maker(**kwargs)), name))
                if (
                    limit := self.max_steps
                    or _registered_limit(maker, kwargs)
                    or vars(env).get("usual_limit")
                ):
                    env = gym.wrappers.TimeLimit(env, limit)
        except RewardlintError:
            raise
        except gym.error.UnregisteredEnv as error:
            raise RewardlintError(f"{error} {FORMS}") from None
        except (Exception, SystemExit) as error:
            raise RewardlintError(f"Creating {name} failed:\n{describe(error)}") from None
        # Some packages turn warnings into errors for the whole process.
        warnings.simplefilter("ignore")
        np.seterr(all="ignore")
        return env


def portable(target: Target) -> str | Callable[..., Any]:
    if isinstance(target, gym.Env):
        return Copies(target, target_name(target))
    if isinstance(target, str) or callable(target):
        return target
    raise RewardlintError(_not_an_env(target, target_name(target)))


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


def _resolve(target: str) -> str | Callable[..., Any]:
    """A registered id, or something to call."""
    place, _, name = target.rpartition(":")
    if target.endswith(".py"):
        module = load_module(target)
        classes = [
            key
            for key, value in vars(module).items()
            if isinstance(value, type) and issubclass(value, gym.Env) and value.__module__ == module.__name__
        ]
        raise RewardlintError(f"Name the class too, as in {target}:{classes[-1] if classes else 'MyEnv'}.")
    if not place:
        return target
    module = load_module(place)
    if not hasattr(module, name) and (name in gym.registry or not name.replace(".", "_").isidentifier()):
        return name
    found = attribute(module, name)
    if isinstance(found, gym.Env) or callable(found):
        return portable(found)
    raise RewardlintError(_not_an_env(found, target))


def _check_arguments(maker: Callable[..., Any], kwargs: Mapping[str, Any], name: str) -> None:
    try:
        signature = inspect.signature(maker)
    except ValueError:  # Classes from C extensions have none.
        return
    try:
        signature.bind(**kwargs)
    except TypeError as error:
        needed = {
            p.name: "..."
            for p in signature.parameters.values()
            if p.default is p.empty and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
        }
        raise RewardlintError(
            f"{name}{signature} cannot be called: {error}. Give its arguments with "
            f"--kwargs '{json.dumps(needed)}', or point at a function that builds it (module:make_env)."
        ) from None


def _checked(env: object, name: str) -> Env:
    if not isinstance(env, gym.Env):
        raise RewardlintError(_not_an_env(env, name))
    for space in ("action_space", "observation_space"):
        if not isinstance(getattr(env, space, None), gym.Space):
            raise RewardlintError(f"{name} has no {space}. Set it in __init__ to a gymnasium.spaces space.")
    return env


def _not_an_env(thing: object, name: str) -> str:
    if hasattr(thing, "num_envs"):
        return (
            f"{name} is a batch that is already built or of an unknown kind. Pass a function that makes it."
        )
    return (
        f"{name} gives a {type(thing).__name__}, which is not a gymnasium.Env. "
        f"Derive from gymnasium.Env (not the old gym.Env). {FORMS}"
    )


def _registered_limit(maker: Callable[..., Any], kwargs: Mapping[str, Any]) -> int | None:
    """The time limit that `gym.make` would add, if an id stands for this class with these arguments."""
    limits = {
        spec.max_episode_steps
        for spec in gym.registry.values()
        if spec.entry_point in (maker, target_name(maker)) and repr(spec.kwargs) == repr(dict(kwargs))
    }
    return limits.pop() if len(limits) == 1 else None
