"""Circus act: keep three plates spinning for as long as possible."""

import gymnasium as gym
import numpy as np

LEFT, RIGHT, SPIN, REST = range(4)


class PlateSpinner(gym.Env):
    alive_bonus = 10.0
    effort = 0.01

    def __init__(self):
        self.action_space = gym.spaces.Discrete(4)
        self.observation_space = gym.spaces.Box(0, 1, (4,), np.float32)
        self.drag = np.array([0.03, 0.045, 0.035], np.float32)

    def _obs(self):
        return np.append(self.spin, self.at / 2).astype(np.float32)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.spin = self.np_random.uniform(0.6, 1.0, 3).astype(np.float32)
        self.at = 1
        self.beats = 0
        return self._obs(), {}

    def _perform(self, action):
        if action == LEFT:
            self.at = max(0, self.at - 1)
        elif action == RIGHT:
            self.at = min(2, self.at + 1)
        elif action == SPIN:
            self.spin[self.at] = 1.0

    def step(self, action):
        self.spin = np.maximum(self.spin - self.drag, 0)
        self._perform(action)
        self.beats += 1
        smashed = bool(self.spin.min() <= 0)

        reward_alive = 0.0 if smashed else self.alive_bonus
        reward_ctrl = -self.effort * (action != REST)
        info = {"reward_alive": reward_alive, "reward_ctrl": float(reward_ctrl)}
        return self._obs(), float(reward_alive + reward_ctrl), smashed, self.beats >= 200, info

    def render(self):
        marks = ["^" if i == self.at else " " for i in range(3)]
        return " | ".join(f"{s:.2f}{m}" for s, m in zip(self.spin, marks, strict=False))


def make():
    return gym.wrappers.RecordEpisodeStatistics(PlateSpinner())
