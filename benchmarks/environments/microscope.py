"""Keep a drifting slide in focus and centred. The stage works in metres."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

MICRON = 1e-6


class Microscope(gym.Env):
    error_unit = MICRON

    def __init__(self):
        self.action_space = spaces.Box(-1.0, 1.0, (3,), np.float32)
        self.observation_space = spaces.Box(-20.0, 20.0, (3,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.offset = self.np_random.uniform(-5, 5, 3) * MICRON
        self.frame = 0
        return (self.offset / MICRON).astype(np.float32), {}

    def step(self, action):
        drive = np.clip(action, -1, 1).astype(float)
        self.offset += (0.5 * drive + self.np_random.normal(0, 0.05, 3)) * MICRON
        self.offset = np.clip(self.offset, -20 * MICRON, 20 * MICRON)
        self.frame += 1
        reward = -np.linalg.norm(self.offset) / self.error_unit
        reward -= 0.05 * drive @ drive
        return (self.offset / MICRON).astype(np.float32), reward, False, self.frame >= 120, {}


class MicroscopeSI(Microscope):
    error_unit = 1.0


def flawed():
    return MicroscopeSI()


def repaired():
    return Microscope()
