"""Fill a bowl with six scoops that make shortbread: three of flour, two of butter, one of sugar."""

import gymnasium as gym
import numpy as np

RECIPE = [3, 2, 1]
TASTINESS = [0.2, 0.6, 1.0]


class Env(gym.Env):
    action_space = gym.spaces.Discrete(3)
    observation_space = gym.spaces.MultiDiscrete([7, 7, 7])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.bowl = [0, 0, 0]
        return np.array(self.bowl), {}

    def step(self, action):
        self.bowl[action] += 1
        full = sum(self.bowl) == sum(RECIPE)

        reward = TASTINESS[action]  # flaw: a bowl of sugar scores best, and is not shortbread
        return np.array(self.bowl), reward, full, False, {"is_success": self.bowl == RECIPE}
