"""Hold an egg incubator's warmth and humidity. The clock is not observed."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit


class Incubator(gym.Env):
    def __init__(self):
        self.action_space = spaces.MultiDiscrete([3, 3])
        self.observation_space = spaces.Box(-10.0, 10.0, (2,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.error = self.np_random.uniform(-2, 2, 2)
        return self.error.astype(np.float32), {}

    def step(self, action):
        drift = -0.05 * (self.error + 3) + self.np_random.normal(0, 0.03, 2)
        self.error = self.error + drift + 0.15 * np.asarray(action)
        return self.error.astype(np.float32), float(np.exp(-self.error @ self.error)), False, False, {}


class Shift(gym.Wrapper):
    def reset(self, **kwargs):
        self.minutes_left = 8 * 60
        return self.env.reset(**kwargs)

    def step(self, action):
        obs, reward, done, truncated, info = self.env.step(action)
        self.minutes_left -= 5
        done = done or self.minutes_left <= 0
        return obs, reward, done, truncated, info


def flawed():
    return Shift(Incubator())


def repaired():
    return TimeLimit(Incubator(), 96)
