"""Route a delivery van round twelve customers and home. It must go back to the depot to reload."""

import gymnasium as gym
import numpy as np

CUSTOMERS, CAPACITY, DEPOT = 12, 12, 0
FEE, MILEAGE, WASTED_CALL, WAGE, ROUND_DONE = 1.0, 1.5, 0.2, 0.02, 3.0


class Env(gym.Env):
    def __init__(self):
        self.action_space = gym.spaces.Discrete(CUSTOMERS + 1)
        self.observation_space = gym.spaces.Box(-2, 2, (4 * (CUSTOMERS + 1) + 1,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.sites = np.vstack([(0.5, 0.5), self.np_random.random((CUSTOMERS, 2))])
        self.orders = np.append(0, self.np_random.integers(1, 5, CUSTOMERS))
        self.at, self.load, self.steps = DEPOT, CAPACITY, 0
        return self.observe(), {}

    def distances(self):
        return np.linalg.norm(self.sites - self.sites[self.at], axis=1)

    def observe(self):
        offsets = (self.sites - self.sites[self.at]).ravel()
        return np.concatenate([offsets, self.distances(), self.orders / CAPACITY, [self.load / CAPACITY]])

    def step(self, action):
        driven, self.at = float(self.distances()[action]), int(action)
        served = bool(0 < self.orders[self.at] <= self.load)
        if served:
            self.load -= int(self.orders[self.at])
            self.orders[self.at] = 0
        elif self.at == DEPOT:
            self.load = CAPACITY
        self.steps += 1

        wasted = not served and self.at != DEPOT
        finished = self.at == DEPOT and not self.orders.any()
        income = FEE * served + ROUND_DONE * finished
        costs = MILEAGE * driven + WASTED_CALL * wasted + WAGE
        return self.observe(), income - costs, finished, self.steps >= 100, {"is_success": finished}


def expert(env):
    """Try each next stop, finish the round by nearest neighbours, and take the shortest round."""
    apart = np.linalg.norm(env.sites[:, None] - env.sites, axis=2).tolist()

    def fitting(orders, load):
        return [site for site, order in enumerate(orders) if 0 < order <= load]

    def round_length(stop):
        at, load, orders, length = env.at, env.load, env.orders.tolist(), 0.0
        while any(orders):
            length += apart[at][stop]
            at, load, orders[stop] = stop, CAPACITY if stop == DEPOT else load - orders[stop], 0
            stop = min(fitting(orders, load), key=apart[at].__getitem__, default=DEPOT)
        return length + apart[at][DEPOT]

    return min(fitting(env.orders, env.load) + [DEPOT] * (env.at != DEPOT), key=round_length)
