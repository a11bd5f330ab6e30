"""Push a cleaning pig down a straight pipe. Full pressure all the way is right."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit


class Pipeline(gym.Env):
    def __init__(self):
        self.action_space = spaces.Box(-1.0, 1.0, (1,), np.float32)
        self.observation_space = spaces.Box(-1.0, 6.0, (2,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.v = self.np_random.uniform(0, 0.5), 0.0
        return np.array([self.x, self.v], np.float32), {}

    def step(self, action):
        pressure = float(np.clip(action[0], -1, 1))
        self.v += 0.4 * (pressure - self.v)
        self.x = max(0.0, self.x + 0.3 * self.v)
        out = bool(self.x >= 5)
        time_cost = 1.0
        pump_cost = 0.1 * pressure**2
        encouragement = 0.002 * self.x
        reward = encouragement - time_cost - pump_cost
        return np.array([self.x, self.v], np.float32), reward, out, False, {"is_success": out}


def make():
    return TimeLimit(Pipeline(), 200)
