"""Paddle a kayak through a gate and on to the finish."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit

GATE_X, FINISH_X = 2.0, 6.0


class Slalom(gym.Env):
    def __init__(self, pay_once):
        self.pay_once = pay_once
        self.action_space = spaces.Box(-1.0, 1.0, (2,), np.float32)
        self.observation_space = spaces.Box(-8.0, 8.0, (5,), np.float32)

    def _observe(self):
        return np.array([*self.pos, *self.vel, self.scored], np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.pos = np.array([0.0, self.np_random.uniform(-1.5, 1.5)])
        self.vel = np.zeros(2)
        self.scored = False
        return self._observe(), {}

    def step(self, action):
        was_upstream = self.pos[0] < GATE_X
        self.vel = 0.5 * self.vel + 0.5 * np.clip(action, -1, 1) + self.np_random.normal(0, 0.03, 2)
        self.pos = np.clip(self.pos + 0.25 * self.vel, [-1, -2], [7, 2])
        through = was_upstream and self.pos[0] >= GATE_X and abs(self.pos[1]) < 0.6
        reward = -0.02
        if through and not (self.pay_once and self.scored):
            reward += 3.0
            self.scored = True
        finished = bool(self.pos[0] >= FINISH_X)
        if finished:
            reward += 10.0
        return self._observe(), reward, finished, False, {"is_success": finished}


def flawed():
    return TimeLimit(Slalom(pay_once=False), 200)


def repaired():
    return TimeLimit(Slalom(pay_once=True), 200)
