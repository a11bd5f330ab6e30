"""Grow lettuce by topping up the daylight and the carbon dioxide."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit


class Greenhouse(gym.Env):
    def __init__(self):
        self.action_space = spaces.Box(0.0, 1.0, (2,), np.float32)
        self.observation_space = spaces.Box(-1.0, 2.0, (3,), np.float32)

    def _observe(self):
        phase = 2 * np.pi * self.hour / 24
        return np.array([np.sin(phase), np.cos(phase), self.co2], np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.hour = int(self.np_random.integers(24))
        self.co2 = 0.2
        return self._observe(), {}

    def step(self, action):
        lamps, valve = np.clip(action, 0, 1)
        daylight = max(0.0, np.sin(2 * np.pi * self.hour / 24))
        self.co2 += 0.5 * (0.2 + valve - self.co2)
        self.hour += 1
        growth = np.tanh(1.5 * (daylight + lamps)) * np.tanh(2 * self.co2)
        return self._observe(), float(growth), False, False, {}


class UtilityBill(gym.Wrapper):
    def step(self, action):
        obs, reward, terminated, truncated, info = self.env.step(action)
        bill = 0.5 * float(np.sum(np.square(np.clip(action, 0, 1))))
        return obs, reward - bill, terminated, truncated, info


def flawed():
    return TimeLimit(Greenhouse(), 168)


def repaired():
    return UtilityBill(flawed())
