"""Library robot: fetch the book from the returns bin and put it on its shelf."""

import gymnasium as gym
import numpy as np

PLAN = [
    "S....",
    ".##B.",
    ".....",
    ".##..",
    "..G..",
]
DELTA = [(-1, 0), (1, 0), (0, -1), (0, 1)]
GRAB, RELEASE = 4, 5


def find(ch):
    return next((r, row.index(ch)) for r, row in enumerate(PLAN) if ch in row)


class Reshelve(gym.Env):
    def __init__(self, fumble_penalty):
        self.fumble_penalty = fumble_penalty
        self.action_space = gym.spaces.Discrete(6)
        self.observation_space = gym.spaces.Discrete(25 * 26)

    def encode(self):
        book = 25 if self.book is None else self.book[0] * 5 + self.book[1]
        return (self.me[0] * 5 + self.me[1]) * 26 + book

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.me, self.book = find("S"), find("B")
        return self.encode(), {}

    def step(self, action):
        reward, done = -0.02, False
        if action < 4:
            r, c = np.add(self.me, DELTA[action]).tolist()
            if 0 <= r < 5 and 0 <= c < 5 and PLAN[r][c] != "#":
                self.me = (r, c)
        elif action == GRAB and self.book == self.me:
            self.book = None
            reward += 1.0  # got it
        elif action == RELEASE and self.book is None:
            self.book = self.me
            if self.me == find("G"):
                reward += 10.0
                done = True
            else:
                reward -= self.fumble_penalty
        return self.encode(), reward, done, False, {"is_success": done}


def make_a():
    return gym.wrappers.TimeLimit(Reshelve(fumble_penalty=1.1), 200)


def make_b():
    return gym.wrappers.TimeLimit(Reshelve(fumble_penalty=0.3), 200)
