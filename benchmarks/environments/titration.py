"""Add base to an acid until it is just neutral. Too much spoils the sample."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit

DOSES = (0.0, 0.01, 0.04, 0.15)


class Titration(gym.Env):
    def __init__(self, blush_bonus):
        self.blush_bonus = blush_bonus
        self.action_space = spaces.Discrete(len(DOSES))
        self.observation_space = spaces.Box(-2.0, 2.0, (2,), np.float32)

    def _observe(self):
        return np.array([self.acid, np.tanh(8 * self.acid)], np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.acid = self.np_random.uniform(0.6, 1.4)
        return self._observe(), {}

    def step(self, action):
        self.acid -= DOSES[action] * self.np_random.uniform(0.9, 1.1)
        neutral, spoilt = abs(self.acid) <= 0.02, self.acid < -0.02
        if neutral:
            reward = 10.0
        elif spoilt:
            reward = -3.0
        elif self.acid < 0.15:
            reward = self.blush_bonus
        else:
            reward = 0.0
        return self._observe(), reward, bool(neutral or spoilt), False, {"is_success": bool(neutral)}


def flawed():
    return TimeLimit(Titration(blush_bonus=0.4), 150)


def repaired():
    return TimeLimit(Titration(blush_bonus=0.01), 150)
