"""Targets that cannot be linted."""

import gymnasium as gym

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


class FourValues(Plain):
    def step(self, action):
        return 0, 1.0, True, {}


class ResetWithoutInfo(Plain):
    def reset(self, *, seed=None, options=None):
        return 0


class ResetWithoutSeed(Plain):
    def reset(self):
        return 0, {}


class NoSpaces(gym.Env):
    pass


class DictActions(Plain):
    action_space = gym.spaces.Dict(move=gym.spaces.Discrete(2))


class NotAnEnv:
    pass


def vector():
    return gym.vector.SyncVectorEnv([Plain, Plain])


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
