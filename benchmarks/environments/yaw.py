"""Keep a wind turbine's nacelle pointed into a wandering wind."""

import math

import gymnasium as gym
import numpy as np


class YawEnv(gym.Env):
    def __init__(self):
        self.observation_space = gym.spaces.Box(-1, 1, (2,), np.float32)
        self.action_space = gym.spaces.Discrete(3)  # ccw, brake, cw
        self.rate = math.radians(4)

    def _obs(self):
        return np.array([math.sin(self.err), math.cos(self.err)], np.float32)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.err = self.np_random.choice([-1, 1]) * self.np_random.uniform(0.6, 1.2)
        return self._obs(), {}

    def step(self, action):
        drive = int(action) - 1
        self.err += -drive * self.rate + self.np_random.normal(0, 0.04)
        power = max(math.cos(self.err), 0.0) ** 3
        wear = 0.03 * abs(drive)
        return self._obs(), power - wear, False, False, {"reward_power": power, "reward_wear": -wear}


class EpisodeStats(gym.Wrapper):
    """Cuts episodes and logs totals (ported from our gym 0.21 code)."""

    def __init__(self, env, horizon=144):
        super().__init__(env)
        self.horizon = horizon

    def reset(self, **kw):
        self.length, self.total = 0, 0.0
        return self.env.reset(**kw)

    def step(self, action):
        obs, r, done, trunc, info = self.env.step(action)
        self.length += 1
        self.total += r
        if self.horizon and self.length >= self.horizon:
            done = True
        if done or trunc:
            info["episode"] = {"r": self.total, "l": self.length}
        return obs, r, done, trunc, info


def make_a():
    return EpisodeStats(YawEnv())


def make_b():
    return EpisodeStats(gym.wrappers.TimeLimit(YawEnv(), 144), horizon=None)
