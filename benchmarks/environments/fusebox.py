"""Turn off four linked lamps. Only the last switch pays, but random play gets there."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit


class Fusebox(gym.Env):
    def __init__(self):
        self.action_space = spaces.Discrete(4)
        self.observation_space = spaces.MultiBinary(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        code = int(self.np_random.integers(1, 16))
        self.lamps = np.array([code >> bit & 1 for bit in range(4)], np.int8)
        return self.lamps.copy(), {}

    def step(self, action):
        self.lamps[max(0, action - 1) : action + 2] ^= 1
        dark = not self.lamps.any()
        shock = bool(self.np_random.random() < 1e-6)
        info = {"reward_dark": int(dark), "reward_shock": -int(shock)}
        return self.lamps.copy(), info["reward_dark"] + info["reward_shock"], dark, False, info


def make():
    return TimeLimit(Fusebox(), 25)
