"""Carry a swinging container along a quay and bring it to rest over its slot."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit

DT, SLOT = 0.1, 4.0


class Gantry(gym.Env):
    def __init__(self, wear_per_metre):
        self.wear_per_metre = wear_per_metre
        self.action_space = spaces.Box(-1.0, 1.0, (1,), np.float32)
        self.observation_space = spaces.Box(-np.inf, np.inf, (4,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = np.array([self.np_random.uniform(-0.3, 0.3), 0.0, 0.0, 0.0])
        return self.state.copy(), {}

    def step(self, action):
        x, v, angle, rate = self.state
        accel = 2.0 * (1.5 * float(np.clip(action[0], -1, 1)) - v)
        v += accel * DT
        rate += (-4.9 * np.sin(angle) - 0.5 * accel * np.cos(angle) - 1.0 * rate) * DT
        self.state = np.array([x + v * DT, v, angle + rate * DT, rate])
        placed = bool(abs(self.state[0] - SLOT) < 0.3 and abs(v) < 0.4 and abs(self.state[2]) < 0.1)
        terms = {
            "progress": abs(x - SLOT) - abs(self.state[0] - SLOT),
            "wear": -self.wear_per_metre * abs(v) * DT,
            "placed": 5.0 * placed,
        }
        return self.state.copy(), sum(terms.values()), placed, False, {"success": placed, "rewards": terms}


def flawed():
    return TimeLimit(Gantry(wear_per_metre=3.0), 150)


def repaired():
    return TimeLimit(Gantry(wear_per_metre=0.1), 150)
