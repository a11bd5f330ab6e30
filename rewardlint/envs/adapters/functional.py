"""Environments that are pure JAX functions of a state: gymnax, Brax and MuJoCo Playground."""

import inspect
import sys
from typing import Any

import gymnasium as gym


def adapt(thing: Any) -> Any:
    env, params = thing if isinstance(thing, tuple) and len(thing) == 2 else (thing, None)
    if not is_functional(env):
        return None
    from rewardlint.envs.batch.instance import presented
    from rewardlint.envs.batch.mapped import MappedBatch
    from rewardlint.envs.batch.transitions import transitions_of

    return presented(MappedBatch(transitions_of(env, params)))


def is_functional(env: Any) -> bool:
    if "jax" not in sys.modules or not (hasattr(env, "reset") and hasattr(env, "step")):
        return False
    if not (hasattr(env, "step_env") or hasattr(env, "action_size")) or isinstance(env, gym.Env):
        return False
    # Such a `step` takes the state as well as the action.
    return sum(each.default is each.empty for each in inspect.signature(env.step).parameters.values()) > 1
