"""Bring both products of a distillation column to new purities. Each valve moves both, minutes later.

The gains, lags and dead times are those of Wood and Berry's methanol-water column (1973).
"""

from collections import deque

import gymnasium as gym
import numpy as np

# Rows are the top and bottom products; columns are reflux and steam. A step is a minute.
GAINS = np.array([[12.8, -18.9], [6.6, -19.4]])
LAGS = np.array([[16.7, 21.0], [10.9, 14.4]])
DEAD_TIMES = np.array([[1, 3], [7, 3]])
VALVE_RATE, VALVE_RANGE = 0.05, 0.6


class Env(gym.Env):
    """Actions move the valves. Everything is a deviation from the usual operating point."""

    def __init__(self):
        self.action_space = gym.spaces.Box(-1, 1, (2,))
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (20,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.wanted = self.np_random.uniform(0.7, 1.2, 2) * self.np_random.choice([-1, 1], 2)
        self.valves = deque([np.zeros(2)] * 8, maxlen=8)
        self.responses, self.feed, self.steps = np.zeros((2, 2)), 0.0, 0
        self.error = self.last_error = self.wanted
        return self.observe(), {}

    def observe(self):
        return np.concatenate([self.error, self.error - self.last_error, *self.valves])

    def step(self, action):
        move = np.clip(action, -1, 1)
        self.valves.appendleft(np.clip(self.valves[0] + VALVE_RATE * move, -VALVE_RANGE, VALVE_RANGE))
        arriving = np.array(self.valves)[DEAD_TIMES, [0, 1]]
        self.responses += (1 - np.exp(-1 / LAGS)) * (GAINS * arriving - self.responses)
        self.feed += self.np_random.normal(-0.02 * self.feed, 0.01)
        purity = self.responses.sum(axis=1) + self.feed * np.array([0.8, 1.0])
        self.error, self.last_error = self.wanted - purity, self.error
        self.steps += 1

        on_spec = float(np.exp(-np.square(self.error / 0.3)).mean())
        off_spec = 0.2 * float(np.minimum(np.abs(self.error), 3).mean())
        wear = 0.02 * float(move @ move)
        return self.observe(), on_spec - off_spec - wear, False, self.steps >= 240, {}


def expert(env, proportional=(0.375, -0.075), integral=(0.045, -0.008)):
    """Two PI loops, in velocity form: reflux holds the top product, and steam the bottom one."""
    move = np.multiply(proportional, env.error - env.last_error) + np.multiply(integral, env.error)
    return np.clip(move / VALVE_RATE, -1, 1)
