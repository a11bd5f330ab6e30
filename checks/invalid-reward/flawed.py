"""Keep a dye bath at the strength that the recipe asks for, by adding dye or water."""

import gymnasium as gym
import numpy as np


class Env(gym.Env):
    action_space = gym.spaces.Box(-1, 1, (1,))
    observation_space = gym.spaces.Box(0, 3, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.strength = self.np_random.choice([0.4, 2.5]) * self.np_random.uniform(0.9, 1.1)
        self.steps = 0
        return np.float32([self.strength]), {}

    def step(self, action):
        dose = float(np.clip(action[0], -1, 1))
        self.strength = np.clip(self.strength + 0.1 * dose, 0, 3)
        self.steps += 1

        shade = -abs(np.log(self.strength))  # flaw: clear water has a logarithm of minus infinity
        reward = shade - 0.02 * dose**2
        return np.float32([self.strength]), reward, False, self.steps >= 60, {}
