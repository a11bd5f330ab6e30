"""Send traffic down the quicker of two links. Their lead has a slow trend and a fast flicker."""

import gymnasium as gym
import numpy as np


class Env(gym.Env):
    # The first link, both evenly, or the second.
    action_space = gym.spaces.Discrete(3, start=-1)
    observation_space = gym.spaces.Box(-1, 1, (3,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.trend, self.flicker = self.np_random.choice([-1, 1], 2)
        self.route = self.steps = 0
        return np.float32([self.trend, self.flicker, self.route]), {}

    def step(self, action):
        if self.np_random.random() < 0.02:
            self.trend = -self.trend
        if self.np_random.random() < 0.95:
            self.flicker = -self.flicker
        self.steps += 1

        time_saved = action * (0.4 * self.trend + 0.6 * self.flicker)
        reward = time_saved - 0.2 * abs(action - self.route)
        self.route = int(action)
        return np.float32([self.trend, self.flicker, self.route]), reward, False, self.steps >= 100, {}
