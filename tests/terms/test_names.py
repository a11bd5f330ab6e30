"""Terms are found whatever the code calls things, and are named and located as their author would."""

import linecache
import runpy
import sys
import textwrap

import gymnasium as gym
import pytest

from rewardlint import RecordTerms
from rewardlint.envs.adapters import adapted
from rewardlint.terms.split import plan_split

TEMPLATE = """
import gymnasium as gym
import numpy as np

LIMIT = 0.25

class Env(gym.Env):
    observation_space = action_space = gym.spaces.Box(-9, 9, (1,))
    weights = {{
        "speed": 2.0,
        "effort": -0.1,
    }}

    def __init__(self):
        self.dt = 0.05
        self.max_steps = 8
        self.names = list(self.weights)
        self.methods = [getattr(self, name) for name in self.names]

    def reset(self, *, seed=None, options=None):
        self.x, self.t, self.passed = 0.0, 0, False
        self.prev_gap = self.gap()
        self.goal = 3.0
        return 0, {{}}

    def gap(self):
        return abs(self.x - 3)

    def speed(self):
        return self.push

    def effort(self):
        return self.push**2

    def step(self, action):
        self.push = float(action)
        self.x += self.push
        self.t += 1
        info = {{}}
{body}
        return 0, {total}, False, False, info
"""
ACTIONS = [0.3, -0.7, 0.9, 0.1, -0.2, 0.6, 0.8, -0.4, 0.5, 0.2]


def play(env):
    env.reset()
    return (env.step(action) for action in ACTIONS)


@pytest.fixture
def build(tmp_path):
    def build(body, total="reward", after=""):
        body = textwrap.indent(textwrap.dedent(body), " " * 8)
        (tmp_path / "env.py").write_text(TEMPLATE.format(body=body, total=total) + after, encoding="utf-8")
        return runpy.run_path(str(tmp_path / "env.py"))["Env"]

    return build


def split(make):
    plan, env = plan_split(make, play), make()
    reader = plan.attach(env)
    rows = [reader.read(step[1], step[4]) for step in play(env)]
    assert not any("unexplained" in row for row in rows)
    return {term.name: term for term in reader.terms()}, rows, plan.remarks


def line_of(place):
    return linecache.getline(place.file, place.line).strip()


SUMS = [
    "R = S * (2 * self.speed() - 0.1 * self.effort())",
    "R = 2 * self.speed() - 0.1 * self.effort()\nR *= S",
    "R = 2 * self.speed() - 0.1 * self.effort()\nR = R / (1 / S)",
    "Q = 0.1 * self.effort() - 2 * self.speed()\nR = -Q * S",
    "speed, effort = 2 * self.push, -0.1 * self.push**2\nR = (speed + effort) * S",
    "Q = S * 0.9**self.t / 0.9**self.t\nR = Q * (2 * self.speed() - 0.1 * self.effort())",
    "R = S * np.dot([method() for method in self.methods], list(self.weights.values()))",
    "R = 1.9 * S * np.average([self.speed(), self.effort()], weights=[2, -0.1])",
    "self.Q = 0\nfor k in range(len(self.methods)):\n"
    "    R = self.methods[k]() * self.weights[self.names[k]] * S\n    self.Q += R\nR = self.Q",
]


@pytest.mark.parametrize("scale", [1e-6, 1e6])
@pytest.mark.parametrize(("total", "other"), [("reward", "cost"), ("보상", "합계")])
@pytest.mark.parametrize("body", SUMS)
def test_the_split_depends_on_neither_names_nor_scale(body, total, other, scale, build):
    _, rows, _ = split(build(body.replace("R", total).replace("Q", other).replace("S", repr(scale)), total))
    expected = [{"speed": 2 * push * scale, "effort": -0.1 * push**2 * scale} for push in ACTIONS]
    assert rows == [pytest.approx(row, rel=1e-9, abs=0) for row in expected]


