"""Environments whose size can be turned up, for timing."""

import time

import gymnasium as gym
import numpy as np


class Tracker(gym.Env):
    """Follow a drifting point. Its size can be turned up in several directions."""

    def __init__(self, length=100, terms=3, observed=4, microseconds=0):
        self.length, self.names, self.busy = length, [f"term{at}" for at in range(terms)], microseconds / 1e6
        self.action_space = gym.spaces.Box(-1, 1, (1,))
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (observed,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.error, self.t = self.np_random.uniform(-1, 1), 0
        return np.full(self.observation_space.shape, self.error, np.float32), {}

    def step(self, action):
        until = time.perf_counter() + self.busy
        self.error += 0.1 * float(action[0]) + 0.01
        self.t += 1
        terms = dict.fromkeys(self.names, -abs(self.error))
        observation = np.full(self.observation_space.shape, self.error, np.float32)
        while time.perf_counter() < until:
            pass
        return observation, sum(terms.values()), False, self.t >= self.length, {"reward_terms": terms}


class Field(gym.Env):
    """Cross a square grid. `closer` pays for each step towards the far corner, which makes a loop pay."""

    def __init__(self, side, closer=0.0):
        self.side, self.closer = side, closer
        self.action_space = gym.spaces.Discrete(4)
        self.observation_space = gym.spaces.MultiDiscrete([side, side])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.y = self.t = 0
        return np.array([0, 0]), {}

    def step(self, action):
        before = self.x + self.y
        self.x = min(max(self.x + (action == 0) - (action == 1), 0), self.side - 1)
        self.y = min(max(self.y + (action == 2) - (action == 3), 0), self.side - 1)
        self.t += 1
        done = bool(self.x == self.y == self.side - 1)
        reward = 10.0 * done + self.closer * (self.x + self.y > before)
        return np.array([self.x, self.y]), reward, done, self.t >= 20 * self.side, {"is_success": done}
