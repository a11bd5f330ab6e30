"""A greenhouse whose episodes are long, or end in the wrong way."""

import gymnasium as gym
import numpy as np


class Greenhouse(gym.Env):
    action_space = gym.spaces.Box(-1, 1, (1,))
    observation_space = gym.spaces.Box(-9, 9, (1,))
    HOURS = 12_000

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.warmth, self.hour = self.np_random.uniform(-1, 1), 0
        return np.float32([self.warmth]), {}

    def comfort(self):
        return -abs(self.warmth)

    def step(self, action):
        self.warmth, self.hour = 0.5 * self.warmth + float(action[0]), self.hour + 1
        return np.float32([self.warmth]), self.comfort(), *self.ends(), {}

    def ends(self):
        return False, self.hour >= self.HOURS


class ShortTable(Greenhouse):
    tariff = np.ones(Greenhouse.HOURS)

    def comfort(self):
        return -abs(self.warmth) * self.tariff[self.hour]


class Terminated(Greenhouse):
    def ends(self):
        return self.hour >= self.HOURS, False


class Endless(Greenhouse):
    def ends(self):
        return False, False


class Scorches(Greenhouse):
    def comfort(self):
        return float("nan") if self.warmth > 1.9 else 0.0
