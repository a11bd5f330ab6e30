"""Lead a dog to any one of three truffles. Each is a good day's work."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit

TRUFFLES = np.array([[1.5, 0.0], [-2.0, 2.0], [0.0, -4.0]])
PRICES = (8.0, 9.0, 9.5)


class Truffles(gym.Env):
    def __init__(self):
        self.action_space = spaces.Discrete(5)
        self.observation_space = spaces.Box(-5.0, 5.0, (2,), np.float32)
        self.strides = 0.4 * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.dog = self.np_random.uniform(-0.7, 0.7, 2)
        return self.dog.astype(np.float32), {}

    def step(self, action):
        self.dog = np.clip(self.dog + self.strides[action] + self.np_random.normal(0, 0.03, 2), -5, 5)
        gaps = np.linalg.norm(TRUFFLES - self.dog, axis=1)
        found = bool(gaps.min() < 0.5)
        reward = PRICES[gaps.argmin()] if found else -0.02
        return self.dog.astype(np.float32), reward, found, False, {}


def make():
    return TimeLimit(Truffles(), 150)
