"""A JAX reward is split while it is traced."""

from dataclasses import dataclass, replace
from functools import partial

import pytest

from rewardlint.terms.rows import RowTerms


@dataclass(frozen=True)
class State:
    x: object
    reward: object
    done: object


def test_jax_under_jit_and_vmap():
    jax = pytest.importorskip("jax")
    jnp = jax.numpy

    class Functional:
        @partial(jax.jit, static_argnums=0)
        def pay(self, push):
            return {"speed": 2.0 * push, "effort": -0.1 * jnp.square(push)}

        def step(self, state, push):
            crashed, paid = push < -0.5, self.pay(push)
            reward = jnp.where(crashed, -5.0, jnp.sum(jnp.array(list(paid.values()))))
            return replace(state, reward=reward, done=jnp.logical_or(crashed, push > 0.9).astype(float))

    env = Functional()
    split = RowTerms(env, reward="reward", ended="done")

    def step(push):
        return env.step(State(0.0, 0.0, 0.0), push).reward, split.parts(), split.endings()

    reward, parts, endings = jax.jit(jax.vmap(step))(jnp.array([-1.0, 0.5, 1.0]))
    assert split.check(parts, reward)
    assert {name: part.tolist() for name, part in parts.items()} == {
        "speed": [0, 1, 2],
        "effort": pytest.approx([0, -0.025, -0.1]),
        "crashed": [-5, 0, 0],
    }
    assert endings["push > 0.9"].tolist() == [False, False, True]
