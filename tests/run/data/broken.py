"""Targets that cannot be linted."""

import gymnasium as gym
import numpy as np

LIMIT = 3


class Plain(gym.Env):
    action_space = observation_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, 1.0, True, False, {}


class NeedsArguments(Plain):
    def __init__(self, size, speed=1):
        self.size = size


class NoSpaces(gym.Env):
    pass


class TextActions(Plain):
    action_space = gym.spaces.Text(4)


class NotAnEnv:
    pass


def look_up():
    return {}["calibration"]


class FailsInInit(Plain):
    def __init__(self):
        look_up()


class FailsInReset(Plain):
    def reset(self, *, seed=None, options=None):
        return look_up()


class FailsInStep(Plain):
    def step(self, action):
        return look_up()


class NoReturn(Plain):
    def step(self, action):
        pass


class LosesItsKeys(Plain):
    observation_space = gym.spaces.Dict(x=gym.spaces.Discrete(2))

    def reset(self, *, seed=None, options=None):
        return {"x": 0}, {}


class Grows(Plain):
    observation_space = gym.spaces.Box(0, 1, (1,))

    def reset(self, *, seed=None, options=None):
        return np.zeros(1), {}

    def step(self, action):
        return np.zeros(2), 1.0, True, False, {}


class SeveralSuccesses(Plain):
    def step(self, action):
        return 0, 1.0, True, False, {"success": np.array([True, False])}
