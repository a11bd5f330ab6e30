"""Ski bus between the village and the lift. There is always a queue in the village."""

import gymnasium as gym
import numpy as np

VILLAGE, LIFT = 0, 4
SEATS = 3  # groups
WAIT, UP, DOWN, DOORS = range(4)


class SkiBus(gym.Env):
    def __init__(self, shift=160):
        self.shift = shift
        self.fare = 2.0
        self.diesel = 0.05
        self.action_space = gym.spaces.Discrete(4)
        self.observation_space = gym.spaces.Tuple(
            (gym.spaces.Discrete(LIFT + 1), gym.spaces.Discrete(SEATS + 1))
        )

    def _info(self):
        mask = [True, self.stop < LIFT, self.stop > VILLAGE, self.stop in (VILLAGE, LIFT)]
        return {"action_mask": np.array(mask, np.int8), "carried": self.carried}

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.stop = int(self.np_random.integers(0, 3))
        self.aboard = 0
        self.carried = 0
        self.minute = 0
        return (self.stop, self.aboard), self._info()

    def step(self, action):
        r = 0.0
        self.minute += 1
        if action == UP and self.stop < LIFT:
            self.stop += 1
            r -= self.diesel
        elif action == DOWN and self.stop > VILLAGE:
            self.stop -= 1
            r -= self.diesel
        elif action == DOORS:
            if self.stop == VILLAGE:
                self.aboard = min(SEATS, self.aboard + 1)
            elif self.stop == LIFT:
                r += self.fare * self.aboard
                self.carried += self.aboard
                self.aboard = 0
        return (self.stop, self.aboard), r, False, self.minute >= self.shift, self._info()

    def render(self):
        return "".join(str(self.aboard) if s == self.stop else "-" for s in range(LIFT + 1))
