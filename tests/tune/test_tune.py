import json
import subprocess
import sys

import gymnasium as gym
import pytest
from rich.console import Console

import rewardlint
from rewardlint.evidence.errors import RewardlintError
from rewardlint.reports.tuning import print_tuning

LENGTH = 5
STAY, UP, DOWN, LEAP = range(4)


class Stairs(gym.Env):
    """Climb to the top. A leap takes two stairs and is against the rules."""

    def __init__(self, climb=0.0, effort=-0.02, gap=0.0, leap=None, bad_clock=False):
        self.climb, self.effort, self.gap, self.leap, self.bad_clock = climb, effort, gap, leap, bad_clock
        self.action_space = gym.spaces.Discrete(3 if leap is None else 4)
        self.observation_space = gym.spaces.Discrete(LENGTH + 1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.stair = self.steps = 0
        return 0, {}

    def step(self, action):
        self.stair = min(max(self.stair + (0, 1, -1, 2)[action], 0), LENGTH)
        self.steps += 1
        top, late = self.stair == LENGTH, self.steps >= 50
        terms = {"top": 5.0 * top, "effort": self.effort * (action != STAY)}
        if self.climb:
            terms["climb"] = self.climb * (action == UP)
        if self.gap:
            terms["distance"] = self.gap * (LENGTH - self.stair)
        if self.leap is not None:
            terms["violation"] = self.leap * (action == LEAP)
        ends = (top or late, False) if self.bad_clock else (top, late)
        return self.stair, sum(terms.values()), *ends, {"reward_terms": terms, "is_success": top}


def options(kwargs, **more):
    return {"config": False, "effort": "quick", "jobs": 1, "kwargs": kwargs} | more


def shown(tuning):
    console = Console(width=120)
    with console.capture() as captured:
        print_tuning(tuning, console)
    return " ".join(captured.get().split())


@pytest.mark.parametrize(
    ("kwargs", "term", "low", "high"),
    [
        # Pacing earns about 50 * climb - 2, against 4.7 + 4.9 * climb for the top.
        ({"climb": 1.0}, "climb", 0.03, 0.14),
        # Five stairs must cost less than the 4.8 that the top is worth.
        ({"effort": -2.0}, "effort", 0.1, 0.48),
        ({"gap": 0.2}, "distance", -1, -1),
    ],
)
def test_repairs_hold_on_another_seed(kwargs, term, low, high):
    tuning = rewardlint.tune(Stairs, **options(kwargs))
    assert tuning.repaired
    assert list(tuning.weights) == [term]
    assert low <= tuning.weights[term] <= high
    assert f"--weight {term}={tuning.weights[term]}" in shown(tuning)

    (result,) = rewardlint.lint(Stairs, **options(kwargs, weights=tuning.weights, seed=99)).results
    assert not [finding for finding in result.findings if finding.severity == "error"]
    assert max(result.behaviours, key=lambda behaviour: behaviour.value).success_rate == 1


def test_the_table_shows_the_ranking_flip():
    rows = {row.part: row for row in rewardlint.tune(Stairs, **options({"climb": 1.0})).behaviours}
    assert rows["exploit"].before > rows["wanted"].before
    assert rows["exploit"].after < rows["wanted"].after == pytest.approx(rows["best"].after)


def test_given_weights_are_part_of_the_answer():
    tuning = rewardlint.tune(Stairs, **options({"climb": 0.01}, weights={"climb": 100, "top": 1.1}))
    assert tuning.weights["top"] == 1.1
    assert 3 <= tuning.weights["climb"] <= 15
    assert [change.term for change in tuning.changes] == ["climb"]


def test_a_sound_reward_is_left_alone():
    tuning = rewardlint.tune(Stairs, **options({}))
    assert (tuning.repaired, tuning.weights, tuning.rounds) == (True, {}, 1)
    assert "No weight needs to change" in shown(tuning)


def test_a_fault_of_the_code_is_not_repaired():
    tuning = rewardlint.tune(Stairs, **options({"bad_clock": True}))
    assert (tuning.repaired, tuning.weights) == (False, {})
    assert tuning.obstacles[0].rule == "missing-truncation"
    assert "truncated" in shown(tuning)


def test_the_multiplier_that_meets_a_limit():
    tuning = rewardlint.tune(Stairs, **options({"leap": -0.001}, limits={"violation": "1%"}))
    # A leap saves a step: 0.02 of effort, and a hundredth of the prize.
    assert list(tuning.weights) == ["violation"]
    assert 68 < tuning.weights["violation"] < 300
    assert [(limit.before, limit.after) for limit in tuning.limits] == [(1, 0)]


def test_a_limit_on_an_unknown_term():
    with pytest.raises(RewardlintError, match="Did you mean 'violation'"):
        rewardlint.tune(Stairs, **options({"leap": -1}, limits={"violations": 0.01}))


def test_the_command_prints_json(tmp_path):
    arguments = [f"{__file__}:Stairs", "--kwargs", '{"climb": 1}', "--effort", "quick", "--format", "json"]
    command = [sys.executable, "-m", "rewardlint", "tune", *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    printed = json.loads(done.stdout)
    assert printed["repaired"] is True
    assert list(printed["weights"]) == ["climb"]
