"""Take a submersible to a wreck, guided by a sonar potential."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit

GAMMA = 0.99


class Submersible(gym.Env):
    def __init__(self, shaping_discount):
        self.shaping_discount = shaping_discount
        self.action_space = spaces.Box(-1.0, 1.0, (2,), np.float32)
        self.observation_space = spaces.Box(-5.0, 5.0, (2,), np.float32)

    def potential(self):
        return 80.0 - 10.0 * float(np.linalg.norm(self.to_wreck))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        bearing = self.np_random.uniform(0, 2 * np.pi)
        self.to_wreck = 3.5 * np.array([np.cos(bearing), np.sin(bearing)])
        return self.to_wreck.astype(np.float32), {}

    def step(self, action):
        before = self.potential()
        self.to_wreck = np.clip(self.to_wreck - 0.25 * np.clip(action, -1, 1), -5, 5)
        found = bool(np.linalg.norm(self.to_wreck) < 0.5)
        after = 0.0 if found else self.potential()
        info = {
            "r_sonar": self.shaping_discount * after - before,
            "r_found": 20.0 * found,
            "is_success": found,
        }
        return self.to_wreck.astype(np.float32), info["r_sonar"] + info["r_found"], found, False, info


def flawed():
    return TimeLimit(Submersible(shaping_discount=1.0), 250)


def repaired():
    return TimeLimit(Submersible(shaping_discount=GAMMA), 250)
