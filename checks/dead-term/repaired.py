"""Pan a spotlight smoothly to follow an actor."""

import gymnasium as gym
import numpy as np


class Env(gym.Env):
    action_space = gym.spaces.Box(-1, 1, (1,))
    observation_space = gym.spaces.Box(-2, 2, (2,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.miss = self.np_random.choice([-1, 1]) * self.np_random.uniform(0.8, 1.5)
        self.last_pan, self.steps = 0.0, 0
        return np.float32([self.miss, self.last_pan]), {}

    def step(self, action):
        pan = float(np.clip(action[0], -1, 1))
        self.miss = np.clip(self.miss - 0.15 * pan + self.np_random.normal(0, 0.02), -2, 2)
        self.steps += 1

        jerk = -0.1 * (pan - self.last_pan) ** 2
        self.last_pan = pan
        aim = -abs(self.miss)
        return np.float32([self.miss, self.last_pan]), aim + jerk, False, self.steps >= 80, {}
