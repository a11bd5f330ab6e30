"""Ridge soaring: stay in the lift band and gain height. Touching the ground ends the flight."""

import gymnasium as gym
import numpy as np

CEILING = 300.0


class RidgeA(gym.Env):
    max_steps = 200

    def __init__(self):
        self.action_space = gym.spaces.Box(-1, 1, (1,), np.float32)
        high = np.array([3, 1, 1], np.float32)
        self.observation_space = gym.spaces.Box(-high, high)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.y = float(self.np_random.uniform(-1, 1))  # offset from the lift band
        self.vy = 0.0
        self.h = 80.0
        self.t = 0
        return self.sense(), {}

    def sense(self):
        return np.array([self.y, self.vy, self.h / CEILING], np.float32)

    def flags(self):
        return self.h <= 0, self.t >= self.max_steps

    def step(self, action):
        bank = float(np.clip(action[0], -1, 1))
        self.vy = 0.7 * self.vy + 0.06 * bank + 0.012  # the wind drifts us over the ridge
        self.y = float(np.clip(self.y + self.vy + self.np_random.normal(0, 0.02), -3, 3))
        climb = 5.0 * np.exp(-(self.y**2) / 0.5) - 2.5
        self.h = float(np.clip(self.h + climb, 0, CEILING))
        self.t += 1

        r = np.float32(self.h / CEILING)
        r -= np.float32(0.02 * bank**2)
        if self.h <= 0:
            r -= np.float32(10.0)
        terminated, truncated = self.flags()
        return self.sense(), r, terminated, truncated, {}


class RidgeB(RidgeA):
    def flags(self):
        # there is no goal state in this task
        out_of_bounds = self.h <= 0
        return False, out_of_bounds or self.t >= self.max_steps
