"""An environment of dm_control, or any other with dm_env's interface, through Shimmy's conversions."""

from typing import Any

import gymnasium as gym
import numpy as np

from rewardlint.envs.layers import Env, acts_as_env
from rewardlint.evidence.errors import RewardlintError


def adapt(thing: Any) -> Env | None:
    kind = type(thing)
    is_dm = acts_as_env(thing) and hasattr(kind, "action_spec") and hasattr(kind, "observation_spec")
    return (
        DmControl(thing)
        if is_dm and any(base.__module__.startswith("dm_env") for base in kind.__mro__)
        else None
    )


class DmControl(gym.Env[Any, Any]):
    """Shimmy's own wrapper is not used: it takes only dm_control's classes, and needs a display to import."""

    def __init__(self, wrapped: Any) -> None:
        try:
            from shimmy.utils import dm_env
        except ModuleNotFoundError:
            raise RewardlintError(
                "A dm_control environment needs Shimmy: pip install 'rewardlint-gym[dm-control]'"
            ) from None
        self.wrapped = wrapped
        self._converted = dm_env.dm_env_step2gym_step
        self.observation_space = dm_env.dm_spec2gym_space(wrapped.observation_spec())
        self.action_space = dm_env.dm_spec2gym_space(wrapped.action_spec())

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        # The suite keeps its generator in the task, and composer in the environment.
        for holder, name in ((getattr(self.wrapped, "task", None), "random"), (self.wrapped, "random_state")):
            if seed is not None and isinstance(
                generator := getattr(holder, name, None), np.random.RandomState
            ):
                generator.seed(seed % 2**32)
        return self._converted(self.wrapped.reset())[0], {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, _ = self._converted(self.wrapped.step(action))
        return observation, reward, terminated, truncated, {}

    def close(self) -> None:
        self.wrapped.close()
