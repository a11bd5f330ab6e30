"""Bench centrifuge: spin up to the protocol speed and hold it."""

from dataclasses import dataclass
from typing import ClassVar

import gymnasium as gym
import numpy as np
from gymnasium import spaces


@dataclass
class RigConfig:
    max_rpm: float = 6000.0
    rated_amps: float = 40.0
    spin_gain: float = 600.0  # rpm per tick at rated current
    windage: float = 0.08
    w_track: float = 1.0
    w_heat: float = 0.1
    per_unit: bool = False
    episode_len: int = 120


class Centrifuge(gym.Env):
    metadata: ClassVar = {"render_modes": []}

    def __init__(self, cfg=None):
        self.cfg = cfg or RigConfig()
        self.action_space = spaces.Box(-1, 1, (1,), np.float32)
        self.observation_space = spaces.Box(0, 2, (2,), np.float32)

    def _get_obs(self):
        return np.float32([self.rpm, self.setpoint]) / np.float32(self.cfg.max_rpm)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.rpm = 0.0
        self.setpoint = self.np_random.uniform(2500, 4500)
        self.k = 0
        return self._get_obs(), {}

    def _compute_reward(self, amps):
        c = self.cfg
        err = abs(self.rpm - self.setpoint) / c.max_rpm
        current = amps / c.rated_amps if c.per_unit else amps
        r_track = -c.w_track * err
        r_heat = -c.w_heat * current**2
        return r_track + r_heat, {"r_track": r_track, "r_heat": r_heat}

    def step(self, action):
        c = self.cfg
        u = float(np.clip(action[0], -1, 1))
        self.rpm += c.spin_gain * u - c.windage * self.rpm + self.np_random.normal(0, 5)
        self.rpm = max(self.rpm, 0.0)  # sprag clutch
        self.k += 1
        reward, info = self._compute_reward(u * c.rated_amps)
        info["rpm"] = self.rpm
        return self._get_obs(), reward, False, self.k >= c.episode_len, info


def make_a():
    return Centrifuge()


def make_b():
    return Centrifuge(RigConfig(per_unit=True))
