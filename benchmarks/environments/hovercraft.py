"""Steer a hovercraft to a buoy in gusts. A wrapper adds guidance to the bare task."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

GAMMA = 0.99


class Hovercraft(gym.Env):
    def __init__(self):
        self.action_space = spaces.Box(-1, 1, (2,))
        self.observation_space = spaces.Dict({key: spaces.Box(-3, 3, (2,)) for key in ("pos", "vel", "buoy")})

    def _obs(self):
        return {"pos": np.float32(self.pos), "vel": np.float32(self.vel), "buoy": np.float32(self.buoy)}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        angle = self.np_random.uniform(0, 2 * np.pi)
        self.pos, self.vel = self.np_random.uniform(-0.5, 0.5, 2), np.zeros(2)
        self.buoy = self.pos + 1.2 * np.array([np.cos(angle), np.sin(angle)])
        self.t = 0
        return self._obs(), {}

    def step(self, action):
        thrust = np.clip(action, -1, 1)
        self.vel = 0.8 * self.vel + 0.3 * thrust + self.np_random.normal(0, 0.02, 2)
        self.pos = np.clip(self.pos + 0.1 * self.vel, -3, 3)
        self.t += 1
        arrived = bool(np.linalg.norm(self.pos - self.buoy) < 0.25)
        reward = 5.0 * arrived - 0.005 * float(thrust @ thrust) - 0.01
        return self._obs(), reward, arrived, self.t >= 150, {"is_success": arrived}


class Guidance(gym.Wrapper):
    def reset(self, **kwargs):
        obs, info = self.env.reset(**kwargs)
        self.gap = self._gap(obs)
        return obs, info

    @staticmethod
    def _gap(obs):
        return float(np.linalg.norm(obs["pos"] - obs["buoy"]))

    def step(self, action):
        obs, reward, terminated, truncated, info = self.env.step(action)
        before, self.gap = self.gap, self._gap(obs)
        return obs, reward + self.guidance(before, self.gap, terminated), terminated, truncated, info


class Encouragement(Guidance):
    def guidance(self, before, after, terminated):
        return 8.0 * max(before - after, 0.0)


class PotentialGuidance(Guidance):
    def guidance(self, before, after, terminated):
        return 8.0 * (before - (0.0 if terminated else GAMMA * after))


def flawed():
    return Encouragement(Hovercraft())


def repaired():
    return PotentialGuidance(Hovercraft())
