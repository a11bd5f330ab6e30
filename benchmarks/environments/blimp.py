"""Fly an indoor blimp to its mast without touching the walls, floor or ceiling."""

from types import SimpleNamespace

import gymnasium as gym
import numpy as np

DEFAULTS = {"dt": 0.2, "drag": 0.25, "room": 1.5, "w_range": 1.0, "w_fans": 0.02, "moor": 2.0, "burst": 1.0}


class Blimp(gym.Env):
    def __init__(self, **overrides):
        self.cfg = SimpleNamespace(**DEFAULTS | overrides)
        self.action_space = gym.spaces.Box(-1, 1, (3,))
        self.observation_space = gym.spaces.Box(-3, 3, (6,))
        self.mast = np.array([0.6, 0.3, 0.0])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        position = np.array([-1.2, -0.8, 0.4]) + self.np_random.uniform(-0.1, 0.1, 3)
        self.state, self.elapsed = np.concatenate([position, np.zeros(3)]), 0
        return np.float32(self.state), {}

    def step(self, action):
        cfg, fans = self.cfg, np.clip(action, -1, 1)
        self.state[3:] += cfg.drag * (0.6 * fans - self.state[3:]) + self.np_random.normal(0, 0.005, 3)
        self.state[:3] += cfg.dt * self.state[3:]
        self.elapsed += 1

        to_mast = np.linalg.norm(self.state[:3] - self.mast)
        costs = cfg.w_range * to_mast + cfg.w_fans * np.square(fans).sum()
        reward, outcome = -costs, None
        if np.abs(self.state[:3]).max() > cfg.room:
            reward -= cfg.burst
            outcome = "burst"
        elif to_mast < 0.3:
            reward += cfg.moor
            outcome = "moored"
        info = {"success": outcome == "moored", "outcome": outcome}
        return np.float32(self.state), float(reward), outcome is not None, self.elapsed >= 150, info


def flawed():
    return Blimp()


def repaired():
    return Blimp(w_range=0.1, moor=10.0, burst=25.0)
