"""Set a pump's power to deliver the flow that is asked for, and do so efficiently."""

import gymnasium as gym
import numpy as np


class Env(gym.Env):
    action_space = gym.spaces.Box(0, 1, (1,))
    observation_space = gym.spaces.Box(-2, 2, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.flow, self.demand, self.steps = 0.5, self.np_random.uniform(0.2, 0.8), 0
        return np.float32([self.demand - self.flow]), {}

    def step(self, action):
        power = float(np.clip(action[0], 0, 1))
        self.flow += 0.2 * (power - self.flow)
        self.steps += 1

        supply = -abs(self.demand - self.flow)
        efficiency = 0.02 * self.flow / (power + 1e-8)  # flaw: water still flows when the power is off
        return np.float32([self.demand - self.flow]), supply + efficiency, False, self.steps >= 60, {}
