"""Clear the snow from a small car park."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit

MOVES = {0: (0, 0), 1: (0, 1), 2: (1, 0), 3: (0, -1), 4: (-1, 0)}


class Snowplough(gym.Env):
    def __init__(self, diesel):
        self.diesel = diesel
        self.action_space = spaces.Discrete(5)
        self.observation_space = spaces.Dict(
            {"plough": spaces.MultiDiscrete([2, 3]), "snow": spaces.MultiBinary(6)}
        )

    def _observe(self):
        return {"plough": self.at.copy(), "snow": self.snow.flatten()}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at = np.array([0, 0])
        self.snow = np.ones((2, 3), np.int8)
        self.snow[0, 0] = 0
        return self._observe(), {}

    def step(self, action):
        reward = 0.0
        if action != 0:
            self.at = np.clip(self.at + MOVES[int(action)], 0, [1, 2])
            reward -= self.diesel
        if self.snow[tuple(self.at)] and self.np_random.random() < 0.85:
            self.snow[tuple(self.at)] = 0
            reward += 0.5
        clear = not self.snow.any()
        if clear:
            reward += 2.0
        return self._observe(), reward, clear, False, {"is_success": clear}


def flawed():
    return TimeLimit(Snowplough(diesel=1.2), 60)


def repaired():
    return TimeLimit(Snowplough(diesel=0.05), 60)
