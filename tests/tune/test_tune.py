import json
import subprocess
import sys

import gymnasium as gym
import pytest
from rich.console import Console

import rewardlint
from rewardlint.commands.tune import Tuner
from rewardlint.config.settings import Settings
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


def test_given_weights_are_part_of_the_answer_and_the_table_shows_the_flip():
    tuning = rewardlint.tune(Stairs, **options({"climb": 0.01}, weights={"climb": 100, "top": 1.1}))
    assert tuning.weights["top"] == 1.1
    assert 3 <= tuning.weights["climb"] <= 15
    assert [change.term for change in tuning.changes] == ["climb"]
    rows = {row.part: row for row in tuning.behaviours}
    assert rows["exploit"].before > rows["wanted"].before
    assert rows["exploit"].after < rows["wanted"].after == pytest.approx(rows["best"].after)


def test_a_sound_reward_is_left_alone():
    tuning = rewardlint.tune(Stairs, **options({}))
    assert (tuning.repaired, tuning.weights, tuning.rounds) == (True, {}, 1)
    assert "No weight needs to change" in shown(tuning)


class Putting(Stairs):
    """The prize has a name that sounds like a failure."""

    def step(self, action):
        stair, _, top, late, _ = super().step(action)
        terms = {"hole": 5.0 * top} | ({"near": self.gap * stair} if self.gap else {"time": -0.01})
        return stair, sum(terms.values()), top, late, {"reward_terms": terms}


def test_a_prize_is_not_turned_or_shrunk_for_its_name():
    tuning = rewardlint.tune(Putting, **options({"gap": 0.2}))
    assert {finding.rule for finding in tuning.before} == {"wrong-sign", "shaping-dominance"}
    assert tuning.repaired
    assert list(tuning.weights) == ["near"]
    assert 0 < tuning.weights["near"] < 0.1
    assert rewardlint.tune(Putting, **options({})).weights == {}


class Walled(Stairs):
    def step(self, action):
        return super().step(DOWN if self.stair == LENGTH - 1 else action)


def test_nothing_is_repaired_where_no_behaviour_does_the_task():
    tuning = rewardlint.tune(Walled, **options({}))
    assert (tuning.repaired, tuning.weights, tuning.rounds) == (False, {}, 1)
    assert "reaches the goal" in tuning.obstacles[0].reason


class Steeper(Stairs):
    """The pay for climbing sets in as episodes go by."""

    episodes = 0

    def reset(self, *, seed=None, options=None):
        self.episodes += 1
        self.climb = 0.01 if self.episodes < 2000 else 1.0
        return super().reset(seed=seed)


def test_a_flaw_of_a_later_stage_is_repaired():
    tuning = rewardlint.tune(Steeper, **options({}))
    assert tuning.repaired
    assert tuning.weights["climb"] < 0.14


def test_an_exploit_that_still_wins_as_a_warning_is_no_repair():
    (result,) = rewardlint.lint(Stairs, **options({"climb": 1.0})).results
    warnings = tuple(finding.model_copy(update={"severity": "warning"}) for finding in result.findings)

    def audit(target, settings, progress):
        """Under any new weights the search finds as good an exploit, but has no ground for an error."""
        return result.model_copy(update={"findings": warnings}) if settings.weights else result

    tuning = Tuner(audit, Stairs, Settings(), {}, lambda doing, done: None).run()
    assert (tuning.repaired, tuning.weights) == (False, {})
    assert tuning.obstacles[0].rule == "reward-loop"


def test_the_gamma_is_that_of_the_lint_since_a_script_may_set_it():
    (result,) = rewardlint.lint(Stairs, **options({}, gamma=0.8)).results
    first = Tuner(lambda *arguments: result, Stairs, Settings(), {}, lambda doing, done: None).first
    assert first.goal_scores[first.best.name] == pytest.approx(0.8 ** (LENGTH - 1))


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
