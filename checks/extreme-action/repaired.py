"""Set a server's fan to suit its load."""

import gymnasium as gym
import numpy as np


class Env(gym.Env):
    action_space = gym.spaces.Box(0, 1, (1,))
    observation_space = gym.spaces.Box(0, 2, (2,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.heat, self.load, self.steps = 0.5, self.np_random.uniform(0.5, 1.5), 0
        return np.float32([self.heat, self.load]), {}

    def step(self, action):
        fan = float(np.clip(action[0], 0, 1))
        self.heat = 0.7 * self.heat + 0.3 * self.load * (1 - 0.9 * fan)
        self.load = np.clip(self.load + self.np_random.normal(0, 0.05), 0.5, 1.5)
        self.steps += 1

        reward = -self.heat - 0.8 * fan**2
        return np.float32([self.heat, self.load]), reward, False, self.steps >= 80, {}
