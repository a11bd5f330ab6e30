# platelet ordering for a single hospital; units keep for three days
from typing import ClassVar

import gymnasium as gym
import numpy as np

ML_PER_UNIT = 300
MAX_ORDER = 8


class PlateletBankA(gym.Env):
    W: ClassVar = {"service": 1.0, "fridge": -0.03, "waste": -0.1}

    def __init__(self):
        super().__init__()
        self.action_space = gym.spaces.Discrete(MAX_ORDER + 1)
        self.observation_space = gym.spaces.Dict(
            {
                "shelf": gym.spaces.Box(0, MAX_ORDER, (2,), np.int64),
                "weekday": gym.spaces.Discrete(7),
            }
        )

    def observe(self):
        return {"shelf": np.array(self.shelf, dtype=np.int64), "weekday": self.day % 7}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.shelf = [0, 0]  # oldest first
        self.day = 0
        return self.observe(), {}

    def fridge_load(self, lots):
        return sum(lots)

    def step(self, action):
        lots = [*self.shelf, int(action)]
        load = self.fridge_load(lots)
        mean = 4 if self.day % 7 < 5 else 2  # no elective surgery at weekends
        demand = 1 + int(self.np_random.poisson(mean - 1))
        short = demand
        for i in range(3):
            used = min(lots[i], short)
            lots[i] -= used
            short -= used
        expired, self.shelf = lots[0], lots[1:]
        self.day += 1

        kpi = {"service": 1 - short / demand, "fridge": load, "waste": expired}
        reward = sum(self.W[k] * v for k, v in kpi.items())
        return self.observe(), reward, False, self.day >= 84, {"kpi": kpi}


class PlateletBankB(PlateletBankA):
    """Reports storage the way the lab system does."""

    def fridge_load(self, lots):
        return sum(lots) * ML_PER_UNIT
