"""Sell a painting: take today's bid or pay storage and wait for another."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Auction(gym.Env):
    def __init__(self):
        self.action_space = spaces.Discrete(2)
        self.observation_space = spaces.Box(0.0, 1.0, (2,), np.float32)

    def _next_bid(self):
        self.bid = self.np_random.random()
        return np.array([self.bid, self.days_left / 30], np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.days_left = 30
        return self._next_bid(), {}

    def step(self, action):
        self.days_left -= 1
        sold = bool(action == 1 or self.days_left == 0)
        reward = 10.0 * self.bid if sold else -0.1
        return self._next_bid(), reward, sold, False, {}


def make():
    return Auction()
