"""The base classes of the old `gym` package. They pass on four values as readily as five."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces


class Random(np.random.RandomState):
    """`gym.utils.seeding` gave a RandomState up to 0.21, and a Generator after it."""

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = int, endpoint: bool = False
    ) -> Any:
        low, high = (0, low) if high is None else (low, high)
        return self.randint(low, np.add(high, endpoint), size, dtype)

    def __reduce__(self) -> Any:
        return Random, (0,), self.get_state(legacy=False)


class _SameKind(type(spaces.Space)):  # type: ignore[misc]
    """A space that Gymnasium made is an instance of the old class too."""

    def __instancecheck__(cls, instance: Any) -> bool:
        return (
            isinstance(instance, cls.__mro__[1])
            if cls.__module__ == __name__
            else cls in type(instance).__mro__
        )


class Box(spaces.Box, metaclass=_SameKind):
    def __init__(
        self, low: Any, high: Any, shape: Any = None, dtype: Any = np.float32, seed: Any = None
    ) -> None:
        try:
            super().__init__(low, high, shape, dtype, seed)
        except (TypeError, ValueError, OverflowError):
            # `gym` did not hold the bounds against the type or the shape.
            low, high = np.broadcast_arrays(np.asarray(low, float), np.asarray(high, float))
            if not low.ndim:
                low, high = (np.full(1 if shape is None else shape, bound) for bound in (low, high))
            super().__init__(np.minimum(low, high), np.maximum(low, high), dtype=np.float64, seed=seed)


class Discrete(spaces.Discrete, metaclass=_SameKind):
    def __init__(self, n: Any, seed: Any = None, start: int = 0) -> None:
        super().__init__(min(int(n), np.iinfo(np.int64).max), seed, start)
        self.n = int(self.n)  # type: ignore[assignment]

    def sample(self, *arguments: Any, **options: Any) -> Any:
        return int(super().sample(*arguments, **options))


class MultiDiscrete(spaces.MultiDiscrete, metaclass=_SameKind):
    def __init__(self, nvec: Any, *arguments: Any, **options: Any) -> None:
        counts = np.asarray(nvec).astype(np.int64)
        # It was once given as a [lowest, highest] for each entry.
        if counts.ndim == 2 and counts.shape[1] == 2 and (counts[:, 0] <= 0).any():
            counts, options["start"] = counts[:, 1] - counts[:, 0] + 1, counts[:, 0]
        super().__init__(counts, *arguments, **options)


class Env(gymnasium.Env[Any, Any]):
    reward_range = (-np.inf, np.inf)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # The oldest environments define these with a leading underscore.
        for name in ("step", "reset", "seed"):
            if getattr(cls, name) is getattr(Env, name) and hasattr(cls, f"_{name}"):
                setattr(cls, name, getattr(cls, f"_{name}"))

    def render(self, *arguments: Any, **options: Any) -> Any:
        pass

    def seed(self, seed: int | None = None) -> Any:
        return [seed]


class Wrapper(Env):
    def __init__(self, env: Any, *arguments: Any, **options: Any) -> None:
        self.env = env

    def __getattr__(self, name: str) -> Any:
        if name == "env" or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.env, name)

    @property
    def unwrapped(self) -> Any:
        return getattr(self.env, "unwrapped", self.env)

    @property
    def spec(self) -> Any:  # type: ignore[override]
        return getattr(self.env, "spec", None)

    def step(self, action: Any) -> Any:
        return self.env.step(action)

    def reset(self, **options: Any) -> Any:
        return self.env.reset(**options)

    def render(self, *arguments: Any, **options: Any) -> Any:
        return self.env.render(*arguments, **options)

    def seed(self, seed: int | None = None) -> Any:
        return self.env.seed(seed) if callable(getattr(self.env, "seed", None)) else None

    def close(self) -> None:
        getattr(self.env, "close", lambda: None)()


class ObservationWrapper(Wrapper):
    def reset(self, **options: Any) -> Any:
        result = self.env.reset(**options)
        return (self.observation(result[0]), result[1]) if has_info(result) else self.observation(result)

    def step(self, action: Any) -> Any:
        observation, *rest = self.env.step(action)
        return self.observation(observation), *rest


class RewardWrapper(Wrapper):
    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        return result[0], self.reward(result[1]), *result[2:]


class ActionWrapper(Wrapper):
    def step(self, action: Any) -> Any:
        return self.env.step(self.action(action))


class TimeLimit(Wrapper):
    def __init__(self, env: Any, max_episode_steps: int) -> None:
        super().__init__(env)
        self._max_episode_steps, self._elapsed_steps = max_episode_steps, 0

    def reset(self, **options: Any) -> Any:
        self._elapsed_steps = 0
        return self.env.reset(**options)

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self._elapsed_steps += 1
        if self._elapsed_steps < self._max_episode_steps:
            return result
        if len(result) == 5:
            return *result[:3], True, result[4]
        return *result[:2], True, {**result[3], "TimeLimit.truncated": not result[2]}


class FourValues(Wrapper):
    """A Gymnasium environment, for wrappers and scripts that were written before `truncated`."""

    def reset(self, **options: Any) -> Any:
        return self.env.reset(**options)[0]

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = self.env.step(action)
        info["TimeLimit.truncated"] = truncated and not terminated
        return observation, reward, terminated or truncated, info


class DiscreteEnv(Env):
    """`P[state][action]` lists (probability, next state, reward, done), and `isd` the starts' chances."""

    def __init__(self, nS: int, nA: int, P: Any, isd: Any) -> None:
        self.nS, self.nA, self.P, self.isd = nS, nA, P, isd
        self.action_space, self.observation_space = Discrete(nA), Discrete(nS)
        self.reset()

    def reset(self) -> Any:  # type: ignore[override]
        self.s, self.lastaction = self._drawn(self.isd), None
        return self.s

    def step(self, action: Any) -> Any:
        outcomes = self.P[self.s][action]
        chance, self.s, reward, done = outcomes[self._drawn([outcome[0] for outcome in outcomes])]
        self.lastaction = action
        return self.s, reward, done, {"prob": chance}

    def _drawn(self, chances: Any) -> int:
        return int(np.argmax(np.cumsum(chances) > self.np_random.random()))


def has_info(result: Any) -> bool:
    """Whether `reset` returned (observation, info), and not the observation alone."""
    return isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)
