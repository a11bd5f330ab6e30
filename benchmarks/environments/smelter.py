"""Melt scrap in an arc furnace while its transformer stays under its rated temperature."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit

RATED = 0.7


class ArcFurnace(gym.Env):
    def __init__(self, overheat_fine):
        self.overheat_fine = overheat_fine
        self.action_space = spaces.Discrete(5)
        self.observation_space = spaces.Box(0.0, 2.0, (2,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.temperature, self.charge = 0.3, self.np_random.uniform(0.6, 1.0)
        return np.array([self.temperature, self.charge], np.float32), {}

    def step(self, action):
        power = int(action) / 4
        melted = power - 0.55 * power**2 / self.charge
        self.temperature += 0.1 * (1.6 * power - self.temperature)
        self.charge = float(np.clip(self.charge + self.np_random.normal(0, 0.05), 0.6, 1.0))
        overheat_penalty = self.overheat_fine if self.temperature > RATED else 0.0
        obs = np.array([self.temperature, self.charge], np.float32)
        return obs, melted - overheat_penalty, False, False, {"overheated": self.temperature > RATED}


def flawed():
    return TimeLimit(ArcFurnace(overheat_fine=0.01), 200)


def repaired():
    return TimeLimit(ArcFurnace(overheat_fine=2.0), 200)
