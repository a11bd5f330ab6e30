"""Hotel laundry: get the day's linen through one washer."""

from typing import ClassVar

import gymnasium as gym
from gymnasium.spaces import Discrete, MultiDiscrete

# programme -> (bags taken, ticks, detergent and power)
PROGRAMMES = {1: (1, 4, 0.05), 2: (2, 4, 0.08), 3: (4, 5, 0.15)}
MAX_BAGS = 16


class LaundryA(gym.Env):
    weights: ClassVar = {"finished": 10.0, "backlog": -0.004, "supplies": -1.0, "utilisation": 0.02}

    def __init__(self):
        self.action_space = Discrete(4)  # 0 = leave it
        self.observation_space = MultiDiscrete([MAX_BAGS + 1, 5, 6])

    def _pack(self):
        import numpy as np

        return np.array([self.pile, self.drum, self.timer])

    def _mask(self):
        import numpy as np

        free = self.timer == 0
        return np.array([1, free, free, free], dtype=np.int8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.pile = int(self.np_random.integers(12, MAX_BAGS + 1))
        self.drum = self.timer = self.clock = 0
        return self._pack(), {"action_mask": self._mask()}

    def step(self, action):
        supplies = 0.0
        if action != 0 and self.timer == 0 and self.pile:
            bags, self.timer, supplies = PROGRAMMES[int(action)]
            self.drum = min(bags, self.pile)
            self.pile -= self.drum
        busy = self.timer > 0
        if busy:
            self.timer -= 1
            if self.timer == 0:
                self.drum = 0
        self.clock += 1
        finished = self.pile + self.drum == 0

        raw = {
            "finished": finished,
            "backlog": self.pile + self.drum,
            "supplies": supplies,
            "utilisation": busy,
        }
        parts = {name: self.weights[name] * float(x) for name, x in raw.items()}
        info = {"reward_terms": parts, "is_success": finished, "action_mask": self._mask()}
        return self._pack(), sum(parts.values()), finished, self.clock >= 150, info


class LaundryB(LaundryA):
    weights: ClassVar = {**LaundryA.weights, "utilisation": 0.4}
