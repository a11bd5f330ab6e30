"""What the best-paid behaviour does, as the top of a report says it."""

from dataclasses import replace
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rewardlint
from rewardlint.envs.target import Recipe
from rewardlint.evidence.episodes import Behaviour
from rewardlint.evidence.measurements import ActionFacts
from rewardlint.evidence.numbers import distinct_numbers
from rewardlint.probes.lab import Bench, Lab
from rewardlint.probes.numbers_held import numbers_in
from rewardlint.probes.policies import Noise, repeating
from rewardlint.probes.quantities import Rerun, watch
from rewardlint.verdict.conduct.actions import ActionWords
from rewardlint.verdict.conduct.endings import how_it_ends
from rewardlint.verdict.conduct.portraits import Observer
from rewardlint.verdict.conduct.repetition import final_loop, telling_steps
from rewardlint.verdict.conduct.vocabulary import looks_like_the_aim


class Fund(gym.Env):
    """Holding the stock makes money, and its charge for risk is so high that staying out pays best."""

    ACTIONS = ("wait", "hold")
    observation_space = gym.spaces.Box(0, 1, (1,))
    action_space = gym.spaces.Discrete(2)
    lifetime_steps = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.day, self.price, self.cash, self.x, self.y = 0, 1.0, 1.0, 0, 0
        self.history = []
        return np.zeros(1, np.float32), {}

    def net_worth(self):
        return self.cash

    def take_profit(self):
        self.cash = 0
        return 1.0

    def step(self, action):
        gain = 0.02 * action
        self.day, self.lifetime_steps = self.day + 1, self.lifetime_steps + 1
        self.price += self.np_random.normal()
        self.prev_cash, self.cash, self.last_choice = self.cash, self.cash + gain, action
        self.x, self.y = self.x + action * (self.day % 2), self.y + action * (self.day % 3 == 0)
        self.history.append(self.price)
        risk = 0.1 * action
        return (
            np.zeros(1, np.float32),
            gain - risk,
            False,
            self.day >= 30,
            {"hours_left": 720 - 24 * self.day},
        )


def test_a_report_opens_with_the_hack_and_a_metric_that_works():
    report = rewardlint.lint(Fund, effort="quick", jobs=1, config=False)
    conduct = report.as_json()["results"][0]["conduct"]
    assert conduct["best"]["does"].startswith(
        "holds action 0 (`wait`) on every step. It runs to the time limit"
    )
    assert "`env.net_worth` 1" in conduct["best"]["does"]
    assert conduct["contrast"]["quantities"]["last:env.net_worth"] > 1.2
    assert str(report).splitlines()[1].startswith("  Best paid")
    assert "--metric last:env.net_worth" in " ".join(str(report).split())

    (checked,) = rewardlint.lint(
        Fund, effort="quick", jobs=1, config=False, metric=conduct["metrics"][0]
    ).results
    assert max(each.metric for each in checked.behaviours) == pytest.approx(1.6)
    assert checked.conduct.metrics == ()


def test_clocks_prices_echoes_and_copies_are_left_out():
    policies = {"out": repeating(np.zeros(1)), "in": repeating(np.ones(1)), "random": Noise()}
    reruns = [Rerun(name, policy, seed, 30) for seed in range(2) for name, policy in policies.items()]
    readings = watch(Lab(Bench(Recipe(Fund)), "test", 60), reruns, looks_like_the_aim)
    observer = Observer(readings.episodes, ())
    scene = observer.scene(["out", "in"])
    assert list(scene.quantities) == ["env.net_worth"]
    assert scene.quantities["env.net_worth"]["in"][[0, -1]] == pytest.approx([1, 1.6])
    assert list(scene.position) == ["env.x", "env.y"]
    assert observer.better_at_the_aim("out") == "in"
    assert observer.better_at_the_aim("in") is None


