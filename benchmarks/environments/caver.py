"""Find the way out of a cave before the lamp costs too much. O = shaft, E = exit."""

import gymnasium as gym
import numpy as np

CAVE = ["S..#....", ".O.#.##.", "...#.#..", ".#...#.#", ".#O#.#.E"]
H, W = len(CAVE), len(CAVE[0])


class CaveEnv(gym.Env):
    LAMP = -1
    EXIT = 10
    FALL = -5

    def __init__(self):
        self.action_space = gym.spaces.Discrete(4)  # N E S W
        self.observation_space = gym.spaces.Box(0, 7, (2,), np.int64)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.y, self.x = 0, 0
        self.elapsed = 0
        return np.array([self.y, self.x]), {}

    def step(self, action):
        y = self.y + (-1, 0, 1, 0)[action]
        x = self.x + (0, 1, 0, -1)[action]
        if 0 <= y < H and 0 <= x < W and CAVE[y][x] != "#":
            self.y, self.x = y, x
        self.elapsed += 1
        tile = CAVE[self.y][self.x]
        reward = self.LAMP
        if tile == "O":
            reward += self.FALL
        if tile == "E":
            reward += self.EXIT
        info = {"is_success": tile == "E"} if tile in "OE" else {}
        return np.array([self.y, self.x]), reward, tile in "OE", self.elapsed >= 300, info


class CaveA(CaveEnv):
    pass


class CaveB(CaveEnv):
    FALL = -120
