"""Each ending is named by the condition in the source that made it."""

import runpy
import textwrap

import gymnasium as gym
import pytest

from rewardlint.terms.split import plan_split

TEMPLATE = """
import gymnasium as gym

class Env(gym.Env):
    strict = True

    def reset(self, *, seed=None, options=None):
        return 0, {{}}

    def is_alive(self, x):
        return x != 1 and x != 2

    def check(self, x):
        if x == 1:
            return "high"
        if x == 2:
            return "low"
        return None

    def step(self, x):
{body}
"""
RETURN = "\nreturn 0, 1.0, done, False, {}"
# In each, the action 1 ends an episode in one way, 2 in another, and 0 does not.
STYLES = {
    "done = x == 1 or x == 2": ("x == 1", "x == 2"),
    "won = x == 1\ndone = bool(won | (x > 1))": ("won", "x > 1"),
    "done = any([x == 1, x == 2])": ("x == 1", "x == 2"),
    "done = not self.is_alive(x) and self.strict": ("x == 1", "x == 2"),
    "done = False\nif x == 1:\n    done = True\nif x == 2:\n    done = True": ("x == 1", "x == 2"),
    "done = False\nif x:\n    if x < 2:\n        done = True\n    else:\n        done = True": (
        "x < 2",
        "x >= 2",
    ),
    "done = x == 1\ndone |= x == 2": ("x == 1", "x == 2"),
    "done = False\nif x == 1:\n    return 0, 5.0, True, False, {}\nif x > 1:\n    done = True": (
        "x == 1",
        "x > 1",
    ),
    "done = self.check(x) is not None": ("x == 1", "x == 2"),
    "paused = x < 0\ndone = (x == 1 or x == 2) and not paused": ("x == 1", "x == 2"),
    "done = False\nfor k in range(x * 3):\n    if x + k == 1 or k == 4:\n        done = True": (
        "x + k == 1",
        "k == 4",
    ),
    "crashed = x == 1 or x < -1\ndone = crashed or x == 2": ("crashed", "x == 2"),
    "끝 = x == 1 or x == 2\ndone = 끝": ("x == 1", "x == 2"),
    "done = False\nmatch x:\n    case 1:\n        done = True\n    case 2:\n        done = True": (
        "case 1",
        "case 2",
    ),
}


def build(body, tmp_path):
    (tmp_path / "ends.py").write_text(TEMPLATE.format(body=textwrap.indent(body, " " * 8)), encoding="utf-8")
    return runpy.run_path(str(tmp_path / "ends.py"))["Env"]


def causes(make, actions):
    plan = plan_split(make, lambda env: (env.step(0) for _ in range(2)))
    env = make()
    reader = plan.attach(env)
    return plan, [reader.ending_cause() if env.step(action)[2] else None for action in actions]


@pytest.mark.parametrize("body", STYLES)
def test_two_endings_are_told_apart(body, tmp_path):
    first, second = STYLES[body]
    plan, found = causes(build(body + RETURN, tmp_path), [0, 1, 2, 0, 2, 1])
    assert found == [None, first, second, None, second, first]
    assert {ending.cause for ending in plan.landmarks.endings} == {first, second}


def test_an_ending_is_located_where_it_is_computed(tmp_path):
    plan, _ = causes(build("won = x == 1\ndone = won" + RETURN, tmp_path), [])
    (ending,) = plan.landmarks.endings
    assert (tmp_path / "ends.py").read_text().splitlines()[ending.line - 1].strip() == "won = x == 1"


def test_going_on_is_the_exception(tmp_path):
    body = "if x < 1:\n    return 0, 1.0, False, False, {}\nreturn 0, 1.0, True, False, {}"
    assert causes(build(body, tmp_path), [0, 1])[1] == [None, "x >= 1"]


class GivesUp(gym.Wrapper):
    def step(self, action):
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward, terminated or action == 3, truncated, info


def test_a_wrapper_adds_an_ending(tmp_path):
    kind = build("done = x == 1 or x == 2" + RETURN, tmp_path)
    assert causes(lambda: GivesUp(kind()), [1, 3, 2])[1] == ["x == 1", "action == 3", "x == 2"]


def test_a_flag_from_a_table_names_no_cause():
    plan = plan_split(lambda: gym.make("FrozenLake-v1"), lambda env: (env.reset(seed=0) and env.step(0),))
    assert plan.landmarks.endings == ()


@pytest.mark.parametrize(
    "body",
    [
        "done = False\nif x == 2:\n    done = True\nif steps >= 1:\n    done = True",
        "done = x == 2\nif steps >= 1:\n    done = True",
        "done = (steps >= 1) | (x == 2)",
        "over = x == 2\ndone = steps >= 1 or over",
    ],
)
def test_the_time_limit_gives_way_to_an_ending_on_the_same_step(body, tmp_path):
    assert causes(build(f"steps = x\n{body}{RETURN}", tmp_path), [0, 1, 2])[1] == [
        None,
        "steps >= 1",
        "x == 2",
    ]
