"""Beneath an adapter or a wrapper, `step` need not return a tuple."""

import runpy

import pytest

from rewardlint.terms.split import plan_split

TEMPLATE = """
import dataclasses, typing
import gymnasium as gym

@dataclasses.dataclass
class Outcome:
    done: bool
    reward: float

class Named(typing.NamedTuple):
    reward: float
    done: bool

class Game(gym.Env):
    def step(self, push):
        self.speed, self.effort = 2.0 * push, 0.5 * push**2
        reward = self.speed - self.effort
        return {returned}

class Wrapper(gym.Wrapper):
    def step(self, action):
        result = self.env.step(action)
        return 0, {read}, False, False, {{}}

class Adapter(gym.Env):
    __module__ = "rewardlint.envs.adapters.game"

    def __init__(self, wrapped):
        self.wrapped = wrapped

    def step(self, action):
        result = self.wrapped.step(action)
        return 0, {read}, False, False, {{}}
"""
RESULTS = {
    "reward": "result",
    "Outcome(False, reward)": "result.reward",
    "Named(reward, False)": "result.reward",
    "{'done': False, 'reward': reward}": "result['reward']",
}


@pytest.mark.parametrize(
    ("outer", "returned", "read"),
    [
        *((outer, *pair) for outer in ("Wrapper", "Adapter") for pair in RESULTS.items()),
        ("Wrapper", "None", "self.env.speed - self.env.effort"),
    ],
)
def test_the_reward_is_split_whatever_holds_it(outer, returned, read, tmp_path):
    (tmp_path / "game.py").write_text(TEMPLATE.format(returned=returned, read=read))
    names = runpy.run_path(str(tmp_path / "game.py"))

    def make():
        return names[outer](names["Game"]())

    env = make()
    reader = plan_split(make, lambda env: map(env.step, (1, 2, 5))).attach(env)
    assert reader.read(env.step(3)[1], {}) == {"speed": 6.0, "effort": -4.5}
