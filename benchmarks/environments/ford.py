"""Cross a river on slippery stones. Waiting for a lull helps, but no crossing is safe."""

import gymnasium as gym
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit

WAIT, HOP, BACK = range(3)
STONES = 6


class Ford(gym.Env):
    def __init__(self):
        self.action_space = spaces.Discrete(3)
        self.observation_space = spaces.Tuple((spaces.Discrete(STONES + 1), spaces.Discrete(2)))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.stone, self.surge = 0, 0
        return (self.stone, self.surge), {}

    def step(self, action):
        swept = bool(action != WAIT and self.np_random.random() < (0.3 if self.surge else 0.06))
        if not swept:
            self.stone = max(0, self.stone + (0, 1, -1)[action])
        self.surge = int(self.np_random.random() < 0.4)
        across = self.stone == STONES
        return (self.stone, self.surge), 20 * across - 4 * swept, across or swept, False, {"success": across}


def make():
    return TimeLimit(Ford(), 80)