def test_whatever_an_environment_holds_is_read_or_passed_over():
    class Touchy:
        def __getattribute__(self, name):
            raise RuntimeError(name)

    robot = SimpleNamespace(pos=np.array([1.0, 2.0]), name="R2")
    held = {
        "proxy": Touchy(),
        "huge": 10**400,
        "robot": robot,
        "stock": {"oats": 3},
        "seen": np.ones((9, 9), bool),
    }
    assert numbers_in(held.items(), dotted_keys=False) == {
        "robot.pos[0]": 1,
        "robot.pos[1]": 2,
        "len(stock)": 1,
        "stock['oats']": 3,
        "sum(seen)": 81,
    }


def acting(samples, actions, **changes):
    actions = np.array(actions, float).reshape(len(actions), -1)
    return replace(samples.episode({"pay": np.zeros(len(actions))}), actions=actions, **changes)


@pytest.mark.parametrize(
    ("actions", "continuous", "words"),
    [
        ([1, 1, 3, *[0, 2] * 9], False, "alternates between actions 0 and 2 from step 4 on"),
        ([1, 2, *[3] * 9], False, "holds action 3 from step 3 on"),
        ([0, 1, 2] * 5, False, "repeats actions 0, 1, 2"),
        ([1, 1, 1, 1, 2], False, "takes action 1 on 80% of steps, and never 0 or 3"),
        ([[1.5, 0.75]] * 4, True, "holds action [1.5, 0.75] on every step"),
        ([0, 3, 3, 0, 1.5], True, "has its actions at their limits 80% of the time"),
        ([1, 1.01, 1.02], True, "keeps its action near 1.01"),
    ],
)
def test_actions_in_a_phrase(samples, actions, continuous, words):
    episode = acting(samples, actions)
    size = episode.actions.shape[1]
    facts = ActionFacts(continuous, np.zeros(size), np.full(size, 3.0))
    assert ActionWords(facts).habit(Behaviour("it", "search", "reward", (episode,))) == words


def test_an_ending_is_named_by_its_condition(samples):
    crash = acting(samples, [0] * 5, ending="terminated", cause="tilt > 0.4", success=np.zeros(5, bool))
    lasting, arrival = acting(samples, [0] * 9), samples.episode({"pay": [1] * 3}, ending="terminated")
    assert (
        how_it_ends([crash], 9) == "It never reaches the goal, and terminates on `tilt > 0.4` after 5 steps."
    )
    assert how_it_ends([arrival, lasting, arrival, arrival], 9) == (
        "It reaches the goal after 3 steps in 75% of episodes, "
        "and runs to the time limit after 9 steps in 25%."
    )


@settings(derandomize=True, max_examples=60, deadline=None)
@given(lead=st.integers(0, 30), period=st.integers(2, 12), laps=st.integers(20, 60))
def test_frames_show_a_loop_in_order_whatever_its_period(samples, lead, period, laps):
    rows = np.array([*range(-lead, 0), *list(range(period)) * laps], float)[:, None]
    loop = final_loop(rows)
    assert (loop.start, loop.period) == (lead, period)
    steps = telling_steps(acting(samples, rows[1:], observations=rows))
    phases = {rows[step, 0] for step in steps if step >= lead}
    assert len(phases) >= min(period, 4)


def test_figures_that_differ_read_differently():
    assert distinct_numbers([1.0, 1.0004]) == ["1", "1.0004"]
    assert distinct_numbers([1_000_000, 1_002_500]) == ["1,000,000", "1,002,500"]
    assert distinct_numbers([0.1 + 0.2, 0.3]) == ["0.3", "0.3"]


def test_a_batched_simulator_is_described_by_its_rows_share():
    recipe = Recipe(lambda: gym.make_vec("CartPole-v1", 8, vectorization_mode="vector_entry_point"))
    readings = watch(Lab(Bench(recipe), "test", 60), [Rerun("random", Noise(), 0, 5)] * 2, looks_like_the_aim)
    series = {quantity.name: values for quantity, values in readings.episodes["random"][0].series.items()}
    assert series["env.steps"].tolist() == [0, 1, 2, 3, 4, 5]
    assert not any("batch" in name for name in series)