NAMES = {
    "a = self.push\nreward -= 0.1 * a**2": "push_squared",
    "b = self.speed()\nreward += b": "speed",
    "reward += min(self.x, self.t)": "min_x_t",
    "before = abs(self.gap() - 1)\nafter = self.gap()\nif after < before:\n    reward += 1": "gap_fell",
    "if not self.passed and self.x > 1:\n    self.passed = True\n    reward += 1": "passed",
    "if self.dt > 0 and self.passed:\n    reward += 1": "passed",
    "is_win = bool\nif is_win(self.x):\n    reward += 9": "is_win",
    "game_over = self.x > 1\nif not game_over:\n    pass\nelse:\n    reward -= 9": "game_over",
    "done = bool(self.x >= self.goal and self.push > 0)\nif done:\n    reward += 9": "x_above_goal",
    "done = self.x > 1 or self.x < -1\nif done:\n    reward -= 9": "done",
    "if np.linalg.norm(self.x - self.goal) < 2:\n    reward += 9": "x_near_goal",
    "current_step = self.t\nif current_step >= self.max_steps:\n    reward -= 9": "time_limit",
    "step = self.t\nreward += 9 * (self.max_steps - step) / self.max_steps": "time_left",
    "r1 = 2 * self.push\nreward += r1": "r1",
    "reward += min(self.t, 5)": "min_t",
    "속도 = 2 * self.push\nreward += 속도": "속도",
}


@pytest.mark.parametrize("body", NAMES)
def test_names(body, build):
    assert list(split(build("reward = -0.01\n" + body))[0]) == ["step_cost", NAMES[body]]


def test_a_term_shows_the_weight_setting_and_helper_on_other_lines(build):
    terms, _, _ = split(build('reward = self.weights["effort"] * max(0, self.gap() - LIMIT) * self.dt - 1'))
    assert {line.label: line_of(line) for line in next(iter(terms.values())).related} == {
        "the weight `self.weights['effort']`": '"effort": -0.1,',
        "the weight `self.dt`": "self.dt = 0.05",
        "the setting `LIMIT`": "LIMIT = 0.25",
        "the helper `gap`": "def gap(self):",
    }


def test_a_declared_term_points_at_the_line_that_computes_it(build):
    body = """
        heat = 0.1 * self.push**2
        pace = 2 * self.push
        info["reward_terms"] = {"heat": -heat, "pace": pace}
        reward = float(np.nansum(np.fromiter(map(float, (pace, -heat)), float)))
    """
    terms, _, _ = split(build(body))
    assert {name: line_of(term)[:6] for name, term in terms.items()} == {"heat": "heat =", "pace": "pace ="}


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_info_splits_what_the_source_does_not(scale, build):
    body = f"""
        values = np.cumsum([2 * self.push, -0.1 * self.push**2]) * {scale}
        reward = values[-1]
        info.update(이동=values[0], 연료=values[0] - values[1], 합계=reward, 거리=1e3 * self.x)
    """
    terms, rows, _ = split(build(body))
    assert set(terms) == {"이동", "연료"}
    assert rows[0]["연료"] == pytest.approx(-0.1 * 0.3**2 * scale, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("reward = self.x * self.push", "is a product"),
        ("reward = np.exp(self.x + self.push)", "with a sum inside it"),
        ("reward = next(iter([self.x]))", "could not be followed"),
    ],
)
def test_a_reward_that_stays_whole_says_why(body, why, build):
    (remark,) = split(build(body))[2]
    assert why in remark


@pytest.mark.parametrize(
    "body",
    [
        "self.goal = 0.7 * self.goal + 0.3 * self.push\nreward = -self.goal",
        "goal = 0.7 * self.goal + 0.3 * self.push\nself.goal = goal\nreward = -goal",
    ],
)
def test_the_dynamics_of_a_state_are_no_terms(body, build):
    assert list(split(build(body))[0]) == ["goal"]


def test_a_plain_reward_needs_no_remark(build):
    assert split(build("reward = -self.gap()"))[2] == ()


