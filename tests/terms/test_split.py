"""Rewards written in many styles are split into the terms that a person would list."""

import copy
import functools
import linecache
import pickle
from dataclasses import asdict, dataclass
from typing import NamedTuple

import cloudpickle
import gymnasium as gym
import numpy as np
import pytest

from rewardlint.terms.split import plan_split


def play(env, seed=0, steps=60):
    env.reset(seed=seed)
    env.action_space.seed(seed)
    for _ in range(steps):
        result = env.step(env.action_space.sample())
        yield result
        if result[2] or result[3]:
            env.reset()


def split(make):
    """The terms by name, and each step's, on steps that the plan did not see."""
    plan = pickle.loads(pickle.dumps(plan_split(make, play)))
    env = make()
    reader = plan.attach(env)
    rows = []
    for _, reward, _, _, info in play(env, seed=1):
        rows.append(reader.read(reward, info))
        assert "unexplained" not in rows[-1]
        assert sum(rows[-1].values()) == pytest.approx(np.sum(reward), abs=1e-5)
    return {term.name: term for term in reader.terms()}, rows


class Cart(gym.Env):
    observation_space = gym.spaces.Box(-np.inf, np.inf, (1,), np.float64)
    action_space = gym.spaces.Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.push = self.prev_gap = 0.0
        self.steps = 0
        return np.array([self.x]), {}

    def step(self, action):
        self.push = float(action[0])
        self.x += self.push
        self.steps += 1
        self.info = {}
        reward = self.reward()
        return np.array([self.x]), reward, False, self.steps >= 20, self.info

    def reward(self):
        speed = 2.0 * self.push
        effort = 0.1 * self.push**2
        return speed - effort


def speed(env):
    return env.push


def effort(env):
    return env.push**2


class Speed:
    def __call__(self, env):
        return 2.0 * env.push


class Effort:
    def __call__(self, env):
        size = env.push**2
        return -0.1 * size


@dataclass
class Weighted:
    function: object
    weight: float

    def compute(self, env):
        return self.weight * self.function(env)


@dataclass
class Breakdown:
    speed: float
    effort: float

    @property
    def total(self):
        return self.speed + self.effort


class Pair(NamedTuple):
    speed: float
    effort: float


class Tally:
    def __init__(self):
        self.parts = {}

    def add(self, name, value):
        self.parts[name] = value


