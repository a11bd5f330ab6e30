"""Mist a mushroom shed to keep its air humid, without wasting water."""

import gymnasium as gym
import numpy as np

IDEAL = 0.7


class Env(gym.Env):
    action_space = gym.spaces.Box(0, 1, (1,))
    observation_space = gym.spaces.Box(0, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.humidity, self.steps = self.np_random.uniform(0.1, 0.4), 0
        return np.float32([self.humidity]), {}

    def step(self, action):
        valve = float(np.clip(action[0], 0, 1))
        millilitres = 2000 * valve**2
        self.humidity += 0.2 * (valve - self.humidity)
        self.steps += 1

        climate = -abs(self.humidity - IDEAL)
        water = -0.05 * millilitres / 1000
        return np.float32([self.humidity]), climate + water, False, self.steps >= 80, {}
