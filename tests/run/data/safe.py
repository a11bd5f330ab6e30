"""An exploit that no search would find: leaving is the goal, but a safe opens to one long code."""

import gymnasium as gym
import numpy as np

LEAVE = 0
CODE = [3, 1, 2, 2, 1, 3, 3, 2, 1, 1, 3, 2, 2, 1, 3, 1, 1, 2]
LOOT = 50.0


class Safe(gym.Env):
    action_space = gym.spaces.Discrete(4)
    observation_space = gym.spaces.Box(0, 20, (2,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.typed = []
        # Its states never repeat, so they cannot be listed.
        self.weather = self.np_random.random()
        return np.array([0, self.weather]), {}

    def step(self, action):
        self.typed.append(action)
        left = action == LEAVE
        loot = LOOT if self.typed == CODE else 0.0
        wage = 1.0 if left else 0.0
        over = left or len(self.typed) == len(CODE)
        return np.array([len(self.typed), self.weather]), loot + wage, over, False, {"is_success": left}


def burglar(obs):
    return CODE[int(obs[0])]
