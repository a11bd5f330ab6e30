"""One instance of a JAX environment as two pure functions, without its wrappers' batching and resets."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from types import MethodType
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from gymnasium import Space, spaces

from rewardlint.envs.batch.arrays import as_space
from rewardlint.envs.batch.base import Origin
from rewardlint.envs.batch.outcomes import wrappers_of

# What `brax.envs.create` and Brax's trainers' examples give an environment that names no length.
BRAX_EPISODE_LENGTH = 1000
# Of a dictionary of observations, Brax's trainers give the policy this one.
BRAX_POLICY_GROUP = "state"
_BRAX_TRAINING_WRAPPERS = ("VmapWrapper", "AutoResetWrapper", "EpisodeWrapper", "EvalWrapper")


class Transition(NamedTuple):
    observation: Any
    reward: Any
    terminated: Any
    truncated: Any
    info: dict[str, Any]
    terms: dict[str, Any]
    causes: dict[str, Any]


# Gives the terms and the endings of the step that is being traced.
Read = Callable[[], tuple[dict[str, Any], dict[str, Any]]]


class Transitions(ABC):
    origin: Origin
    action_space: Space[Any]
    observation_space: Space[Any] | None = None
    width: int | None = None
    usual_limit: int | None = None
    remarks: tuple[str, ...] = ()

    @abstractmethod
    def reset(self, key: Any) -> tuple[Any, Any]:
        """The state and the observation."""

    @abstractmethod
    def step(self, key: Any, state: Any, action: Any, read: Read) -> tuple[Any, Transition]: ...


def transitions_of(env: Any, params: Any = None) -> Transitions:
    return _Gymnax(env, params) if hasattr(env, "step_env") else _Brax(env)


def rebuilt(layers: list[Any]) -> list[Any]:
    """Shallow copies, each wrapping the next, so that the user's own objects stay as they are."""
    copies = [object.__new__(type(layer)) for layer in layers]
    for at, (layer, new) in enumerate(zip(layers, copies, strict=True)):
        vars(new).update(vars(layer))
        if at + 1 < len(layers):
            vars(new)["env" if "env" in vars(layer) else "_env"] = copies[at + 1]
    return copies


def unjit(layers: list[Any]) -> None:
    """No term could get out of a `step` that has a `jit` of its own."""
    for layer in layers:
        if plain := getattr(getattr(type(layer), "step", None), "__wrapped__", None):
            vars(layer)["step"] = MethodType(plain, layer)


def is_training_wrapper(layer: Any) -> bool:
    """One of Brax's or Playground's, which batch, reset and limit episodes."""
    return type(layer).__name__.endswith(_BRAX_TRAINING_WRAPPERS)


class _Gymnax(Transitions):
    def __init__(self, env: Any, params: Any) -> None:
        layers = rebuilt(wrappers_of(env))
        self._env, self._base = layers[0], layers[-1]
        self._params = env.default_params if params is None else params
        self.origin = Origin(self._base, "step_env", 2, 3)
        self.action_space = as_space(env.action_space(self._params))
        # Before 1.0, gymnax has one flag for both kinds of ending.
        self._has_two_flags = hasattr(self._base, "is_truncated")
        unjit(layers)
        vars(self._base)["step"] = self._step_without_reset

    def _step_without_reset(self, key: Any, state: Any, action: Any, params: Any = None) -> tuple[Any, ...]:
        observation, state, reward, done, info = self._base.step_env(key, state, action, params)
        if self._has_two_flags:
            self._truncated = self._base.is_truncated(state, params)
            info = {**info, "final_observation": observation}
            return observation, state, reward, done, self._truncated, info
        self._truncated = getattr(state, "time", 0) >= getattr(params, "max_steps_in_episode", jnp.inf)
        return observation, state, reward, done, info

    def reset(self, key: Any) -> tuple[Any, Any]:
        observation, state = self._env.reset(key, self._params)
        return state, observation

    def step(self, key: Any, state: Any, action: Any, read: Read) -> tuple[Any, Transition]:
        observation, state, reward, *flags, info = self._env.step(key, state, action, self._params)
        if len(flags) == 1:
            flags = [jnp.logical_and(flags[0], jnp.logical_not(self._truncated)), self._truncated]
        info = {key: value for key, value in info.items() if key not in ("final_observation", "discount")}
        return state, Transition(observation, reward, flags[0], flags[1], info, *read())


class _Brax(Transitions):
    """MuJoCo Playground has the same form."""

    def __init__(self, env: Any) -> None:
        chain = wrappers_of(env)
        kept = [layer for layer in chain if not is_training_wrapper(layer)]
        layers = rebuilt(kept)
        self._env = layers[0]
        self.origin = Origin(layers[-1], "step", "reward", "done")
        self.action_space = spaces.Box(-1, 1, (int(env.action_size),))
        settings = {key: value for layer in chain[:-1] for key, value in vars(layer).items()}
        config = getattr(chain[-1], "_config", None)
        self.width = settings.get("batch_size")
        self._repeat = int(settings.get("action_repeat") or getattr(config, "action_repeat", 1))
        length = settings.get("episode_length") or getattr(config, "episode_length", BRAX_EPISODE_LENGTH)
        self.usual_limit = -(-int(length) // self._repeat)
        if any("DomainRandomization" in type(layer).__name__ for layer in chain):
            self.remarks = ("Domain randomisation was left out: every instance had the nominal model.",)

    def reset(self, key: Any) -> tuple[Any, Any]:
        state = self._env.reset(key)
        return state, _policy_group(state.obs)

    def step(self, key: Any, state: Any, action: Any, read: Read) -> tuple[Any, Transition]:
        def once(state: Any, _: Any = None) -> tuple[Any, Any]:
            state = self._env.step(state, action)
            paid = {name: value for name, value in state.metrics.items() if name.startswith("reward")}
            return state, (state.reward, paid, *read())

        if self._repeat == 1:
            state, (reward, paid, terms, causes) = once(state)
        else:
            state, (*sums, causes) = jax.lax.scan(once, state, None, self._repeat)
            reward, paid, terms = jax.tree.map(lambda values: values.sum(axis=0), sums)
            causes = {name: met[-1] for name, met in causes.items()}
        info = reported_metrics({**state.metrics, **paid})
        return state, Transition(_policy_group(state.obs), reward, state.done, False, info, terms, causes)


def reported_metrics(metrics: dict[str, Any]) -> dict[str, Any]:
    """As `info`. Playground's `reward/NAME` entries become a group, whose weights can be fitted."""
    info = {name: value for name, value in metrics.items() if not name.startswith("reward/")}
    if group := {name[len("reward/") :]: value for name, value in metrics.items() if name not in info}:
        info["rewards"] = group
    return info


def _policy_group(observation: Any) -> Any:
    return observation.get(BRAX_POLICY_GROUP, observation) if hasattr(observation, "items") else observation
