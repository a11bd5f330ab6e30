"""Float a steel ball under a magnet. It is lost if it drops or hits the coil."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Maglev(gym.Env):
    def __init__(self):
        self.action_space = spaces.Box(-1.0, 1.0, (1,), np.float32)
        self.observation_space = spaces.Box(-np.inf, np.inf, (2,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.z, self.v = self.np_random.uniform(-0.2, 0.2, 2)
        self.ticks = 0
        return np.array([self.z, self.v], np.float32), {}

    def flags(self, lost, late):
        return lost, late

    def step(self, action):
        current = float(np.clip(action[0], -1, 1))
        self.v += 0.05 * (3 * self.z + 4 * current) + self.np_random.normal(0, 0.01)
        self.z += 0.05 * self.v
        self.ticks += 1
        lost = bool(abs(self.z) > 1)
        reward = -5.0 if lost else 1.0 - self.z**2
        terminated, truncated = self.flags(lost, self.ticks >= 200)
        return np.array([self.z, self.v], np.float32), reward, terminated, truncated, {}


class PortedMaglev(Maglev):
    def flags(self, lost, late):
        return False, lost or late


def flawed():
    return PortedMaglev()


def repaired():
    return Maglev()
