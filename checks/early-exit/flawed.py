"""Cross a frozen pond to the cabin (C), keeping off the thin ice (x)."""

import gymnasium as gym
import numpy as np

POND = (
    "......",
    "......",
    "x....C",
)
MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))


class Env(gym.Env):
    action_space = gym.spaces.Discrete(4)
    observation_space = gym.spaces.MultiDiscrete([3, 6])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.steps = np.array([0, 0]), 0
        return self.place, {}

    def step(self, action):
        self.place = np.clip(self.place + MOVES[action], 0, (2, 5))
        self.steps += 1
        ground = POND[self.place[0]][self.place[1]]
        home, sunk = ground == "C", ground == "x"

        cold = -1.5  # flaw: the walk costs more than falling through the ice
        shelter = 2.0 if home else 0.0
        soaking = -3.0 if sunk else 0.0
        return self.place, cold + shelter + soaking, home or sunk, self.steps >= 80, {"is_success": home}
