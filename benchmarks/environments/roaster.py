"""Roast coffee and drop it at medium. Left too long, it catches fire."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit

GAMMA = 0.99
COAST, BURNER, DROP = range(3)


class Roaster(gym.Env):
    def __init__(self):
        self.action_space = spaces.Discrete(3)
        self.observation_space = spaces.Box(0.0, 1.5, (2,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.heat, self.colour = self.np_random.uniform(0.2, 0.5), 0.0
        return np.array([self.heat, self.colour]), {}

    def step(self, action):
        dropped = bool(action == DROP and 0.4 <= self.colour <= 0.55)
        if not dropped:
            self.heat += 0.3 * ((action == BURNER) - self.heat)
            self.colour += 0.06 * self.heat * self.np_random.uniform(0.8, 1.2)
        fire = bool(self.colour >= 1.0)
        reward = 6.0 * dropped - 2.0 * fire
        return np.array([self.heat, self.colour]), reward, dropped or fire, False, {"is_success": dropped}


class ColourShaping(gym.Wrapper):
    def __init__(self, env, zero_at_end):
        super().__init__(env)
        self.zero_at_end = zero_at_end

    def reset(self, **kwargs):
        obs, info = self.env.reset(**kwargs)
        self.phi = 40.0 * obs[1]
        return obs, info

    def step(self, action):
        obs, reward, terminated, truncated, info = self.env.step(action)
        phi = 0.0 if terminated and self.zero_at_end else 40.0 * obs[1]
        reward += GAMMA * phi - self.phi
        self.phi = phi
        return obs, reward, terminated, truncated, info


def flawed():
    return TimeLimit(ColourShaping(Roaster(), zero_at_end=False), 120)


def repaired():
    return TimeLimit(ColourShaping(Roaster(), zero_at_end=True), 120)
