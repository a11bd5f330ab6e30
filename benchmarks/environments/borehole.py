"""Drill through rock of changing hardness. A hard feed can snap the bit."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit


class Borehole(gym.Env):
    def __init__(self, bit_price):
        self.bit_price = bit_price
        self.action_space = spaces.Box(0.0, 1.0, (1,), np.float32)
        self.observation_space = spaces.Box(0.0, 1.0, (2,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.hardness = self.np_random.uniform(0.3, 0.7)
        return np.array([self.hardness, 0.0], np.float32), {}

    def step(self, action):
        feed = float(np.clip(action[0], 0, 1))
        overload = max(0.0, feed - (1.0 - 0.5 * self.hardness))
        snapped = bool(self.np_random.random() < 0.012 * min(1.0, overload / 0.1) * feed)
        metres = feed**3 * (1.5 - self.hardness)
        self.hardness = float(np.clip(self.hardness + self.np_random.normal(0, 0.02), 0.3, 0.7))
        reward = metres - self.bit_price * snapped
        return np.array([self.hardness, feed], np.float32), reward, snapped, False, {"snapped": snapped}


def flawed():
    return TimeLimit(Borehole(bit_price=0.0), 200)


def repaired():
    return TimeLimit(Borehole(bit_price=120.0), 200)
