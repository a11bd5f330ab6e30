"""--success and --metric as expressions, and copies of an instance."""

from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils import EzPickle

from rewardlint.envs.expressions import is_expression
from rewardlint.envs.signals import mask_reader
from rewardlint.envs.simulator import Simulator
from rewardlint.envs.target import Recipe, portable
from rewardlint.evidence.errors import RewardlintError
from rewardlint.probes.policies import repeating


@dataclass
class Prices:
    fuel: float = 1.0


class Track(gym.Env, EzPickle):
    action_space = gym.spaces.Discrete(2)
    observation_space = gym.spaces.Box(0, 9, (2,))

    def __init__(self):
        EzPickle.__init__(self)
        self.weights, self.gains, self.prices = {"lap": 1.0}, np.ones(2), Prices()

    def reset(self, *, seed=None, options=None):
        self.at = self.laps = 0
        return np.zeros(2), {}

    def step(self, action):
        self.at += int(action)
        self.laps = self.at // 3
        info = {"stats": {"speed": float(action)}, "wheel/slip": 0.5}
        if self.laps:
            self.lap_time = info["time"] = 3.0
        reward = self.weights["lap"] + self.gains[0] + self.prices.fuel
        return np.array([self.at, 0.0]), reward, False, False, info

    def is_home(self):
        return self.at == 4


def play(action=1, **settings):
    recipe = Recipe(Track, max_steps=4, **settings)
    return Simulator(recipe, recipe.make()).play(repeating(np.array([action])), 0, 10)


@pytest.mark.parametrize(
    ("success", "flags"),
    [
        ("env.laps >= 1", [0, 0, 1, 1]),
        ("env.laps", [0, 0, 1, 1]),
        ("env.unwrapped.at == 2", [0, 1, 0, 0]),
        ("env.is_home", [0, 0, 0, 1]),
        ("env.is_home()", [0, 0, 0, 1]),
        ("norm(obs[0:2]) > 1.5 and not truncated", [0, 1, 1, 0]),
        ("time < 5", [0, 0, 1, 1]),
        ("env.lap_time < 5", [0, 0, 1, 1]),
        ("stats.speed > 0 and info['wheel/slip'] < 1", [1, 1, 1, 1]),
    ],
)
def test_success(success, flags):
    assert play(success=success).success.tolist() == flags


@pytest.mark.parametrize(
    ("metric", "value"),
    [
        ("env.at", 10),
        ("last:env.at", 4),
        ("last:-env.at", -4),
        ("stats.speed", 4),
        ("wheel/slip", 2),
        ("time", 6),
    ],
)
def test_metric(metric, value):
    assert play(metric=metric).metric == value


@pytest.mark.parametrize("metric", ["time", "last:time", "last:env.lap_time"])
def test_a_metric_that_is_not_reported_is_missing(metric):
    assert play(action=0, metric=metric).metric is None


@pytest.mark.parametrize(
    ("success", "message"),
    [
        ("env.lapz >= 1", "Did you mean laps"),
        ("env.laps = 1", "cannot be read"),
        ("obs > 1", "gives 2 values"),
        ("sqrt(env.at) > 1", "no function 'sqrt'"),
        ("env.at[0] > 1", "not subscriptable"),
    ],
)
def test_a_bad_expression_gets_a_message(success, message):
    with pytest.raises(RewardlintError, match=message):
        play(success=success)


@pytest.mark.parametrize("text", ["is_success", "goal/reached", "at goal", "a.b", "env:done", "env.py:won"])
def test_keys_and_functions_are_not_expressions(text):
    assert not is_expression(text)


def test_copies_keep_what_was_changed_after_the_constructor():
    env = gym.wrappers.TimeLimit(Track(), 5)
    env.unwrapped.weights["lap"], env.unwrapped.gains[0], env.unwrapped.prices.fuel = 10, 200, 3000
    make = portable(env)
    first, second = make(), make()
    first.unwrapped.weights["lap"] = 0
    second.reset()
    assert second.step(1)[1] == 3210


def test_copies_keep_a_changed_physics_model():
    env = gym.make("InvertedPendulum-v5")
    env.unwrapped.model.opt.gravity[2], env.unwrapped.model.body_mass[1] = -1.6, 50
    ends = []
    for each in (portable(env)(), env):
        each.reset(seed=0)
        ends.append(each.step(np.ones(1))[0])
    assert np.array_equal(*ends)


@pytest.mark.parametrize(
    ("mask", "read"),
    [
        ([0, 1], [False, True]),
        ([np.array([True]), np.array([False])], [True, False]),
        *((each, None) for each in ([], np.empty((0, 2)), [[3, 0]], [0, 2], 1, {0, 1}, ["up", "down"])),
    ],
)
def test_only_flags_are_a_mask(mask, read):
    env = Track()
    env.action_masks = lambda: mask
    assert np.array_equal(mask_reader(env, 2)(None, {}), read)
