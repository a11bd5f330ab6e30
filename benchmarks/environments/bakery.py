"""Price bread against the footfall. Takings are mostly luck, and the rent never changes."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit


class Bakery(gym.Env):
    def __init__(self):
        self.action_space = spaces.Box(-1.0, 1.0, (1,), np.float32)
        self.observation_space = spaces.Box(-1.0, 1.0, (2,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        if seed is not None:
            np.random.seed(seed)
        self.day = np.random.uniform(-1, 1, 2)
        return self.day.astype(np.float32), {}

    def step(self, action):
        markup = float(np.clip(action[0], -1, 1))
        footfall, rival_discount = self.day
        info = {
            "reward_margin": 2.0 - 3.0 * (markup - 0.6 * footfall + 0.3 * rival_discount) ** 2,
            "reward_catering": np.random.normal(0, 15),
            "reward_rent": -300.0,
        }
        self.day = np.clip(0.95 * self.day + np.random.normal(0, 0.2, 2), -1, 1)
        return self.day.astype(np.float32), sum(info.values()), False, False, info


def make():
    return TimeLimit(Bakery(), 100)
