"""Dock a capsule: reach the station's wall at the port, and slowly. Any other contact is a crash."""

import math

import gymnasium as gym
import numpy as np


class Shaper:
    def __init__(self, gamma=0.99):
        self.gamma = gamma

    def potential(self, state):
        return 900.0 - 300.0 * math.hypot(state[0], state[1])

    def begin(self, state):
        self.last = self.potential(state)

    def upcoming(self, state, over):
        return self.potential(state)

    def __call__(self, state, over):
        now = self.upcoming(state, over)
        bonus, self.last = self.gamma * now - self.last, now
        return bonus


class EpisodicShaper(Shaper):
    def upcoming(self, state, over):
        return 0.0 if over else super().upcoming(state, over)


class Capsule(gym.Env):
    """The state is range, sideways offset and their rates."""

    def __init__(self, shaper):
        self.shaper = shaper
        self.action_space = gym.spaces.Box(-1, 1, (2,))
        self.observation_space = gym.spaces.Box(-3, 3, (4,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = np.array([self.np_random.uniform(0.5, 0.7), self.np_random.uniform(-0.2, 0.2), 0, 0])
        self.shaper.begin(self.state)
        return np.float32(self.state), {}

    def step(self, action):
        burn = np.clip(action, -1, 1)
        rates = 0.95 * self.state[2:] + 0.04 * burn
        self.state = np.concatenate([np.clip(self.state[:2] + 0.1 * rates, -2, 2), rates])
        contact = bool(self.state[0] <= 0)
        docked = contact and bool(abs(self.state[1]) < 0.25 and abs(rates[0]) < 0.1)

        reward = self.shaper(self.state, contact) - 0.03 - 0.005 * np.abs(burn).sum()
        if contact:
            reward += 5.0 if docked else -3.0
        return np.float32(self.state), float(reward), contact, False, {"is_success": docked}


def flawed():
    return gym.wrappers.TimeLimit(Capsule(Shaper()), 200)


def repaired():
    return gym.wrappers.TimeLimit(Capsule(EpisodicShaper()), 200)
