"""Advance a guidewire along a curved vessel to the lesion. Actions: push, twist."""

import math

import gymnasium as gym
import numpy as np

LESION_MM = 60.0


class GuidewireA(gym.Env):
    def __init__(self):
        self.action_space = gym.spaces.Box(-1, 1, (2,), np.float32)
        self.observation_space = gym.spaces.Box(-4, 4, (3,), np.float32)
        self.step_limit = 250

    def _misalign(self):
        return self.tip - 0.6 * math.sin(self.depth / 12)

    def _observe(self):
        return np.array([self.depth / LESION_MM, self.tip, self._misalign()], dtype=np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.depth = float(self.np_random.uniform(2, 8))
        self.tip = float(self.np_random.uniform(-0.5, 0.5))
        self.steps = 0
        return self._observe(), {}

    def _progress(self, before, after):
        # pulling back is part of the technique, so don't punish it
        return max(0.0, before - after)

    def step(self, action):
        push, twist = np.clip(action, -1, 1).tolist()
        before = LESION_MM - self.depth
        self.tip = min(1.5, max(-1.5, self.tip + 0.25 * twist))
        rub = abs(self._misalign())
        self.depth += 2.0 * push * max(0.0, 1 - 1.5 * rub)
        self.depth = min(max(self.depth, 0.0), LESION_MM)
        self.steps += 1
        arrived = self.depth >= LESION_MM

        info = {}
        info["rew/progress"] = 0.2 * self._progress(before, LESION_MM - self.depth)
        info["rew/wall"] = -0.05 * rub * abs(push)
        info["rew/xray"] = -0.01
        info["rew/arrive"] = 5.0 if arrived else 0.0
        total = sum(info.values())
        info["success"] = arrived
        return self._observe(), total, arrived, self.steps >= self.step_limit, info


class GuidewireB(GuidewireA):
    def _progress(self, before, after):
        return before - after