@pytest.mark.parametrize(
    ("body", "frozen"),
    [
        ("reward = self.prev_gap - self.gap()", ["self.prev_gap = self.gap()"]),
        ("reward = 0\nif self.gap() < self.prev_gap:\n    reward = 1", ["self.prev_gap = self.gap()"]),
        ("reward = self.prev_gap - self.gap()\nself.prev_gap = self.gap()", []),
        ("reward = -abs(self.goal - self.x)", []),
    ],
)
def test_a_previous_value_that_no_step_updates(body, frozen, build):
    assert [line_of(line) for term in split(build(body))[0].values() for line in term.frozen] == frozen


MADE = "def pay(env):\n    pace = 2 * env.push\n    heat = 0.1 * env.push**2\n    return pace - heat\n"


@pytest.mark.parametrize(
    "text", [f'"""\n{MADE}"""', f'"""\\\n{MADE}"""', "Path(__file__).with_name('pay.txt').read_text()"]
)
def test_code_from_exec_is_split_and_located(text, build, tmp_path):
    (tmp_path / "pay.txt").write_text(MADE.replace("0.1", "0.2"))
    after = f"from pathlib import Path\nexec({text}, globals())\nEnv.pay = pay\n"
    terms, _, _ = split(build("reward = self.pay()", after=after))
    assert {name: line_of(term)[:6] for name, term in terms.items()} == {"pace": "pace =", "heat": "heat ="}
    assert terms["pace"].file.startswith(str(tmp_path))


def test_code_that_is_put_together_as_the_program_runs(build):
    kind = build("reward = self.pay(self)")

    def make():
        env, scope = kind(), {}
        env.code = MADE.replace("pay", "generated")
        exec(env.code, scope)
        env.pay = scope["generated"]
        return env

    assert list(split(make)[0]) == ["pace", "heat"]


@pytest.mark.skipif(sys.version_info < (3, 12), reason="type parameters came with Python 3.12")
def test_a_generic_function_is_split_and_recorded(build, tmp_path):
    after = textwrap.dedent("""
        def pay[T: float](push: T) -> T:
            pace: T = 2 * push
            heat = 0.1 * push**2
            return pace - heat if T else 0
    """)
    kind = build("reward = pay(self.push)", after=after)
    assert list(split(kind)[0]) == ["pace", "heat"]
    env = RecordTerms(gym.wrappers.TimeLimit(kind(), len(ACTIONS)), tmp_path / "terms.csv")
    list(play(env))
    env.close()
    assert "heat" in (tmp_path / "terms.csv").read_text()


def test_arrays_that_are_summed_or_changed_in_place(build):
    body = """
        stock = np.array([1.0, 2.0]) * self.x
        reward = np.full(1, 0.5) * self.push
        reward += np.sum(3 * np.abs(stock) - 0.2 * stock**2 - 0.1 * np.sign(stock))
    """
    _, rows, _ = split(build(body))
    assert list(rows[0].values()) == pytest.approx([0.15, 2.7, -0.2 * 0.45, -0.2])


PLAIN = """
from gymnasium.spaces import Box

class Game:
    action_space = observation_space = Box(-9, 9, ())

    def reset(self):
        return 0.0

    def step(self, push):
        pace = 2 * push
        heat = 0.1 * push**2
        reward, done = pace - heat, push > 5 or push < -5
        return {}
"""


@pytest.mark.parametrize("result", ["0.0, reward, done, {}", "0.0, reward, done", "reward, done, 0.0"])
def test_a_class_behind_an_adapter_is_split_in_its_own_file(result, tmp_path):
    (tmp_path / "game.py").write_text(PLAIN.format(result))
    kind = runpy.run_path(str(tmp_path / "game.py"))["Game"]

    def make():
        return gym.wrappers.TimeLimit(adapted(kind()), 50)

    terms, _, _ = split(make)
    assert {name: line_of(term)[:6] for name, term in terms.items()} == {"pace": "pace =", "heat": "heat ="}
    plan, env = plan_split(make, play), make()
    assert {place.file for _, place in plan.landmarks if hasattr(place, "file")} == {terms["pace"].file}
    reader = plan.attach(env)
    env.reset()
    assert env.step(-6.0)[2]
    assert reader.ending_cause() == "push < -5"
