"""Walk along a bench of seedlings and water each of them once."""

import gymnasium as gym
import numpy as np

BACK, ON, WATER = range(3)
POTS = 4


class Env(gym.Env):
    def __init__(self):
        self.action_space = gym.spaces.Discrete(3)
        self.observation_space = gym.spaces.MultiDiscrete([POTS] + [2] * POTS)
        self.rewarded = set()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.pot, self.wet, self.steps, self.rewarded = 0, [0] * POTS, 0, set()
        return np.array([self.pot, *self.wet]), {}

    def step(self, action):
        reward = -0.05
        if action == WATER:
            self.wet[self.pot] = 1
            if self.pot not in self.rewarded:
                self.rewarded.add(self.pot)
                reward += 1.0
        else:
            self.pot = min(max(self.pot + (1 if action == ON else -1), 0), POTS - 1)
        self.steps += 1

        done = all(self.wet)
        if done:
            reward += 5.0
        return np.array([self.pot, *self.wet]), reward, done, self.steps >= 60, {"is_success": done}
