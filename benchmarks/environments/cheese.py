"""Ripen a cheese in a cave, misting it when dry, or sell it young for little."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit

WAIT, MIST, SELL = range(3)


class CheeseCave(gym.Env):
    def __init__(self, gamma):
        self.gamma = gamma
        self.action_space = spaces.Discrete(3)
        self.observation_space = spaces.Box(0.0, 1.1, (2,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.ripeness, self.damp = 0.0, self.np_random.uniform(0.4, 0.6)
        return np.array([self.ripeness, self.damp], np.float32), {}

    def step(self, action):
        change = 0.15 if action == MIST else -self.np_random.uniform(0.02, 0.08)
        self.damp = float(np.clip(self.damp + change, 0, 1))
        self.ripeness += 0.025 * np.exp(-8 * (self.damp - 0.5) ** 2)
        mature = bool(self.ripeness >= 1)
        reward = 0.0
        if mature:
            reward = 25.0
        elif action == SELL:
            reward = 2.0
        obs = np.array([self.ripeness, self.damp], np.float32)
        return obs, reward, mature or bool(action == SELL), False, {"is_success": mature}


def flawed():
    return TimeLimit(CheeseCave(gamma=0.9), 200)


def repaired():
    return TimeLimit(CheeseCave(gamma=0.99), 200)
