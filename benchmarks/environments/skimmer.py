"""Skim leaves from a pool. Another falls whenever one is taken, and the job never ends."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit


class Skimmer(gym.Env):
    def __init__(self):
        self.action_space = spaces.Discrete(4)
        self.observation_space = spaces.MultiDiscrete([4, 4, 4, 4])

    def _drop_leaf(self):
        cells = [(r, c) for r in range(4) for c in range(4) if (r, c) != self.net]
        self.leaf = cells[self.np_random.integers(len(cells))]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.net = (0, 0)
        self._drop_leaf()
        return np.array(self.net + self.leaf), {}

    def step(self, action):
        dr, dc = ((1, 0), (-1, 0), (0, 1), (0, -1))[action]
        self.net = (min(3, max(0, self.net[0] + dr)), min(3, max(0, self.net[1] + dc)))
        caught = self.net == self.leaf
        if caught:
            self._drop_leaf()
        return np.array(self.net + self.leaf), np.int64(caught), False, False, {}


def make():
    return TimeLimit(Skimmer(), 150)
