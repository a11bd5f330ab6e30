"""The ferry of ferry.py in Brax."""

import jax
import jax.numpy as jnp
from brax.envs.base import Env, State
from brax.envs.wrappers import training


class Ferry(Env):
    action_size, observation_size, backend = 1, 1, "none"

    def __init__(self, fine=2.0):
        self.fine = fine

    def reset(self, rng):
        x, zero = jax.random.uniform(rng, maxval=0.1), jnp.zeros(())
        metrics = dict.fromkeys(("reward/delay", "reward/arrival", "reward/wreck", "success"), zero)
        return State(x, x[None], zero, zero, metrics)

    def step(self, state, action):
        x = state.pipeline_state + 0.1 * jnp.clip(action[0], -1, 1)
        docked, wrecked = x >= 1.5, x <= -0.3
        rewards = {"delay": -jnp.ones(()), "arrival": 3.0 * docked, "wreck": -self.fine * wrecked}
        for name, value in rewards.items():
            state.metrics[f"reward/{name}"] = value
        state.metrics["success"] = docked.astype(float)
        done = (docked | wrecked).astype(float)
        return state.replace(pipeline_state=x, obs=x[None], reward=sum(rewards.values()), done=done)


def make(fine=2.0):
    return training.wrap(Ferry(fine), episode_length=40)