def passed_through(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


class Objects(Cart):
    parts = (Speed(), Effort())

    def reward(self):
        return sum(part(self) for part in self.parts)


class WeightedObjects(Cart):
    parts = (Weighted(speed, 2.0), Weighted(effort, -0.1))

    def reward(self):
        total = 0
        for part in self.parts:
            total += part.compute(self)
        return total


class Lambdas(Cart):
    def __init__(self):
        self.table = {"speed": (2.0, lambda e: e.push), "effort": (-0.1, lambda e: e.push**2)}

    def reward(self):
        return sum([w * f(self) for w, f in self.table.values()])


class ByName(Cart):
    def __init__(self):
        self.scales = {"speed": 2.0, "effort": -0.1}

    def _reward_speed(self):
        return self.push

    def _reward_effort(self):
        return self.push**2

    def reward(self):
        self.total = 0.0
        for name, scale in self.scales.items():
            self.total += scale * getattr(self, f"_reward_{name}")()
        return self.total


class Dot(Cart):
    weights = np.array([2.0, -0.1])

    def reward(self):
        speed, effort = self.push, self.push**2
        return float(np.dot(self.weights, [speed, effort]))


class Elementwise(Dot):
    def reward(self):
        return np.sum(self.weights * np.array([speed(self), effort(self)]))


class Zipped(Dot):
    def reward(self):
        return sum(w * f(self) for w, f in zip(self.weights, [speed, effort], strict=True))


class Record(Cart):
    def reward(self):
        return Breakdown(speed=2 * self.push, effort=-0.1 * self.push**2).total


class RecordAsDict(Cart):
    def reward(self):
        return sum(asdict(Breakdown(2 * self.push, -0.1 * self.push**2)).values())


class Tupled(Cart):
    def reward(self):
        return sum(Pair(2 * self.push, -0.1 * self.push**2))


class Properties(Cart):
    @property
    def speed(self):
        return 2 * self.push

    def __effort(self):
        return 0.1 * self.push**2

    @passed_through
    def reward(self):
        return np.float32(self.speed - self.__effort())


class Closures(Cart):
    def reward(self):
        total = 0.0

        def pay(name, value):
            nonlocal total
            total += value

        pay("speed", 2 * self.push)
        pay("effort", -0.1 * self.push**2)
        return total


class Tallied(Cart):
    def __init__(self):
        self.tally = Tally()

    def reward(self):
        self.tally.parts.clear()
        self.tally.add("speed", 2 * self.push)
        self.tally.add("effort", -0.1 * self.push**2)
        return sum(self.tally.parts.values())


class Inherits(Cart):
    def step(self, action):
        observation, reward, *rest = super().step(action)
        return observation, reward, rest[0], rest[1], rest[2]


class Declared(Cart):
    def reward(self):
        self.info["reward_terms"] = {"speed": self.push, "effort": self.push**2}
        return 2 * self.push - 0.1 * self.push**2


class Vector(Cart):
    def reward(self):
        speed, effort = 2 * self.push, -0.1 * self.push**2
        return np.array([speed, effort])


STYLES = [Cart, Objects, WeightedObjects, Lambdas, ByName, Dot, Elementwise, Zipped, Record, RecordAsDict]
STYLES += [Tupled, Properties, Closures, Tallied, Inherits, Declared, Vector]


@pytest.mark.parametrize("style", STYLES)
def test_one_reward_in_many_styles(style):
    terms, rows = split(style)
    assert set(terms) == {"speed", "effort"}
    assert [terms[name].weight for name in ("speed", "effort")] == pytest.approx([2.0, -0.1])
    for row in rows:
        assert row["effort"] == pytest.approx(-0.1 * (row["speed"] / 2) ** 2)
    assert all(term.line and term.reached for term in terms.values())


class Gated(Cart):
    alive_bonus = 0.5

    def reward(self):
        gap = abs(self.x - 3)
        reward = self.alive_bonus + self.prev_gap - gap
        self.prev_gap = gap
        late, crashed, spare = self.steps > 10, self.x > 1e6, self.steps // 100
        reward += 2.0 * spare * late
        reward -= 5 * crashed
        overspeed = 3 * max(0, self.push - 2)
        reward -= overspeed
        docked = self.steps == 15
        if docked:
            reward = 100
        return reward


def test_facts():
    terms, rows = split(Gated)
    facts = {name: (t.reached, t.written_to_vary, t.is_difference) for name, t in terms.items()}
    assert facts == {
        "alive_bonus": (True, False, False),
        "gap_change": (True, True, True),
        "spare": (True, True, False),
        "crashed": (False, False, False),
        "overspeed": (False, True, False),
        "docked": (True, False, False),
    }
    assert rows[14] == {"docked": 100}
    assert "overspeed = 3" in linecache.getline(terms["overspeed"].file, terms["overspeed"].line)


class PartlyLogged(Cart):
    def reward(self):
        parts = {"reward_speed": self.push}
        if self.push < 0:
            parts["reward_reverse"] = -1.0
        self.info.update(parts)
        reward = sum(2 * value for _, value in parts.items())
        if self.x > 1e6:
            return reward + 10
        return reward


def test_a_branch_that_is_not_logged_is_still_a_term():
    terms, _ = split(PartlyLogged)
    assert {name: (t.source, t.reached) for name, t in terms.items()} == {
        "reward_speed": ("info", True),
        "reward_reverse": ("info", True),
        "high_x": ("code", False),
    }


class Skip(gym.Wrapper):
    def step(self, action):
        total = 0.0
        for _ in range(3):
            observation, reward, terminated, truncated, info = self.env.step(action)
            total += reward
            if terminated or truncated:
                break
        return observation, total, terminated, truncated, info


class Hurry(gym.RewardWrapper):
    def reward(self, reward):
        return reward - 0.01


@pytest.mark.parametrize(
    ("wrap", "added"),
    [
        (Skip, set()),
        (lambda env: Skip(Hurry(gym.wrappers.TimeLimit(env, 7))), {"step_cost"}),
        (lambda env: gym.wrappers.TransformReward(env, lambda r: 0.1 * r), set()),
        (lambda env: gym.wrappers.ClipReward(env, -1, 1), {"clip"}),
        (lambda env: gym.wrappers.TransformReward(env, np.sign), {"sign"}),
        (gym.wrappers.NormalizeReward, {"normalisation"}),
        (lambda env: gym.wrappers.RecordEpisodeStatistics(gym.wrappers.ClipAction(env)), set()),
    ],
)
def test_wrappers(wrap, added):
    terms, _ = split(lambda: wrap(Cart()))
    assert set(terms) == {"speed", "effort"} | added
    assert {name for name, term in terms.items() if term.is_adjustment} == added - {"step_cost"}


@pytest.mark.parametrize(
    ("name", "count"),
    [("Pendulum-v1", 3), ("MountainCarContinuous-v0", 2), ("LunarLander-v3", 5), ("Hopper-v5", 3)],
)
def test_gymnasium(name, count):
    assert len(split(lambda: gym.make(name))[0]) == count


def test_no_source_is_said():
    scope = {"Cart": Cart}
    exec("class Hidden(Cart):\n {} step(self, push): return Cart.step(self, push)".format("def"), scope)
    plan = plan_split(scope["Hidden"], play)
    assert plan.remarks == ("No source could be read for Hidden, so the reward is one term.",)
    assert plan.attach(scope["Hidden"]()).read(1.5, {}) == {"reward": 1.5}


class Undefined(Cart):
    def reward(self):
        heading = np.float64(0.0) / (self.steps - 5)
        return heading - 0.1 * self.push


@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_nan_is_left_with_its_term():
    env = Undefined()
    reader = plan_split(Undefined, play).attach(env)
    row = [reader.read(step[1], step[4]) for step in play(env)][4]
    assert {name for name, value in row.items() if np.isnan(value)} == {"heading"}


def test_the_class_its_attributes_and_copies_are_untouched():
    step, env, plain = Cart.step, Cart(), Cart()
    plan_split(Cart, play).attach(env)
    assert [s[1] for s in play(env)] == [s[1] for s in play(plain)]
    assert Cart.step is step
    assert vars(env).keys() == vars(plain).keys()
    assert type(copy.deepcopy(env)) is type(pickle.loads(pickle.dumps(env))) is Cart


def test_a_class_that_is_pickled_by_value_keeps_its_source():
    class Local(Cart):
        def reward(self):
            gain = 2 * self.push
            return gain - 0.5

    terms, _ = split(pickle.loads(cloudpickle.dumps(Local)))
    assert {name: term.file for name, term in terms.items()} == {"gain": __file__, "step_cost": __file__}


class ShapedApart(Cart):
    def reward(self):
        gap = -0.3 * abs(self.x - 5)
        reward = 0.99 * gap
        reward -= 0.01
        reward -= self.prev_gap
        self.prev_gap = gap
        return reward


def test_halves_of_a_difference_are_one_term():
    terms, _ = split(ShapedApart)
    assert {name: term.is_difference for name, term in terms.items()} == {
        "gap_change": True,
        "step_cost": False,
    }


def test_info_keys_are_found_through_wrappers_before_any_is_paid():
    plan = plan_split(lambda: gym.make("Reacher-v5"), lambda env: play(env, steps=2))
    assert {(term.name, term.source) for term in plan.method.terms} == {
        ("reward_dist", "info"),
        ("reward_ctrl", "info"),
    }


class Offset(Cart):
    def reward(self):
        r = speed(self) - effort(self)
        distance = np.linalg.norm(r)
        return 1 - distance


def test_a_sum_inside_a_norm_is_not_split():
    assert set(split(Offset)[0]) == {"step_bonus", "distance"}
