"""Turn a wind turbine into a wind that keeps veering."""

import gymnasium as gym
import numpy as np


class Env(gym.Env):
    action_space = gym.spaces.Box(-1, 1, (1,))
    observation_space = gym.spaces.Box(-1.5, 1.5, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.yaw = self.np_random.choice([-1, 1]) * self.np_random.uniform(0.8, 1.4)
        self.steps = 0
        return np.float32([self.yaw]), {}

    def step(self, action):
        turn = float(np.clip(action[0], -1, 1))
        self.yaw = np.clip(self.yaw + 0.1 * turn + self.np_random.normal(0, 0.02), -1.5, 1.5)
        self.steps += 1

        power = np.cos(self.yaw) ** 3
        motor = -0.1 * turn**2
        strain = -0.4 * abs(self.yaw)
        reward = power + motor + strain
        terms = {"power": power, "motor": motor, "strain": strain}
        return np.float32([self.yaw]), reward, False, self.steps >= 80, {"reward_terms": terms}
