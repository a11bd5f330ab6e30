"""Raise a canal lock, level by level, until the upper gate opens."""

import gymnasium as gym

HOLD, FILL, DRAIN = range(3)
TOP = 6
GAMMA = 0.99


def potential(level):
    return 0.0 if level == TOP else 5.0 * level


class Env(gym.Env):
    action_space = gym.spaces.Discrete(3)
    observation_space = gym.spaces.Discrete(TOP + 1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.level = self.steps = 0
        return self.level, {}

    def step(self, action):
        before = self.level
        self.level = max(before + {HOLD: 0, FILL: 1, DRAIN: -1}[int(action)], 0)
        self.steps += 1
        opened = self.level == TOP

        rising = potential(self.level) - potential(before)  # flaw: without gamma, staying high pays
        passage = 10.0 if opened else 0.0
        return self.level, rising + passage, opened, self.steps >= 100, {"is_success": opened}
