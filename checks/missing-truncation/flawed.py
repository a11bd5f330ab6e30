"""Hold a pottery kiln at its firing temperature."""

import gymnasium as gym
import numpy as np

FIRING = 0.6


class Env(gym.Env):
    action_space = gym.spaces.Box(0, 1, (1,))
    observation_space = gym.spaces.Box(0, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.heat, self.steps = self.np_random.uniform(0, 0.3), 0
        return np.float32([self.heat]), {}

    def step(self, action):
        burner = float(np.clip(action[0], 0, 1))
        self.heat += 0.15 * (burner - self.heat)
        self.steps += 1

        glaze = np.exp(-5 * abs(self.heat - FIRING))
        gas = -0.1 * burner**2
        out_of_time = self.steps >= 80
        terminated, truncated = out_of_time, False  # flaw: an unseen clock is reported as a true end
        return np.float32([self.heat]), glaze + gas, terminated, truncated, {}
