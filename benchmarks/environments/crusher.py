"""Apron feeder in front of a jaw crusher. Keep it fed without overflowing the chamber."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class JawCrusher(gym.Env):
    CHAMBER = 3.0  # t
    MAX_FEED = 2.0  # t per tick

    def __init__(self):
        self.action_space = spaces.Box(-1.0, 1.0, shape=(1,), dtype=np.float32)
        self.observation_space = spaces.Box(0.0, 3.0, shape=(2,), dtype=np.float32)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.level = 0.5
        self.capacity = self.np_random.uniform(0.6, 1.2)  # depends on the rock's hardness
        return np.float32([self.level, self.capacity]), {}

    def step(self, action):
        feed = (float(np.clip(action, -1, 1)[0]) + 1) / 2 * self.MAX_FEED
        self.level += feed
        crushed = min(self.level, self.capacity)
        self.level -= crushed
        spill = max(0.0, self.level - self.CHAMBER)
        self.level -= spill
        self.capacity += 0.05 * (0.9 - self.capacity) + self.np_random.normal(0, 0.03)
        self.capacity = min(max(self.capacity, 0.4), 1.4)
        info = {"feed_t": feed, "crushed_t": crushed, "spill_t": spill}
        return np.float32([self.level, self.capacity]), 0.0, False, False, info


class PlantKPI(gym.Wrapper):
    def __init__(self, env, weights):
        super().__init__(env)
        self.weights = weights

    def step(self, action):
        obs, _, terminated, truncated, info = self.env.step(action)
        reward = 0.0
        for key, w in self.weights.items():
            reward += w * info[key]
        return obs, reward, terminated, truncated, info


def _build(weights):
    return gym.wrappers.TimeLimit(PlantKPI(JawCrusher(), weights), max_episode_steps=150)


def make_a():
    return _build({"crushed_t": 1.0, "spill_t": -1.5})


def make_b():
    return _build({"crushed_t": 1.0})
