"""A JAX environment, compiled once and mapped over a batch."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from rewardlint.envs.batch.arrays import Rows, on_host, per_row, row_of, space_like
from rewardlint.envs.batch.base import Batch, Start, Step
from rewardlint.envs.batch.transitions import Transition, Transitions

# Unless the user has batched it. On a CPU, a wider batch soon costs as much more as it plays.
CPU_WIDTH, ACCELERATOR_WIDTH = 64, 2048
HIDDEN_TERMS = (
    "The reward is computed inside a `jit` or a `scan` of the environment's own, so only `metrics` or "
    "`info` can give its terms."
)


class MappedBatch(Batch):
    seeds_apart = is_compiled = True
    # Another worker would compile it again, and XLA takes most of an accelerator's memory.
    single_instance = True

    def __init__(self, transitions: Transitions) -> None:
        self._transitions = transitions
        self.width = transitions.width or (CPU_WIDTH if jax.default_backend() == "cpu" else ACCELERATOR_WIDTH)
        self.origin, self.action_space = transitions.origin, transitions.action_space
        self.usual_limit, self.remarks = transitions.usual_limit, transitions.remarks
        self._reset = jax.jit(jax.vmap(self._start))
        # By the tap that was compiled in.
        self._steps: dict[Any, Any] = {}
        self.observation_space = space_like(row_of(self.reset([0] * self.width).observations, 0))

    def _start(self, seed: Any) -> tuple[Any, Any]:
        key, later = jax.random.split(jax.random.PRNGKey(seed))
        state, observation = self._transitions.reset(key)
        return (later, _firm(state)), observation

    def reset(self, seeds: Sequence[int]) -> Start:
        self._carry, observations = self._reset(np.array(seeds, np.uint32))
        return Start(on_host(observations))

    def _compiled(self, tap: Any) -> Any:
        def read() -> tuple[dict[str, Any], dict[str, Any]]:
            return (tap.parts(), tap.endings()) if tap else ({}, {})

        def advance(carry: Any, action: Any) -> tuple[Any, Transition]:
            key, later = jax.random.split(carry[0])
            state, transition = self._transitions.step(key, carry[1], action, read)
            return (later, _firm(state)), transition

        return jax.jit(jax.vmap(advance))

    def step(self, actions: Rows, tapped: bool) -> Step:
        # The terms cost next to nothing, and compiling a version without them would cost much.
        if self.tap not in self._steps:
            self._steps[self.tap] = self._compiled(self.tap)
        try:
            self._carry, result = self._steps[self.tap](self._carry, actions)
        except jax.errors.UnexpectedTracerError:
            if self.tap is None:
                raise
            self._steps[self.tap] = self._compiled(None)
            self.remarks = (*self.remarks, HIDDEN_TERMS)
            self._carry, result = self._steps[self.tap](self._carry, actions)
        width = self.width
        terms, causes = ({k: np.asarray(v).reshape(width) for k, v in each.items()} for each in result[-2:])
        reward, terminated, truncated = (np.asarray(each).reshape(width) for each in result[1:4])
        observations, info = on_host(result.observation), per_row(result.info, width)
        terms = terms if tapped else {}
        return Step(observations, reward.astype(float), terminated != 0, truncated != 0, info, terms, causes)

    def attribute_names(self) -> list[str]:
        state = self._carry[1]
        while hasattr(state, "env_state"):
            state = state.env_state
        return list(getattr(state, "__dict__", {}))

    def attribute(self, name: str) -> Rows | None:
        state = self._carry[1]
        while not hasattr(state, name) and hasattr(state, "env_state"):  # Inside gymnax's wrappers.
            state = state.env_state
        value = getattr(state, name, None)
        return np.asarray(value) if isinstance(value, jax.Array) else None


def _firm(state: Any) -> Any:
    """Python numbers become weakly typed arrays, for which the step would be compiled once more."""

    def firm(leaf: Any) -> Any:
        leaf = jnp.asarray(leaf)
        return jax.lax.convert_element_type(leaf, leaf.dtype) if getattr(leaf, "weak_type", False) else leaf

    return jax.tree.map(firm, state)
