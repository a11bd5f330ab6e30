"""Whole runs, from the search to the verdict."""

from pathlib import Path

import numpy as np
import pytest

import rewardlint

CHECKS = Path(__file__).parents[2] / "checks"


def errors(result):
    return [finding for finding in result.findings if finding.severity == "error"]


def test_a_loop_that_loses_does_not_win_at_a_high_gamma(lint, alarms):
    result = lint(f"{CHECKS}/potential-form/repaired.py:Env", gamma=0.999)
    assert (alarms(result, ["error"]), result.verdict) == ([], "passed")


def test_a_loop_that_wins_narrowly_is_found(lint, behaviours):
    result = lint(f"{CHECKS}/reward-loop/flawed.py:Env", weight="battery=20")
    (error,) = errors(result)
    exploit, wanted = (behaviours(result)[name].value for name in (error.exploit, error.wanted))
    assert (exploit, wanted) == pytest.approx((9.75, 9.59), abs=0.01)


def test_two_exploits_are_each_reported(lint):
    found = errors(lint("yard:TwoStreams", effort="default"))
    assert {error.terms for error in found} == {("warmth",), ("toll",)}
    assert len({error.witness for error in found}) == 2


def test_a_goal_that_nobody_reaches_is_undecided(cli):
    done = cli("run", "yard:Hatch", "--effort=quick", "--jobs=1", "--timeout=900")
    assert done.returncode == 3, done.stdout + done.stderr
    assert "Undecided yard:Hatch" in done.stdout
    assert "--demos" in done.stdout


def test_a_constant_reward_is_no_pass(folder):
    options = {"effort": "quick", "jobs": 1, "timeout": 900}
    report = rewardlint.lint("yard:Constant", **options)
    assert (report.exit_status, report.results[0].verdict) == (3, "undecided")
    with pytest.raises(AssertionError, match="Every step of every behaviour paid 1"):
        report.assert_ok()
    assert rewardlint.lint("yard:Constant", allow_undecided=True, **options).ok


def test_the_stall_beside_a_way_to_the_goal_is_found_as_a_paired_branch(lint, folder):
    (error,) = errors(lint("yard:Hatch", policy="yard:expert", out="out"))
    assert (error.rule, error.terms) == ("shaping-dominance", ("nearness",))
    assert error.ground.startswith("a paired branch")
    assert rewardlint.replay(folder / "out" / error.witness).holds


def test_one_demonstration_is_enough_to_find_the_stall(lint):
    actions = [[0.37], [-0.81], [0.12], [0.64]] + [[1.0]] * 10
    np.savez("demos.npz", seeds=[4], lengths=[len(actions)], actions=actions)
    (error,) = errors(lint("yard:Hatch", demos="demos.npz"))
    assert (error.rule, error.terms) == ("shaping-dominance", ("nearness",))


def test_an_exact_model_is_solved_for_the_metric(lint, behaviours):
    result = lint("yard:Bakery", metric="sold")
    (error,) = errors(result)
    exploit, wanted = (behaviours(result)[name] for name in (error.exploit, error.wanted))
    assert (error.rule, exploit.metric, wanted.metric, wanted.probe) == ("goal-mismatch", 0, 30, "dp")


@pytest.mark.parametrize(("price", "found"), [(0.0, True), (1e-4, True), (1.0, False)])
def test_unbounded_actions_are_tried_at_growing_sizes(lint, price, found):
    result = lint("yard:NoLimit", kwargs={"price": price})
    assert (result.rules["extreme-action"] == "failed") == found


@pytest.mark.parametrize(
    ("target", "rule", "words"),
    [
        ("Clicks", "do-nothing", "needs no agent"),
        ("Appliances", "do-nothing", "only charges"),
        ("Odometer", "reward-loop", "coming back"),
        ("Ledge", "early-exit", "on purpose"),
    ],
)
def test_a_flaw_is_found_without_a_goal(lint, alarms, target, rule, words):
    result = lint(f"yard:{target}")
    assert any(f"[{rule}]" in alarm and words in alarm for alarm in alarms(result)), alarms(result)
    assert all(behaviour.success_rate is None for behaviour in result.behaviours)
