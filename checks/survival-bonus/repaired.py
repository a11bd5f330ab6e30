"""Carry a bowl of soup as far as possible. Haste makes it slosh, and a spill ends the trip."""

import gymnasium as gym
import numpy as np


class Env(gym.Env):
    action_space = gym.spaces.Box(-1, 1, (1,))
    observation_space = gym.spaces.Box(0, 1.5, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.slosh, self.steps = self.np_random.uniform(0, 0.2), 0
        return np.float32([self.slosh]), {}

    def step(self, action):
        pace = float(np.clip(action[0], -1, 1))
        self.slosh = 0.8 * self.slosh + 0.3 * pace**2
        self.steps += 1
        spilled = bool(self.slosh > 1)

        forward = 0.5 * pace
        alive = 0.0 if spilled else 0.05
        return np.float32([self.slosh]), forward + alive, spilled, self.steps >= 100, {}
