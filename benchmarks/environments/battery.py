"""Trade a home battery over two days. Terms are logged before weighting and a clip."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

WEIGHTS = {"profit": 2.0, "ageing": -0.05, "deep_discharge": -3.0, "noise_complaints": 0.0}
HOURS = 48


class Battery(gym.Env):
    def __init__(self):
        self.action_space = spaces.Box(-1.0, 1.0, (1,), np.float32)
        self.observation_space = spaces.Box(-1.0, 3.0, (4,), np.float32)

    def _observe(self):
        phase = 2 * np.pi * self.hour / 24
        self.price = 1.0 - 0.7 * np.cos(phase) + self.np_random.uniform(-0.1, 0.1)
        return np.array([self.level, self.price, np.sin(phase), 1 - self.hour / HOURS], np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.level, self.cash, self.hour = 0.2, 0.0, 0
        return self._observe(), {}

    def step(self, action):
        flow = float(np.clip(0.2 * np.clip(action[0], -1, 1), -self.level, 1 - self.level))
        cash_before = self.cash
        self.cash -= flow * self.price + 0.12 * abs(flow)
        self.level += flow
        self.hour += 1
        terms = {
            "profit": self.cash - cash_before,
            "ageing": (5 * flow) ** 2,
            "deep_discharge": float(self.level < 0.1),
            "noise_complaints": abs(flow),
        }
        reward = np.clip(sum(WEIGHTS[name] * value for name, value in terms.items()), -2.0, 2.0)
        return self._observe(), np.float32(reward), self.hour == HOURS, False, {"reward_terms": terms}


def make():
    return Battery()
