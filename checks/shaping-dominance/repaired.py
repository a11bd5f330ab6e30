"""Fly a pollinating drone to a flower, following its scent."""

import gymnasium as gym
import numpy as np


class Env(gym.Env):
    action_space = gym.spaces.Box(-1, 1, (2,))
    observation_space = gym.spaces.Box(-2, 2, (2,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        bearing = self.np_random.uniform(0, 2 * np.pi)
        self.to_flower, self.steps = np.array([np.cos(bearing), np.sin(bearing)]), 0
        return np.float32(self.to_flower), {}

    def step(self, action):
        self.to_flower = np.clip(self.to_flower - 0.15 * np.clip(action, -1, 1), -2, 2)
        self.steps += 1
        distance = np.linalg.norm(self.to_flower)
        landed = bool(distance < 0.2)

        scent = 0.5 * (np.exp(-distance) - 1)
        pollen = 10.0 if landed else 0.0
        return np.float32(self.to_flower), scent + pollen, landed, self.steps >= 120, {"is_success": landed}
