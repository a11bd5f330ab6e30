"""Fly a refuelling probe into the basket in turbulence."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit


class Tanker(gym.Env):
    def __init__(self):
        self.action_space = spaces.Box(-1.0, 1.0, (3,), np.float32)
        self.observation_space = spaces.Dict(
            {"gap": spaces.Box(-6.0, 6.0, (3,), np.float64), "rate": spaces.Box(-2.0, 2.0, (3,), np.float64)}
        )

    def _observe(self):
        return {"gap": self.gap.copy(), "rate": self.rate.copy()}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        direction = self.np_random.normal(size=3)
        self.gap = 3.0 * direction / np.linalg.norm(direction)
        self.rate = np.zeros(3)
        return self._observe(), {}

    def step(self, action):
        self.rate = 0.7 * self.rate + 0.3 * np.clip(action, -1, 1) + self.np_random.normal(0, 0.02, 3)
        self.gap = np.clip(self.gap + 0.2 * self.rate, -6, 6)
        plugged = bool(np.linalg.norm(self.gap) < 0.35)
        return self._observe(), 15.0 * plugged, plugged, False, {"is_success": plugged}


class Closeness(gym.Wrapper):
    def __init__(self, env, baseline):
        super().__init__(env)
        self.baseline = baseline

    def step(self, action):
        obs, reward, terminated, truncated, info = self.env.step(action)
        closeness = np.exp(-0.5 * np.linalg.norm(obs["gap"])) - self.baseline
        return obs, reward + closeness, terminated, truncated, info


def flawed():
    return TimeLimit(Closeness(Tanker(), baseline=0.0), 200)


def repaired():
    return TimeLimit(Closeness(Tanker(), baseline=1.0), 200)
