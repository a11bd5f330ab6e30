"""Snake on a board of ten by ten. Each apple makes it longer, and the next one falls at random."""

from collections import deque

import gymnasium as gym
import numpy as np

SIDE = 10
HEADINGS = ((-1, 0), (0, 1), (1, 0), (0, -1))
TURNS = (0, -1, 1)


class Env(gym.Env):
    def __init__(self):
        self.action_space = gym.spaces.Discrete(len(TURNS))
        self.observation_space = gym.spaces.Box(-1, 1, (9,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.body, self.heading, self.steps = deque([(5, 4), (5, 3), (5, 2)]), 1, 0
        self.drop_apple()
        return self.observe(), {}

    def drop_apple(self):
        free = [cell for cell in np.ndindex(SIDE, SIDE) if cell not in self.body]
        self.apple = free[self.np_random.integers(len(free))]

    def next_cell(self, turn):
        down, right = HEADINGS[(self.heading + turn) % 4]
        return self.body[0][0] + down, self.body[0][1] + right

    def deadly(self, cell):
        return not (0 <= cell[0] < SIDE and 0 <= cell[1] < SIDE) or cell in self.body

    def observe(self):
        dangers = [self.deadly(self.next_cell(turn)) for turn in TURNS]
        to_apple = np.subtract(self.apple, self.body[0]) / SIDE
        return np.array([*dangers, *to_apple, *np.eye(4)[self.heading]], np.float32)

    def step(self, action):
        head = self.next_cell(TURNS[action])
        self.heading = (self.heading + TURNS[action]) % 4
        self.steps += 1
        died, ate = self.deadly(head), head == self.apple
        if not died:
            self.body.appendleft(head)
            if ate:
                self.drop_apple()
            else:
                self.body.pop()
        reward = 1.0 * ate - 1.0 * died
        return self.observe(), reward, died, self.steps >= 300, {"length": len(self.body)}


def room(env, start):
    """The free cells that can be reached from there, counted up to the snake's length."""
    seen, edge = set(), [start]
    while edge and len(seen) < len(env.body):
        cell = edge.pop()
        if cell not in seen and not env.deadly(cell):
            seen.add(cell)
            edge += [(cell[0] + down, cell[1] + right) for down, right in HEADINGS]
    return len(seen)


def expert(env):
    """Head for the apple, but not into a pocket."""
    cells = [env.next_cell(turn) for turn in TURNS]
    ranks = [(-room(env, cell), np.abs(np.subtract(cell, env.apple)).sum()) for cell in cells]
    return ranks.index(min(ranks))
