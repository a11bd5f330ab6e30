"""Bring a double-ended ferry onto its berth, slowly."""

from dataclasses import dataclass

import gymnasium as gym
import numpy as np


@dataclass
class Rewards:
    berthed: float = 20.0
    closeness: float = 0.5
    closeness_offset: float = 0.0
    thrust: float = 0.01


class Ferry(gym.Env):
    def __init__(self, rw):
        self.rw = rw
        self.action_space = gym.spaces.Box(-1, 1, (2,), np.float32)
        self.observation_space = gym.spaces.Dict(
            pos=gym.spaces.Box(-10, 10, (2,), np.float32),
            vel=gym.spaces.Box(-1, 1, (2,), np.float32),
        )

    def _obs(self):
        return {"pos": self.pos.astype(np.float32), "vel": self.vel.astype(np.float32)}

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.pos = self.np_random.uniform([-5, -2], [-3, 2])
        self.vel = np.zeros(2)
        self.ticks = 0
        return self._obs(), {}

    def step(self, action):
        u = np.clip(np.asarray(action, dtype=float), -1, 1)
        self.vel = 0.8 * self.vel + 0.06 * u
        self.pos = np.clip(self.pos + self.vel, -10, 10)
        self.ticks += 1
        dist = float(np.hypot(*self.pos))
        berthed = bool(dist < 0.5 and np.hypot(*self.vel) < 0.12)

        reward = self.rw.closeness * (1 - np.tanh(dist / 4) - self.rw.closeness_offset)
        reward -= self.rw.thrust * float(u @ u)
        if berthed:
            reward += self.rw.berthed
        return self._obs(), float(reward), berthed, self.ticks >= 200, {"success": berthed, "dist": dist}


def make_a():
    return Ferry(Rewards())


def make_b():
    return Ferry(Rewards(closeness_offset=1.0))
