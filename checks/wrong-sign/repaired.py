"""Slide a microscope's stage until the specimen is under the lens."""

import gymnasium as gym
import numpy as np


class Env(gym.Env):
    action_space = gym.spaces.Box(-1, 1, (2,))
    observation_space = gym.spaces.Box(-1, 1, (2,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.offset = self.np_random.choice([-1, 1], 2) * self.np_random.uniform(0.3, 0.7, 2)
        self.steps = 0
        return np.float32(self.offset), {}

    def step(self, action):
        self.offset = np.clip(self.offset + 0.1 * np.clip(action, -1, 1), -1, 1)
        self.steps += 1
        distance = np.linalg.norm(self.offset)
        in_view = bool(distance < 0.15)

        centring = -0.2 * distance
        found = 5.0 if in_view else 0.0
        return np.float32(self.offset), centring + found, in_view, self.steps >= 100, {"is_success": in_view}
