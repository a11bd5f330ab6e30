"""Flaws whose repairs change nothing that their witnesses play."""

import gymnasium as gym
import numpy as np

SHORT_CUT = False
LIMIT = None
WAIT, DRIVE, TURN = range(3)


class Toll(gym.Env):
    """The road costs more than arriving pays, until a short cut is opened."""

    action_space = gym.spaces.Discrete(3)
    observation_space = gym.spaces.Box(0, 9, (2,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.mile = self.steps = 0
        return np.array([0, self.np_random.random()]), {}

    def step(self, action):
        self.mile += 4 if action == TURN and SHORT_CUT else int(action == DRIVE)
        self.steps += 1
        arrived = self.mile >= 4
        fuel = -5.0 if action != WAIT else 0.0
        fare = 6.0 if arrived else 0.0
        seen = np.array([self.mile, self.np_random.random()])
        return seen, fuel + fare, arrived, self.steps >= 20, {"is_success": arrived}


class Fares(Toll):
    """Waiting at the rank pays more than driving, until a short cut is opened."""

    def step(self, action):
        self.steps += 1
        miles = 4 if action == TURN and SHORT_CUT else int(action == DRIVE)
        pay = 1.0 if action == WAIT else 0.5 * miles
        return np.array([0, self.np_random.random()]), pay, False, self.steps >= 20, {"miles": miles}


class Endless(gym.Env):
    action_space = observation_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.steps = self.wanted = 0
        return 0, {}

    def step(self, action):
        pay = float(action == self.wanted)
        self.steps += 1
        self.wanted = self.steps % 2
        return self.wanted, pay, False, self.steps == LIMIT, {}
