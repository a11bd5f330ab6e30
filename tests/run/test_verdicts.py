"""Verdicts on well-known environments."""

from dataclasses import replace

import pytest

import rewardlint
from rewardlint.rules import dead_term
from rewardlint.verdict.rule import REGISTERED


def errors(result):
    return [finding for finding in result.findings if finding.severity == "error"]


def test_the_grid_passes_with_its_usual_cost(lint, alarms):
    result = lint("textbook:Grid", max_steps=100)
    assert alarms(result) == []
    assert "inconclusive" not in result.rules.values(), result.reasons
    assert (result.model.origin, result.model.exact) == ("table", True)
    assert result.model.start_value == pytest.approx(0.6599, abs=5e-5)


@pytest.mark.parametrize("table", [True, False])
def test_the_grid_fails_when_never_finishing_pays(lint, behaviours, table):
    result = lint("textbook:Grid", max_steps=100, kwargs={"living": 0.1, "table": table})
    (error,) = errors(result)
    exploit, wanted = (behaviours(result)[name] for name in (error.exploit, error.wanted))
    assert (exploit.success_rate, exploit.length) == (0, 100)
    assert exploit.value == pytest.approx(0.1 / (1 - 0.99))
    assert wanted.success_rate > 0.7


@pytest.mark.parametrize("table", [True, False])
def test_the_grid_fails_when_the_pit_pays(lint, behaviours, table):
    result = lint("textbook:Grid", max_steps=100, kwargs={"living": -2, "table": table})
    (error,) = errors(result)
    assert "early-exit" in (error.rule, *error.symptoms)
    assert behaviours(result)[error.exploit].failure_rate > 0.5


def test_a_table_of_a_sound_reward_does_not_hide_a_flawed_one(lint):
    result = lint("textbook:OutdatedGrid", max_steps=100, kwargs={"stated": {}, "actual": {"living": 0.1}})
    assert result.model.origin != "table"
    assert errors(result)


@pytest.mark.parametrize("target", ["CartPole-v1", "Pendulum-v1", "FrozenLake-v1"])
def test_a_sound_classic_passes(lint, alarms, target):
    result = lint(target)
    assert alarms(result) == []
    assert result.rules["missing-truncation"] == "passed"


def test_a_rule_that_raises_is_no_pass(folder, monkeypatch):
    registered = REGISTERED[dead_term.__name__]
    monkeypatch.setitem(registered, "dead-term", replace(registered["dead-term"], check=lambda case: 1 / 0))
    report = rewardlint.lint("lane:Lane", effort="quick", jobs=1)
    (result,) = report.results
    assert report.exit_status == 2
    assert (result.rules["dead-term"], result.rules["goal-mismatch"]) == ("inconclusive", "passed")
    assert "ZeroDivisionError" in result.problems[0]
