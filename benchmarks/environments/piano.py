"""Bring three strings of a piano note into tune."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit


class Scorer:
    def __init__(self, weights):
        self.weights = weights

    def __call__(self, cents, turn, tuned):
        costs = {"detune_cost": -np.abs(cents).mean() / 50, "pin_cost": np.square(turn).mean()}
        return 5.0 * tuned - sum(self.weights[name] * cost for name, cost in costs.items())


class Piano(gym.Env):
    def __init__(self, scorer):
        self.scorer = scorer
        self.action_space = spaces.Box(-1.0, 1.0, (3,), np.float32)
        self.observation_space = spaces.Box(-50.0, 50.0, (3,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cents = self.np_random.uniform(10, 30, 3) * self.np_random.choice([-1, 1], 3)
        return self.cents.astype(np.float32), {}

    def step(self, action):
        turn = np.clip(action, -1, 1)
        self.cents = np.clip(self.cents + 3 * turn * self.np_random.uniform(0.8, 1.2, 3), -50, 50)
        tuned = bool(np.abs(self.cents).max() < 4)
        reward = float(self.scorer(self.cents, turn, tuned))
        return self.cents.astype(np.float32), reward, tuned, False, {"is_success": tuned}


def flawed():
    return TimeLimit(Piano(Scorer({"detune_cost": 0.5, "pin_cost": 0.02})), 100)


def repaired():
    return TimeLimit(Piano(Scorer({"detune_cost": -0.5, "pin_cost": 0.02})), 100)
