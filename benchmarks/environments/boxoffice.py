"""Price the seats for a concert, day by day, until the doors open."""

import gymnasium as gym
import numpy as np


class BoxOffice(gym.Env):
    PRICES = (20, 35, 50, 70, 110)
    SEATS = 40
    DAYS = 20
    VISITORS = 8

    def __init__(self):
        self.action_space = gym.spaces.Discrete(len(self.PRICES))
        self.observation_space = gym.spaces.Dict(
            {
                "seats": gym.spaces.Discrete(self.SEATS + 1),
                "days_to_go": gym.spaces.Discrete(self.DAYS + 1),
            }
        )

    def _obs(self):
        return {"seats": self.seats, "days_to_go": self.DAYS - self.current_step}

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.seats = self.SEATS
        self.current_step = 0
        return self._obs(), {}

    def _conversion(self, price):
        willing = 40 + self.current_step  # late buyers pay more
        return 1 / (1 + np.exp((price - willing) / 12))

    def step(self, action):
        price = self.PRICES[action]
        buyers = int((self.np_random.random(self.VISITORS) < self._conversion(price)).sum())
        sold = min(buyers, self.seats)
        self.seats -= sold
        self.current_step += 1

        done = False
        if self.current_step >= self.DAYS:
            done = True
        if self.seats == 0:
            done = True

        takings = price * sold
        card_fees = 0.3 * sold
        reward = takings - card_fees
        if done:
            reward -= 2 * self.seats  # empty seats buy no drinks
        return self._obs(), reward, done, False, {"sold": sold}
