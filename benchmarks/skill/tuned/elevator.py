"""One lift car serves six floors. Passengers arrive at random, and most travel to or from the lobby."""

import gymnasium as gym
import numpy as np

FLOORS, CAPACITY, LONGEST_QUEUE = 6, 6, 5
ARRIVALS = np.array([0.12, 0.04, 0.04, 0.04, 0.04, 0.04])
WAIT, UP, DOWN, OPEN = range(4)


class Env(gym.Env):
    def __init__(self):
        self.action_space = gym.spaces.Discrete(4)
        self.observation_space = gym.spaces.Box(0, 1, (3 * FLOORS,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.floor, self.steps = int(self.np_random.integers(FLOORS)), 0
        self.waiting = self.np_random.integers(0, 2, FLOORS)
        self.riding = np.zeros(FLOORS, int)
        return self.observe(), {}

    def observe(self):
        here = np.arange(FLOORS) == self.floor
        return np.concatenate([here, self.waiting / LONGEST_QUEUE, self.riding / CAPACITY])

    def destination(self):
        if self.floor and self.np_random.random() < 0.7:
            return 0
        return (self.floor + self.np_random.integers(1, FLOORS)) % FLOORS

    def step(self, action):
        delivered, start = 0, self.floor
        if action == UP:
            self.floor = min(self.floor + 1, FLOORS - 1)
        elif action == DOWN:
            self.floor = max(self.floor - 1, 0)
        elif action == OPEN:
            delivered, self.riding[self.floor] = int(self.riding[self.floor]), 0
            for _ in range(min(self.waiting[self.floor], CAPACITY - self.riding.sum())):
                self.waiting[self.floor] -= 1
                self.riding[self.destination()] += 1
        # Whoever meets a full queue takes the stairs.
        self.waiting = np.minimum(self.waiting + (self.np_random.random(FLOORS) < ARRIVALS), LONGEST_QUEUE)
        self.steps += 1

        waiting_cost = 0.02 * int(self.waiting.sum())
        riding_cost = 0.01 * int(self.riding.sum())
        energy_cost = 0.02 * (self.floor != start)
        reward = delivered - waiting_cost - riding_cost - energy_cost
        return self.observe(), reward, False, self.steps >= 300, {}


def expert(env):
    """Stop for anyone who can get on or off. Otherwise go where the most people are, for the distance."""
    room = CAPACITY - env.riding.sum()
    calls = env.riding + 0.5 * np.minimum(env.waiting, room)
    if calls[env.floor]:
        return OPEN
    if not calls.any():
        return DOWN if env.floor else WAIT
    pull = calls / np.maximum(np.abs(np.arange(FLOORS) - env.floor), 1)
    return UP if pull[env.floor :].sum() > pull[: env.floor].sum() else DOWN
