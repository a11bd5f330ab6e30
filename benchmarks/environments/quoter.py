"""Toy market maker. One lot a side, inventory capped."""

import gymnasium as gym
import numpy as np
from gymnasium.wrappers import TimeLimit

PULL, BID, ASK, BOTH = range(4)


class Quoter(gym.Env):
    def __init__(self, risk_aversion):
        self.risk_aversion = risk_aversion
        self.half_spread = 0.05
        self.fill_prob = 0.35
        self.sigma = 0.01
        self.q_max = 4
        self.action_space = gym.spaces.Discrete(4)
        self.observation_space = gym.spaces.Box(-4, 4, (1,), np.float32)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.q = 0
        self.mid = 100.0
        self.cash = 0.0
        return np.zeros(1, np.float32), {}

    @property
    def equity(self):
        return self.cash + self.q * self.mid

    def step(self, action):
        before = self.equity
        flow = self.np_random.random()
        if flow < self.fill_prob:
            if action in (BID, BOTH) and self.q < self.q_max:
                self.q += 1
                self.cash -= self.mid - self.half_spread
        elif flow > 1 - self.fill_prob and action in (ASK, BOTH) and self.q > -self.q_max:
            self.q -= 1
            self.cash += self.mid + self.half_spread
        self.mid += self.sigma * self.np_random.standard_normal()

        pnl = self.equity - before
        inv_penalty = self.risk_aversion * self.q**2
        reward = pnl - inv_penalty
        info = {"pnl": pnl, "inv_penalty": inv_penalty, "inventory": self.q}
        return np.array([self.q], np.float32), reward, False, False, info


def make_a():
    return TimeLimit(Quoter(risk_aversion=0.002), 200)


def make_b():
    return TimeLimit(Quoter(risk_aversion=0.08), 200)
