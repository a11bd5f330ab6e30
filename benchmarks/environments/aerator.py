"""Keep a fish pond's dissolved oxygen at its set point with a paddle wheel."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit


class Pond:
    def __init__(self, rng):
        self.rng = rng
        self.oxygen = rng.uniform(0.3, 0.6)
        self.demand = rng.uniform(0.02, 0.05)

    def advance(self, rpm):
        self.demand += 0.05 * (0.035 - self.demand) + self.rng.normal(0, 0.002)
        uptake = rpm / 3000 * 0.3 * (1 - self.oxygen)
        self.oxygen = float(np.clip(self.oxygen + uptake - self.demand, 0, 1))


class Aerator(gym.Env):
    def __init__(self, power_price):
        self.power_price = power_price
        self.action_space = spaces.Box(0.0, 1.0, (1,), np.float32)
        self.observation_space = spaces.Box(-1.0, 1.0, (2,), np.float32)

    def _observe(self):
        return np.array([self.pond.oxygen, 10 * self.pond.demand], np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.pond = Pond(self.np_random)
        return self._observe(), {}

    def step(self, action):
        rpm = 3000 * float(np.clip(action[0], 0, 1))
        self.pond.advance(rpm)
        tracking = -abs(self.pond.oxygen - 0.65)
        power = -self.power_price * rpm
        return self._observe(), tracking + power, False, False, {"tracking": tracking, "power": power}


def flawed():
    return TimeLimit(Aerator(power_price=0.05), 200)


def repaired():
    return TimeLimit(Aerator(power_price=0.05 / 3000), 200)
