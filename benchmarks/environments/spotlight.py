"""Keep a spotlight on a singer. Actions are pan and tilt targets, and success ends nothing."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit


class Spotlight(gym.Env):
    def __init__(self):
        self.action_space = spaces.Box(-1.0, 1.0, (2,), np.float32)
        self.observation_space = spaces.Dict(
            {name: spaces.Box(-1.0, 1.0, (2,), np.float64) for name in ("beam", "singer")}
        )

    def _observe(self):
        return {"beam": self.beam.copy(), "singer": self.singer.copy()}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.beam, self.singer = self.np_random.uniform(-0.9, 0.9, (2, 2))
        return self._observe(), {}

    def step(self, action):
        slew = np.clip(np.clip(action, -1, 1) - self.beam, -0.15, 0.15)
        self.beam = self.beam + slew
        self.singer = np.clip(self.singer + self.np_random.normal(0, 0.015, 2), -1, 1)
        miss = float(np.linalg.norm(self.beam - self.singer))
        lit = miss < 0.12
        reward = 0.5 * (1 - np.tanh(2 * miss)) + lit - 0.5 * slew @ slew
        return self._observe(), reward, False, False, {"is_success": lit}


def make():
    return TimeLimit(Spotlight(), 120)
