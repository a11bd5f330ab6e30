"""Follow a winding lead through the ice to open water. Hitting its edge ends the voyage."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


def centre(x):
    return 0.8 * np.sin(0.7 * x)


class Icebreaker(gym.Env):
    def __init__(self, stuck_penalty):
        self.stuck_penalty = stuck_penalty
        self.action_space = spaces.Discrete(3)
        self.observation_space = spaces.Box(-15.0, 15.0, (3,), np.float32)

    def _observe(self):
        return np.array([self.x, self.y - centre(self.x), centre(self.x + 0.2) - centre(self.x)], np.float32)

    def reset(self, *, seed=None, options=None):
        if seed is not None:
            np.random.seed(seed)
        super().reset(seed=seed)
        self.x, self.y = 0.0, np.random.uniform(-0.2, 0.2)
        return self._observe(), {}

    def step(self, action):
        self.x += 0.2
        self.y += 0.2 * (int(action) - 1) + np.random.normal(0, 0.03)
        stuck = abs(self.y - centre(self.x)) > 0.9
        through = bool(self.x >= 11.9 and not stuck)
        charter = -0.5
        outcome = 20.0 * through - self.stuck_penalty * stuck
        return self._observe(), charter + outcome, bool(stuck or through), False, {"is_success": through}


def flawed():
    return Icebreaker(stuck_penalty=3.0)


def repaired():
    return Icebreaker(stuck_penalty=60.0)
