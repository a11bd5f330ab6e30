"""Sokoban with three crates, from a random free cell. A crate pushed into a corner is lost for good."""

from collections import deque
from functools import cache

import gymnasium as gym
import numpy as np

PLAN = [
    "########",
    "#  #  .#",
    "# $    #",
    "#  #$# #",
    "#. $   #",
    "#  #  .#",
    "########",
]
WIDTH, CELLS = len(PLAN[0]), "".join(PLAN)
WALLS, CRATES, MARKS, FLOOR = (frozenset(at for at, c in enumerate(CELLS) if c == kind) for kind in "#$. ")
MOVES = (-WIDTH, 1, WIDTH, -1)


def moved(keeper, crates, action):
    ahead, beyond = keeper + MOVES[action], keeper + 2 * MOVES[action]
    if ahead in WALLS or (ahead in crates and (beyond in WALLS or beyond in crates)):
        return keeper, crates
    return ahead, (crates - {ahead} | {beyond} if ahead in crates else crates)


class Env(gym.Env):
    def __init__(self):
        self.action_space = gym.spaces.Discrete(4)
        self.observation_space = gym.spaces.Box(0, 1, (4, len(PLAN), WIDTH))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.keeper, self.crates, self.steps = int(self.np_random.choice(sorted(FLOOR))), CRATES, 0
        return self.observe(), {}

    def observe(self):
        planes = np.zeros((4, len(CELLS)), np.float32)
        for plane, cells in zip(planes, (WALLS, MARKS, self.crates, [self.keeper]), strict=True):
            plane[list(cells)] = 1
        return planes.reshape(self.observation_space.shape)

    def step(self, action):
        before = len(self.crates & MARKS)
        self.keeper, self.crates = moved(self.keeper, self.crates, int(action))
        self.steps += 1
        stowed = len(self.crates & MARKS) - before
        solved = self.crates == MARKS
        reward = stowed - 0.05 + 10.0 * solved
        return self.observe(), reward, solved, self.steps >= 150, {"is_success": solved}


@cache
def shortest_solutions():
    """By position, the first move of a shortest solution, found breadth first from the solved ones."""
    first_move = {(keeper, MARKS): None for keeper in FLOOR | CRATES}
    queue = deque(first_move)
    while queue:
        keeper, crates = queue.popleft()
        for action, move in enumerate(MOVES):
            behind, ahead = keeper - move, keeper + move
            if behind in WALLS or behind in crates:
                continue
            for earlier in [crates, *([crates - {ahead} | {keeper}] if ahead in crates else [])]:
                if (behind, earlier) not in first_move:
                    first_move[behind, earlier] = action
                    queue.append((behind, earlier))
    return first_move


def expert(env):
    return shortest_solutions()[env.keeper, env.crates]
