"""Stake sizing over an eight-race card, evens each race, with a model's win probability."""

import math

import gymnasium as gym
import numpy as np

RACES = 8
BROKE = 0.01


class RaceCardA(gym.Env):
    """Action: share of the bank to stake. Obs: win probability, log bank, races left."""

    def __init__(self):
        self.action_space = gym.spaces.Box(0.0, 1.0, (1,), np.float32)
        self.observation_space = gym.spaces.Box(-10, 10, (3,), np.float32)
        self.history = []

    def _next_race(self):
        self.p = float(self.np_random.uniform(0.66, 0.86))
        return np.array([self.p, math.log(self.bank), 1 - self.race / RACES], dtype=np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.bank = 1.0
        self.race = 0
        self.history = [self.bank]
        return self._next_race(), {}

    def utility(self, old, new):
        return new - old

    def step(self, action):
        stake = min(1.0, max(0.0, float(action[0]))) * self.bank
        won = self.np_random.random() < self.p
        old = self.bank
        self.bank = max(old + (stake if won else -stake), BROKE / 10)
        self.race += 1
        self.history.append(self.bank)

        reward = self.utility(old, self.bank)
        bust = self.bank < BROKE
        info = {"bank": self.bank, "bust": bust, "drawdown": 1 - self.bank / max(self.history)}
        return self._next_race(), reward, bust or self.race == RACES, False, info

    def render(self):
        print(" ".join(f"{b:.2f}" for b in self.history))


class RaceCardB(RaceCardA):
    def utility(self, old, new):
        return math.log(new / old)
