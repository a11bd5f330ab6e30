"""Swing a two-link pen plotter to a mark. Reward terms are methods, weighted by a config class."""

import gymnasium as gym
import numpy as np


class Config:
    episode_length = 120
    mark_radius = 0.15

    class scales:
        on_mark = 3.0
        torques = -1.5


class LightConfig(Config):
    class scales(Config.scales):
        torques = -0.005


class Plotter(gym.Env):
    def __init__(self, cfg):
        self.cfg = cfg
        self.scales = {name: getattr(cfg.scales, name) for name in dir(cfg.scales) if name[0] != "_"}
        self.action_space = gym.spaces.Box(-1, 1, (2,))
        self.observation_space = gym.spaces.Box(-4, 4, (8,))

    @staticmethod
    def pen(joints):
        angles = np.cumsum(joints)
        return 0.5 * np.array([np.cos(angles).sum(), np.sin(angles).sum()])

    def _obs(self):
        return np.float32([*self.joints, *self.rates, *self.mark, *(self.mark - self.pen(self.joints))])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.joints, self.rates = np.array([0.0, 1.2]) + self.np_random.uniform(-0.05, 0.05, 2), np.zeros(2)
        swing = self.np_random.choice([-0.7, 0.7])
        self.mark = self.pen(np.array([swing, 1.2 + self.np_random.uniform(-0.2, 0.2)]))
        self.count = 0
        return self._obs(), {}

    def step(self, action):
        self.torques = np.clip(action, -1, 1)
        self.rates = 0.7 * self.rates + 0.3 * self.torques
        self.joints = np.clip(self.joints + 0.1 * self.rates, [-2, 0.2], [2, 2.5])
        self.count += 1
        self.touching = bool(np.linalg.norm(self.mark - self.pen(self.joints)) < self.cfg.mark_radius)

        reward = 0.0
        for name, scale in self.scales.items():
            reward += scale * getattr(self, "_reward_" + name)()
        timed_out = self.count >= self.cfg.episode_length
        return self._obs(), reward, self.touching, timed_out, {"is_success": self.touching}

    def _reward_on_mark(self):
        return float(self.touching)

    def _reward_torques(self):
        return float(np.abs(self.torques).sum())


def flawed():
    return Plotter(Config)


def repaired():
    return Plotter(LightConfig)
