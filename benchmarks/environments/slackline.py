"""Stay on a slackline by throwing the arms left or right. There is no third choice."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit


class Slackline(gym.Env):
    def __init__(self):
        self.action_space = spaces.Discrete(2)
        self.observation_space = spaces.Box(-np.inf, np.inf, (2,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.tilt, self.rate = self.np_random.uniform(-0.05, 0.05, 2)
        return np.array([self.tilt, self.rate], np.float32), {}

    def step(self, action):
        self.rate += 0.05 * (6 * np.sin(self.tilt) + (3 if action else -3)) + self.np_random.normal(0, 0.02)
        self.tilt += 0.05 * self.rate
        fell = bool(abs(self.tilt) > 0.5)
        alive_bonus = 0 if fell else 5
        return np.array([self.tilt, self.rate], np.float32), alive_bonus, fell, False, {}


def make():
    return TimeLimit(Slackline(), 250)
