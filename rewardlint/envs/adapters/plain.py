"""Anything with `reset` and `step`: the old Gym API, no base class, no `seed` argument, no spaces."""

import inspect
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from rewardlint.envs import conventions
from rewardlint.envs.guessing import guess_actions
from rewardlint.envs.hosting import old_classes as old
from rewardlint.envs.layers import Env, acts_as_env, beneath, layers
from rewardlint.envs.observations import Undeclared
from rewardlint.envs.origin import Origin, note_origin
from rewardlint.evidence.errors import RewardlintError

# Where the first observation is found when `reset` returns nothing.
OBSERVERS = ("get_state", "_get_state", "get_obs", "_get_obs", "get_observation", "observe", "state")
# The wrappers that the old `gym.make` adds. They insist on the API of their own release.
_MADE = ("TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "StepAPICompatibility")


class NoActionSpace(RewardlintError):
    """It can be played only through a function that says what its actions are."""


def adapt(thing: Any, insist: bool = False, example: Any = None) -> Env | None:
    """With `insist`, also what looks like Gymnasium but has been seen to return something else.

    The adapter goes beneath the wrappers that expect five values. `example` is one of its actions.
    """
    if isinstance(thing, type) or not acts_as_env(thing) or hasattr(thing, "num_envs"):
        return None
    chain = layers(thing)
    if any(isinstance(layer, Plain) or hasattr(type(layer), "simulator_class") for layer in chain):
        return None
    at = next(at for at, layer in enumerate(chain) if not isinstance(layer, gym.Wrapper) or _is_short(layer))
    if {"key", "rng"} & _parameters(chain[at].reset) or not (insist or _differs(chain[at])):
        return None
    inner, limit = _without_made_wrappers(chain[at])
    env: Env = Plain(inner, example)
    env = gym.wrappers.TimeLimit(env, limit) if limit else env
    if not at:
        return env
    chain[at - 1].env = env
    return thing  # type: ignore[no-any-return]


def _is_short(layer: Any) -> bool:
    return len(conventions.returned(type(layer))) in (3, 4)


def _differs(env: Any) -> bool:
    return (
        not isinstance(env, gym.Env)
        or isinstance(env, old.Env)
        or _is_short(env)
        or not ({"seed", "options"} <= (taken := _parameters(env.reset)) or "**" in taken)
        or not all(
            isinstance(getattr(env, f"{kind}_space", None), gym.Space) for kind in ("action", "observation")
        )
    )


def _parameters(function: Any) -> set[str]:
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return set()
    return {"**" if each.kind is each.VAR_KEYWORD else each.name for each in found}


def _without_made_wrappers(env: Any) -> tuple[Any, int | None]:
    limits = []
    while type(env).__name__ in _MADE and type(env).__module__.startswith(("gym.", "rewardlint.")):
        limits.append(vars(env).get("_max_episode_steps"))
        env = beneath(env)
    return env, min(filter(None, limits), default=None)


class Plain(gym.Env[Any, Any]):
    def __init__(self, wrapped: Any, example: Any = None) -> None:
        self.wrapped = wrapped
        chain = layers(wrapped)
        own = chain[-1]
        # Its API has no way to say that time ran out, short of `TimeLimit.truncated`.
        self.lacks_truncation_flag = len(conventions.returned(type(own))) != 5
        names = conventions.returned(type(wrapped))
        self._lengths_with_flag = (5, len(names)) if "trunc" in "".join(names[3:4]) else (5,)
        self._order = conventions.result_order(type(wrapped))
        self._takes_seed = _takes_seed(chain)
        self._as_int = not conventions.wants_numpy(type(own))
        self.action_choices: tuple[Any, ...] | None = None
        declared = conventions.converted(getattr(wrapped, "observation_space", None))
        self.observation_space = Undeclared() if declared is None else declared
        declared = conventions.converted(getattr(wrapped, "action_space", None))
        self.action_space = self._guessed_actions(own, example) if declared is None else declared
        modes = getattr(own, "metadata", None)
        self.metadata = {"render_modes": modes.get("render_modes", []) if isinstance(modes, dict) else []}
        if isinstance(own, gym.Env):
            own.np_random  # noqa: B018  It is made on first use, and must exist to be seeded.

    def _guessed_actions(self, own: Any, example: Any) -> gym.Space[Any]:
        name = type(own).__name__
        if (guess := guess_actions(own, example)) is None:
            raise NoActionSpace(
                f"{name} has no action_space, and its code does not show what its actions are."
            )
        self.action_choices = guess.choices
        taken = list(guess.choices) if guess.choices and len(guess.choices) < 12 else guess.space
        remark = (
            f"{name} declares no action space. From {guess.source}, its actions were taken to be {taken}."
        )
        note_origin(self, Origin((remark,)))
        return guess.space

    def __getattr__(self, name: str) -> Any:
        """The user's wrappers and mask functions reach through to their own attributes."""
        if name == "wrapped" or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.wrapped, name)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        if self._takes_seed:
            result = self.wrapped.reset(seed=seed)
        else:
            seeder = getattr(self.wrapped, "seed", None)
            if seed is not None and inspect.ismethod(seeder) and _parameters(seeder):
                seeder(seed)
            result = self.wrapped.reset()
        if old.has_info(result) and not self._is_observation(result):
            return result  # type: ignore[no-any-return]
        if isinstance(result, tuple) and len(result) > 1 and self._begins_with_observation(result):
            return result[0], {}
        return self._observed() if result is None else result, {}

    def _begins_with_observation(self, values: tuple[Any, ...]) -> bool:
        """As in `return obs, None`, or `return self.step(0)`."""
        shape = self.observation_space.shape
        fits = isinstance(values[0], np.ndarray | list) and len(values[0]) == (shape or (None,))[0]
        return fits or (len(values) == 2 and values[1] is None)

    def _is_observation(self, pair: Any) -> bool:
        return isinstance(self.observation_space, gym.spaces.Tuple) and pair in self.observation_space

    def _observed(self) -> Any:
        for name in OBSERVERS:
            found = getattr(self.wrapped, name, None)
            if found is not None and not (callable(found) and _parameters(found)):
                return found() if callable(found) else found
        raise RewardlintError("`reset` returns nothing. It must return the first observation.")

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        if self.action_choices:
            action = self.action_choices[action]
        elif self._as_int and isinstance(action, np.integer):
            action = int(action)  # As the old `Discrete.sample` gave it.
        result = self.wrapped.step(action)
        if not isinstance(result, tuple | list) or len(result) < 3:
            raise RewardlintError(f"`step` must return at least (obs, reward, done), not {result!r:.200}.")
        observation, reward, done = result[:3] if self._order is None else (result[at] for at in self._order)
        info = result[-1] if len(result) > 3 and isinstance(result[-1], Mapping) else {}
        if len(result) in self._lengths_with_flag and isinstance(result[3], bool | np.bool_ | int):
            self.lacks_truncation_flag = False
            return observation, reward, bool(done), bool(result[3]), info  # type: ignore[return-value]
        truncated = bool(done and info.get("TimeLimit.truncated"))
        return observation, reward, bool(done) and not truncated, truncated, info  # type: ignore[return-value]

    def render(self) -> Any:
        own = layers(self.wrapped)[-1]
        own.render_mode = "rgb_array"
        return own.render("rgb_array") if "mode" in _parameters(own.render) else self.wrapped.render()

    def close(self) -> None:
        getattr(self.wrapped, "close", lambda: None)()


def _takes_seed(chain: list[Any]) -> bool:
    """Wrappers that pass their keywords on leave it to the layer beneath."""
    taken = [_parameters(layer.reset) for layer in chain]
    return next(("seed" in names for names in taken if "**" not in names or "seed" in names), True)
