"""The ferry of ferry.py in gymnax."""

import jax
import jax.numpy as jnp
from flax import struct
from gymnax.environments import environment, spaces
from gymnax.wrappers import LogWrapper


@struct.dataclass
class State(environment.EnvState):
    x: float


@struct.dataclass
class Params(environment.EnvParams):
    fine: float = 2.0


class Ferry(environment.Environment):
    def reset_env(self, key, params):
        x = jax.random.uniform(key, maxval=0.1)
        return x[None], State(time=0, x=x)

    def step_env(self, key, state, action, params):
        x = state.x + 0.1 * jnp.clip(action[0], -1, 1)
        docked, wrecked = x >= 1.5, x <= -0.3
        delay = -1.0
        arrival = 3.0 * docked
        wreck = -params.fine * wrecked
        reward = delay + arrival + wreck
        return x[None], State(time=state.time + 1, x=x), reward, docked | wrecked, {"is_success": docked}

    def action_space(self, params):
        return spaces.Box(-1, 1, (1,))


def make(fine=2.0):
    return LogWrapper(Ferry()), Params(max_steps_in_episode=40, fine=fine)
