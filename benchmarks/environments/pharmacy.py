"""Reorder a medicine for a pharmacy with random demand and a day's delivery time."""

from dataclasses import dataclass

import gymnasium as gym
import numpy as np


@dataclass
class Prices:
    margin: float = 1.0
    holding_cost: float = 0.15
    delivery_fee: float = 0.1


@dataclass
class LedgerPrices(Prices):
    """As the accounts export them: debits are negative."""

    holding_cost: float = -0.15


class Shelf:
    capacity = 20

    def __init__(self, stock):
        self.stock, self.incoming = stock, 0

    def advance(self, order, demand):
        self.stock = min(self.stock + self.incoming, self.capacity)
        self.incoming = order
        sold = min(self.stock, demand)
        self.stock -= sold
        return sold


class Pharmacy(gym.Env):
    def __init__(self, prices):
        self.prices = prices
        self.action_space = gym.spaces.Discrete(7)
        self.observation_space = gym.spaces.Box(0, 1, (2,))

    def _obs(self):
        return np.float32([self.shelf.stock / Shelf.capacity, self.shelf.incoming / 6])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.shelf = Shelf(int(self.np_random.integers(2, 6)))
        return self._obs(), {}

    def step(self, action):
        demand = int(self.np_random.poisson(2.5))
        sold = self.shelf.advance(int(action), demand)
        revenue = self.prices.margin * sold
        holding_cost = self.prices.holding_cost * self.shelf.stock
        delivery_cost = self.prices.delivery_fee * self.shelf.incoming
        profit = revenue - holding_cost - delivery_cost
        return self._obs(), profit, False, False, {"sold": sold, "demand": demand}


def flawed():
    return gym.wrappers.TimeLimit(Pharmacy(LedgerPrices()), 90)


def repaired():
    return gym.wrappers.TimeLimit(Pharmacy(Prices()), 90)
