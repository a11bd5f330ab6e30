"""Ride laps of a pump track without pedals: push on the way down, lift on the way up."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit


class PumpTrack(gym.Env):
    def __init__(self):
        self.action_space = spaces.Box(-1.0, 1.0, (1,), np.float32)
        self.observation_space = spaces.Box(-5.0, 5.0, (3,), np.float32)

    def _observe(self):
        return np.array([np.sin(self.distance), np.cos(self.distance), self.speed], np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.distance, self.speed = self.np_random.uniform(0, 2 * np.pi), 0.3
        return self._observe(), {}

    def step(self, action):
        push = float(np.clip(action[0], -1, 1))
        before = self.distance
        self.speed += 0.2 * ((0.3 + push) * np.sin(self.distance) - 0.3 * self.speed)
        self.distance += 0.2 * self.speed
        laps = self.distance // (2 * np.pi) - before // (2 * np.pi)
        reward = (self.distance - before) + laps - 0.01 * push**2
        return self._observe(), reward, False, False, {}


def make():
    return TimeLimit(PumpTrack(), 200)
