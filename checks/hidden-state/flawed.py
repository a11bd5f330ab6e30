"""Fetch a book from the last shelf of an aisle and bring it back to the desk."""

import gymnasium as gym

DESK, SHELF = 0, 3


class Env(gym.Env):
    action_space = gym.spaces.Discrete(2)
    observation_space = gym.spaces.Discrete(2 * (SHELF + 1))

    def observe(self):
        return self.place  # flaw: the reward depends on `has_book`, which the agent cannot see

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.has_book, self.steps = DESK, False, 0
        return self.observe(), {}

    def step(self, action):
        self.place = min(max(self.place + (1 if action else -1), DESK), SHELF)
        self.has_book = self.has_book or self.place == SHELF
        self.steps += 1
        lent = self.has_book and self.place == DESK

        loan = 5.0 if lent else 0.0
        waiting = -0.05
        return self.observe(), loan + waiting, lent, self.steps >= 60, {"is_success": lent}
