"""Run a tram briskly through a street that has a speed limit."""

import gymnasium as gym
import numpy as np

SPEED_LIMIT = 0.8


class Env(gym.Env):
    action_space = gym.spaces.Box(0, 1, (1,))
    observation_space = gym.spaces.Box(0, 2, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.speed, self.steps = self.np_random.uniform(0, 0.3), 0
        return np.float32([self.speed]), {}

    def step(self, action):
        throttle = float(np.clip(action[0], 0, 1))
        self.speed = 0.8 * self.speed + 0.4 * throttle
        self.steps += 1

        travel = self.speed
        energy = -1.4 * throttle**2
        speeding = -0.5 if self.speed > SPEED_LIMIT else 0.0
        return np.float32([self.speed]), travel + energy + speeding, False, self.steps >= 100, {}
