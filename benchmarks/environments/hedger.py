"""Delta-hedge a short call to expiry. The action is the hedge ratio to hold."""

import math
from dataclasses import dataclass

import gymnasium as gym
import numpy as np


@dataclass(frozen=True)
class Book:
    strike: float = 100.0
    vol: float = 0.01  # daily
    days: int = 40
    commission: float = -0.004  # cash flow per unit of notional, as on the broker's statement
    kappa: float = 0.5


class HedgeA(gym.Env):
    book = Book()

    def __init__(self):
        self.action_space = gym.spaces.Box(0, 1, (1,), np.float32)
        self.observation_space = gym.spaces.Box(0, 3, (4,), np.float32)

    def delta(self):
        sd = self.book.vol * math.sqrt(max(self.left, 0.5))
        return 0.5 * (1 + math.erf((math.log(self.spot / self.book.strike) / sd + sd / 2) / math.sqrt(2)))

    def _obs(self):
        return np.float32([self.delta(), self.held, self.spot / 100, self.left / self.book.days])

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.spot = float(self.np_random.uniform(96, 104))
        self.left = self.book.days
        self.held = self.delta()
        return self._obs(), {}

    def _fees(self, notional):
        return self.book.commission * notional

    def step(self, action):
        target = float(np.clip(action[0], 0, 1))
        trading_cost = self._fees(abs(target - self.held) * self.spot)
        self.held = target
        risk_cost = self.book.kappa * ((self.held - self.delta()) * self.spot * self.book.vol) ** 2
        self.spot *= math.exp(self.book.vol * self.np_random.standard_normal())
        self.left -= 1
        reward = -(risk_cost + trading_cost)
        return (
            self._obs(),
            reward,
            self.left == 0,
            False,
            {"risk_cost": risk_cost, "trading_cost": trading_cost},
        )


class HedgeB(HedgeA):
    def _fees(self, notional):
        return abs(self.book.commission) * notional
