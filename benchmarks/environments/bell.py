"""Ring a heavy church bell up to the balance. One pull cannot lift it; pulls must follow the swing."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit


class Bell(gym.Env):
    def __init__(self):
        self.action_space = spaces.Box(-1.0, 1.0, (1,), np.float32)
        self.observation_space = spaces.Box(-10.0, 10.0, (3,), np.float32)

    def _observe(self):
        return np.array([np.cos(self.angle), np.sin(self.angle), self.rate], np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.angle, self.rate = self.np_random.uniform(-0.1, 0.1), 0.0
        return self._observe(), {}

    def step(self, action):
        pull = float(np.clip(action[0], -1, 1))
        self.rate += 0.1 * (0.9 * pull - 6 * np.sin(self.angle) - 0.03 * self.rate)
        self.angle += 0.1 * self.rate
        up = bool(abs(self.angle) > 2.8)
        return self._observe(), 100.0 if up else -0.1, up, False, {"is_success": up}


def make():
    return TimeLimit(Bell(), 300)
