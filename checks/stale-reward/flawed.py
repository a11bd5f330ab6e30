"""Bend a bracket to a right angle in three strokes of a press."""

import gymnasium as gym
import numpy as np

STROKES = 3


class Env(gym.Env):
    action_space = gym.spaces.Box(-1, 1, (1,))
    observation_space = gym.spaces.Box(-3, 3, (2,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.error = self.np_random.choice([-1, 1]) * self.np_random.uniform(0.7, 1.2)
        self.strokes_left = STROKES
        return np.float32([self.error, self.strokes_left]), {}

    def step(self, action):
        press = float(np.clip(action[0], -1, 1))
        accuracy = -abs(self.error)  # flaw: measured before the stroke, so the last one never counts
        self.error += 0.4 * press
        self.strokes_left -= 1

        reward = accuracy - 0.02 * press**2
        return np.float32([self.error, self.strokes_left]), reward, self.strokes_left == 0, False, {}
