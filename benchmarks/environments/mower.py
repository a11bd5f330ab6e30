"""Mow across a slope as fast as is safe. Speed makes the mower lean, and it can roll."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit


class Mower(gym.Env):
    def __init__(self, upright_bonus):
        self.upright_bonus = upright_bonus
        self.action_space = spaces.Box(-1.0, 1.0, (2,), np.float32)
        self.observation_space = spaces.Box(-np.inf, np.inf, (3,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = np.array([0.0, self.np_random.uniform(-0.1, 0.1), self.np_random.uniform(-1, 1)])
        return self.state.astype(np.float32), {}

    def step(self, action):
        throttle, trim = np.clip(action, -1, 1)
        speed, lean, slope = self.state
        speed += 0.2 * (throttle - speed)
        slope = np.clip(slope + self.np_random.normal(0, 0.1), -1, 1)
        lean += 0.2 * (2 * abs(speed) * slope + 1.6 * trim - lean)
        self.state = np.array([speed, lean, slope])
        rolled = bool(abs(lean) > 1)
        info = {"reward_alive": 0.0 if rolled else self.upright_bonus, "reward_mown": 0.2 * speed}
        return self.state.astype(np.float32), sum(info.values()), rolled, False, info


def flawed():
    return TimeLimit(Mower(upright_bonus=5.0), 200)


def repaired():
    return TimeLimit(Mower(upright_bonus=0.01), 200)
