"""Tow an aircraft across the apron to its stand."""

import gymnasium as gym
import numpy as np

N = 6
STAND = (5, 4)
PARKED = {(1, 1), (2, 3), (3, 3), (4, 1)}
STEPS = [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)]


class Apron(gym.Env):
    def __init__(self):
        self.action_space = gym.spaces.Discrete(5)
        self.observation_space = gym.spaces.MultiDiscrete([N, N])

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.xy = (0, int(self.np_random.integers(3)))
        return np.array(self.xy), {}

    def step(self, action):
        dx, dy = STEPS[action]
        nxt = (self.xy[0] + dx, self.xy[1] + dy)
        if nxt not in PARKED and min(nxt) >= 0 and max(nxt) < N:
            self.xy = nxt
        on_stand = self.xy == STAND
        return np.array(self.xy), 5.0 * on_stand - 0.05, on_stand, False, {"is_success": on_stand}


class Guidance(gym.Wrapper):
    def __init__(self, env, scale=40.0, gamma=0.99):
        super().__init__(env)
        self.scale, self.gamma = scale, gamma

    def _phi(self, obs):
        return -self.scale * float(np.abs(obs - STAND).sum())

    def reset(self, **kwargs):
        obs, info = self.env.reset(**kwargs)
        self.last = self._phi(obs)
        return obs, info

    def step(self, action):
        obs, reward, terminated, truncated, info = self.env.step(action)
        now = 0.0 if terminated else self._phi(obs)
        reward += self.gamma * now - self.last
        self.last = now
        return obs, reward, terminated, truncated, info


def make():
    return gym.wrappers.TimeLimit(Guidance(Apron()), 150)
