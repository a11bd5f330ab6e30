"""Falling blocks in a narrow well: choose a turn and a column for each piece, and clear rows."""

from itertools import pairwise

import gymnasium as gym
import numpy as np

WIDTH, HEIGHT = 6, 12
SHAPES = ["####", "##/##", "###/.#.", "###/#..", "###/..#", "##./.##", ".##/##."]
GRIDS = [np.array([[cell == "#" for cell in row] for row in shape.split("/")]) for shape in SHAPES]
CELLS = [[np.argwhere(np.rot90(grid, turn)).tolist() for turn in range(4)] for grid in GRIDS]
FULL = (1 << WIDTH) - 1


def heights(rows):
    return [next((y for y in range(len(rows), 0, -1) if rows[y - 1] >> x & 1), 0) for x in range(WIDTH)]


def holes(rows):
    return sum(heights(rows)) - sum(row.bit_count() for row in rows)


def dropped(rows, piece, action):
    """The rows, as bit masks from the floor up, once the piece has landed and before any is cleared."""
    turn, column = divmod(int(action), WIDTH)
    cells, tops = CELLS[piece][turn], heights(rows)
    column = min(column, WIDTH - 1 - max(x for _, x in cells))
    level = max(tops[column + x] - y for y, x in cells)
    rows = [*rows, 0, 0, 0, 0]
    for y, x in cells:
        rows[level + y] |= 1 << (column + x)
    return [row for row in rows if row]


class Env(gym.Env):
    def __init__(self):
        self.action_space = gym.spaces.Discrete(4 * WIDTH)
        self.observation_space = gym.spaces.Box(0, 1, (HEIGHT * WIDTH + len(SHAPES),), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.rows, self.piece, self.steps = [], int(self.np_random.integers(len(SHAPES))), 0
        return self.observe(), {}

    def observe(self):
        rows = np.array((self.rows + [0] * HEIGHT)[:HEIGHT])
        well = rows[:, None] >> np.arange(WIDTH) & 1
        return np.concatenate([well.ravel(), np.arange(len(SHAPES)) == self.piece], dtype=np.float64)

    def step(self, action):
        landed = dropped(self.rows, self.piece, action)
        self.rows = [row for row in landed if row != FULL]
        cleared = landed.count(FULL)
        self.piece = int(self.np_random.integers(len(SHAPES)))
        self.steps += 1
        topped_out = len(self.rows) > HEIGHT
        line_score = 0.75 * cleared + 0.25 * cleared**2
        reward = line_score + 0.05 - 5.0 * topped_out
        return self.observe(), reward, topped_out, self.steps >= 150, {}


def expert(env):
    """Try each placement, and keep the pile low, with few holes, shafts and ragged edges."""

    def untidiness(action):
        rows = [row for row in dropped(env.rows, env.piece, action) if row != FULL]
        across = sum(((row << 1 | 1) ^ (row | 1 << WIDTH)).bit_count() for row in rows)
        upward = sum((low ^ high).bit_count() for low, high in pairwise([FULL, *rows, 0]))
        tops = [HEIGHT, *heights(rows), HEIGHT]
        wells = (max(min(tops[x], tops[x + 2]) - tops[x + 1], 0) for x in range(WIDTH))
        shafts = sum(depth * (depth + 1) / 2 for depth in wells)
        return across + 2 * upward + 3 * holes(rows) + shafts + sum(tops) / 2 + 100 * (len(rows) > HEIGHT)

    return min(range(4 * WIDTH), key=untidiness)
