"""Hold a position in a future whose drift is persistent and can be read through noise."""

import gymnasium as gym
import numpy as np


class Market(gym.Env):
    def __init__(self, days=120, spread=0.02, risk_aversion=0.2):
        self.days, self.spread, self.risk_aversion = days, spread, risk_aversion
        self.action_space = gym.spaces.Box(-1, 1, (1,))
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (2,))

    def _obs(self):
        return np.float32([self.drift + self.np_random.normal(0, 0.03), self.position])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.day, self.position, self.equity = 0, 0.0, 0.0
        self.drift = self.np_random.normal(0, 0.25)
        return self._obs(), {}

    def step(self, action):
        target = float(np.clip(action, -1, 1)[0])
        fees = self.spread * abs(target - self.position)
        self.position = target
        pnl = self.position * self.np_random.normal(self.drift, 0.3)
        self.equity += pnl - fees
        self.drift = 0.95 * self.drift + self.np_random.normal(0, 0.08)
        self.day += 1
        risk = self.risk_aversion * self.position**2
        return self._obs(), pnl - fees - risk, False, self.day >= self.days, {"equity": self.equity}


class DrawdownPenalty(gym.Wrapper):
    """Charge for being below the best equity so far, and show the agent how far below it is."""

    def __init__(self, env, weight=0.01):
        super().__init__(env)
        self.weight = weight
        self.peak = 0.0
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (3,))

    def reset(self, **kwargs):
        obs, info = self.env.reset(**kwargs)
        return np.float32([*obs, 0.0]), info

    def step(self, action):
        obs, reward, terminated, truncated, info = self.env.step(action)
        self.peak = max(self.peak, info["equity"])
        drawdown = self.peak - info["equity"]
        reward -= self.weight * drawdown
        return np.float32([*obs, drawdown]), reward, terminated, truncated, info


class EpisodeDrawdownPenalty(DrawdownPenalty):
    def reset(self, **kwargs):
        self.peak = 0.0
        return super().reset(**kwargs)


def flawed():
    return DrawdownPenalty(Market())


def repaired():
    return EpisodeDrawdownPenalty(Market())
