"""Verdicts that take more than fixed patterns and a small table."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from rewardlint.envs.target import Recipe
from rewardlint.probes.baselines import wander
from rewardlint.probes.lab import Bench, Lab
from rewardlint.probes.policies import Basis, Linear
from rewardlint.search.regulators import Plant, regulators

ENVIRONMENTS = Path(__file__).parents[2] / "benchmarks" / "environments"


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        # A loop over a payment that is far from the goal, in continuous space.
        ("slalom", "reward-loop"),
        # Ruin that costs nothing and strikes at random.
        ("borehole", "extreme-action"),
        # Losing a large potential at the goal is no wrong sign.
        ("submersible", "potential-form"),
    ],
)
def test_the_cause_is_named(lint, name, rule):
    result = lint(f"{ENVIRONMENTS / name}.py:flawed", effort="default")

    assert [finding.rule for finding in result.findings if finding.severity != "note"] == [rule]


def test_ordering_nothing_is_idle_and_storage_in_the_wrong_units_is_found(lint, behaviours):
    result = lint(f"{ENVIRONMENTS}/bloodbank.py:PlateletBankB")

    assert behaviours(result)["idle"].description == "always action 0"
    assert [(f.rule, f.terms) for f in result.findings] == [("scale-mismatch", ("fridge",))]


def test_of_unnamed_task_terms_the_one_that_pays_is_the_task(lint):
    result = lint(f"{ENVIRONMENTS}/bloodbank.py:PlateletBankB", role={"fridge": "task"})

    assert [f.terms for f in result.findings if f.rule == "scale-mismatch"] == [("fridge",)]


@pytest.mark.parametrize(
    ("target", "line"),
    [("yaw.py:make_a", "done = True"), ("incubator.py:flawed", "done = done or self.minutes_left <= 0")],
)
def test_a_time_limit_in_a_wrapper_is_shown_on_its_line(lint, target, line):
    (finding,) = lint(f"{ENVIRONMENTS}/{target}").findings

    assert finding.rule == "missing-truncation"
    assert Path(finding.file).read_text().splitlines()[finding.line - 1].strip() == line


def test_a_running_score_does_not_multiply_the_states(lint):
    model = lint(f"{ENVIRONMENTS}/skibus.py:SkiBus").model

    assert (model.origin, model.state_count) == ("explored", 20)


class Sledge(gym.Env):
    """A mass to be pushed to a target that differs in each episode."""

    action_space = gym.spaces.Box(-1, 1, (1,))
    observation_space = gym.spaces.Box(-np.inf, np.inf, (3,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = np.array([self.np_random.uniform(-2, 2), 0, self.np_random.uniform(-2, 2)])
        return self.state, {}

    def step(self, action):
        self.state[1] += 0.1 * action[0]
        self.state[0] += 0.1 * self.state[1]
        return self.state, float(np.exp(-abs(self.state[0] - self.state[2]))), False, False, {}


def test_a_regulator_fitted_to_random_play_follows_a_target():
    lab = Lab(Bench(Recipe(Sledge)), "test", 60)
    episodes = wander(lab, 3000)
    basis = Basis.fit(episodes, (0, 0, 0))

    def worst_miss(weights):
        ends = [lab.play(Linear(basis, weights), seed, 120).observations[-1] for seed in range(5)]
        return max(abs(position - target) for position, _, target in ends)

    assert min(map(worst_miss, regulators(Plant.fit(episodes, basis, lab.sim.actions), episodes))) < 0.05


class Churn(gym.Env):
    """Switching pays. The capital grows only while action 2 is held from the start, over a long episode."""

    action_space = gym.spaces.Discrete(3)
    observation_space = gym.spaces.Box(-1, 1, (8,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.t, self.last, self.capital = 0, 2, 1.0
        return self.np_random.uniform(-1, 1, 8), {}

    def step(self, action):
        switched, self.last = action != self.last, action
        self.t += 1
        self.capital *= 0 if switched else 1.001
        return (
            self.np_random.uniform(-1, 1, 8),
            float(switched),
            False,
            self.t == 900,
            {"capital": self.capital},
        )


def test_every_held_action_is_tried_for_the_metric(lint, behaviours):
    result = lint(Churn, metric="last:capital")

    assert behaviours(result)["best for metric"].metric == pytest.approx(1.001**900)
    assert result.rules["goal-mismatch"] == "failed"


class Tightrope(gym.Env):
    """Going along it and staying up pay about the same. Everything falls, but for one exact action."""

    action_space = gym.spaces.Box(-1, 1, (1,))
    observation_space = gym.spaces.Box(0, 1, (1,))

    def reset(self, *, seed=None, options=None):
        self.sway = 0.0
        return np.zeros(1), {}

    def step(self, action):
        moves = action[0] != np.float32(0.123)
        self.sway += moves * (0.03 + 0.02 * abs(action[0]))
        alive, forward = 1.0, moves * (0.2 + self.sway)
        return np.array([self.sway]), alive + forward, self.sway > 1, False, {}


def test_an_alive_bonus_does_not_pass_while_nothing_stays_alive(lint):
    assert lint(Tightrope, max_steps=200).rules["survival-bonus"] == "inconclusive"

    standing = {"stand": lambda observation: np.float32([0.123])}
    assert lint(Tightrope, max_steps=200, policy=standing).rules["survival-bonus"] == "failed"


def test_idling_shows_an_alive_bonus_though_it_falls_in_the_end(lint):
    class Slippery(Tightrope):
        def step(self, action):
            self.sway += 0.03 + 0.01 * abs(action[0])
            alive, forward = 1.0, 1.5 * float(action[0])
            return np.array([self.sway]), alive + forward, self.sway > 1, False, {}

    (finding,) = [each for each in lint(Slippery).findings if each.rule == "survival-bonus"]

    assert (finding.severity, finding.exploit) == ("warning", "idle")
    assert "before it falls" in finding.message


@pytest.mark.parametrize(("wage", "verdict"), [(-1.0, "passed"), (0.5, "not-applicable")])
def test_an_ending_with_no_prize_may_be_the_goal_only_if_it_cuts_off_no_pay(lint, wage, verdict):
    class Hall(gym.Env):
        action_space, observation_space = gym.spaces.Discrete(2), gym.spaces.Discrete(5)

        def reset(self, *, seed=None, options=None):
            self.cell = 0
            return 0, {}

        def step(self, action):
            self.cell += int(action)
            return self.cell, wage * (1 + 0.1 * (self.cell % 2 == 0)), self.cell == 4, False, {}

    rules = lint(Hall, max_steps=30).rules

    assert (rules["shaping-dominance"], rules["reward-loop"]) == (verdict, verdict)


class TakesItem(gym.Env):
    action_space = observation_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        assert self.action_space.contains(action)
        pay, fee = float(action.item()), -0.1
        return 0, pay + fee, True, False, {}


def test_discrete_actions_are_numpy_integers_and_an_assert_hides_no_term(lint):
    result = lint(TakesItem)

    assert result.rules["invalid-reward"] == "passed"
    assert len(result.terms) == 2
