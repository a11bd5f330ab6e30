"""Self-balancing unicycle that should cruise at the commanded speed."""

from types import SimpleNamespace

import gymnasium as gym
import numpy as np

DEFAULTS = {"dt": 0.05, "upright": 0.05, "tracking": 1.0, "torque": 0.02, "fall": 5.0, "max_lean": 0.7}


class Unicycle(gym.Env):
    def __init__(self, **overrides):
        self.p = SimpleNamespace(**{**DEFAULTS, **overrides})
        self.action_space = gym.spaces.Box(-1, 1, (1,), np.float32)
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (4,), np.float32)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        cmd = self.np_random.uniform(1.0, 1.6)
        self.s = np.array([self.np_random.normal(0, 0.03), 0, 0, cmd], np.float32)
        return self.s.copy(), {}

    def _reward_tracking(self):
        return max(0.0, 1 - abs(float(self.s[2] / self.s[3]) - 1))

    def _reward_torque(self):
        return -(self.u**2)

    def _reward_upright(self):
        return float(not self.fallen)

    def _reward_fall(self):
        return -float(self.fallen)

    def step(self, action):
        p = self.p
        self.u = float(np.clip(action[0], -1, 1))
        lean, rate, v, cmd = self.s.tolist()
        # the firmware's inner loop holds small leans by itself
        rate += p.dt * (-4.0 * lean - 2.0 * rate + 4.0 * self.u)
        lean += p.dt * rate
        v += p.dt * (6.0 * lean - 0.6 * v)
        self.s = np.array([lean, rate, v, cmd], np.float32)
        self.fallen = abs(lean) > p.max_lean

        terms = {
            n: getattr(p, n) * getattr(self, "_reward_" + n)()
            for n in ("tracking", "torque", "upright", "fall")
        }
        return self.s.copy(), sum(terms.values()), self.fallen, False, {"rewards": terms}


def make_a():
    return gym.wrappers.TimeLimit(Unicycle(), 300)


def make_b():
    return gym.wrappers.TimeLimit(Unicycle(upright=15.0), 300)
