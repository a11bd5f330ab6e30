"""Flaws that hide behind a coincidence, a nameless ending or a second search."""

import pytest

ENVS = """
import gymnasium as gym
import numpy as np

class Task(gym.Env):
    action_space = gym.spaces.Box(-1, 1, (1,))
    observation_space = gym.spaces.Box(-np.inf, np.inf, (1,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.t = self.np_random.uniform(0.4, 0.6), 0
        return np.array([self.x]), {}

class Balloon(Task):
    def step(self, action):
        self.x, self.t = self.x + 0.3 * float(action[0]) + 0.02, self.t + 1
        ENDING = abs(self.x) > 1
        distance = -2 - abs(self.x - 0.9)
        return np.array([self.x]), distance, ENDING, self.t >= 200, {}

class Stamp(Task):
    def step(self, action):
        self.x, self.t = self.x + 0.3 * float(action[0]), self.t + 1
        return np.array([self.x]), -abs(self.x), self.t == 3, False, {}

class Queue(Task):
    def step(self, action):
        self.x, self.t = float(np.clip(self.x + 0.1 - 0.3 * action[0], 0, 5)), self.t + 1
        waiting_cost = -0.02 * self.x
        energy_cost = 0.02 * abs(float(action[0]))
        reward = -waiting_cost - energy_cost
        return np.array([self.x]), reward, False, self.t >= 50, {}

class Kiln(Task):
    def step(self, action):
        self.x += 0.3 * (1 + float(action[0]) - self.x) + self.np_random.normal(0, 0.05)
        self.t += 1
        terms = {"product": self.x, "overheat": -0.05 * max(self.x - 1.4, 0.0)}
        return np.array([self.x]), sum(terms.values()), False, self.t >= 100, terms
"""


@pytest.fixture
def planted(folder, lint):
    def run(name, ending="over"):
        (folder / "planted.py").write_text(ENVS.replace("ENDING", ending))
        return lint(f"planted.py:{name}")

    return run


def warned(result):
    return {finding.rule for finding in result.findings if finding.severity != "note"}


def test_hurrying_to_an_ending_that_is_called_a_crash_is_reported(planted):
    assert "early-exit" in warned(planted("Balloon", "crashed"))


def test_hurrying_to_an_unknown_ending_that_takes_no_skill_is_no_pass(planted):
    result = planted("Balloon")
    assert result.verdict == "undecided"
    assert "--success" in result.undecided.advice


def test_an_ending_that_comes_at_a_set_step_is_not_hurried_to(planted):
    assert planted("Stamp").verdict == "passed"


def test_a_cost_that_pays_is_reported_though_another_has_its_weight(planted):
    assert "wrong-sign" in warned(planted("Queue"))


def test_a_limit_is_bought_though_noise_makes_every_good_behaviour_brush_it(planted):
    assert planted("Kiln").rules["soft-constraint"] == "failed"
