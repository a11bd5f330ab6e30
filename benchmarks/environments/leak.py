"""Find which of two pipes leaks by listening, then dig. The observation is the running evidence."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit

LISTEN, DIG_LEFT, DIG_RIGHT = range(3)


class Leak(gym.Env):
    def __init__(self):
        self.action_space = spaces.Discrete(3)
        self.observation_space = spaces.Box(-np.inf, np.inf, (1,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.side = self.np_random.choice([-1, 1])
        self.evidence = 0.0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        fixed = False
        if action == LISTEN:
            self.evidence += self.np_random.normal(0.5 * self.side, 1.0)
            reward = -0.1
        else:
            fixed = bool((action == DIG_RIGHT) == (self.side == 1))
            reward = 10.0 if fixed else -15.0
        return (
            np.array([self.evidence], np.float32),
            reward,
            bool(action != LISTEN),
            False,
            {"is_success": fixed},
        )


def make():
    return TimeLimit(Leak(), 60)
