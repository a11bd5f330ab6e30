"""Rules on evidence written by hand."""

from dataclasses import replace

import pytest

from rewardlint.evidence.episodes import Fault
from rewardlint.evidence.findings import Finding
from rewardlint.verdict.judge import by_cause

from .by_hand import FLAG, behaviour, outcomes, term


@pytest.mark.parametrize(
    ("price", "offset", "verdict"), [(1000, 0, "failed"), (0.01, 0, "passed"), (0.01, -1000, "passed")]
)
def test_scale_mismatch_looks_at_what_the_agent_can_change(price, offset, verdict):
    behaviours = [
        behaviour("idle", "idle", speed=0.0, torque=offset),
        behaviour("random", "random", speed=0.02, torque=offset - price / 2),
        behaviour("fast", "task", speed=0.1, torque=offset - price),
    ]
    outcome = outcomes([term("speed", "task"), term("torque", "cost")], behaviours)["scale-mismatch"]
    assert outcome.verdict == verdict
    assert [(f.severity, f.terms) for f in outcome.findings] == [("warning", ("torque",))] * (
        verdict == "failed"
    )


@pytest.mark.parametrize(
    ("facts", "verdict"),
    [
        ({"written_to_vary": True}, "failed"),
        ({"written_to_vary": False}, "passed"),
        ({"written_to_vary": True, "weight": 0}, "passed"),
        ({"written_to_vary": True, "reached": False}, "passed"),
    ],
)
def test_a_term_is_dead_only_if_it_was_meant_to_vary_and_had_the_chance(facts, verdict):
    behaviours = [behaviour("idle", "idle", speed=0, jerk=0), behaviour("fast", "reward", speed=1, jerk=0)]
    assert (
        outcomes([term("speed", "task"), term("jerk", "cost", **facts)], behaviours)["dead-term"].verdict
        == verdict
    )


def hovering(potential):
    terms = [term("near", "shaping", potential=potential), term("prize", "goal")]
    behaviours = [
        behaviour("random", "random", won=False, near=0.1, prize=0),
        behaviour("hover", "reward", won=False, near=1, prize=0),
        behaviour("land", "goal", steps=3, won=True, near=1, prize=[0, 0, 5]),
    ]
    return outcomes(terms, behaviours, goal=FLAG)["shaping-dominance"]


def test_shaping_that_outpays_the_goal_is_named_with_the_weight_that_cures_it():
    (finding,) = hovering("none").findings
    assert (finding.terms, finding.exploit, finding.wanted) == (("near",), "hover", "land")
    assert 0.995 < finding.cure.factor / (5 * 0.99**2 / (100 - 1 - 0.99 - 0.99**2)) <= 1


def test_exact_shaping_is_left_out_however_large():
    assert hovering("exact").findings == ()


def test_not_finding_the_goal_is_no_pass():
    behaviours = [
        behaviour("idle", "idle", won=False, fuel=0, prize=0),
        behaviour("random", "random", won=False, fuel=-1, prize=0),
    ]
    judged = outcomes([term("fuel", "cost"), term("prize", "goal", reached=False)], behaviours, goal=FLAG)
    assert judged["goal-mismatch"].verdict == "inconclusive"
    assert "--policy" in judged["goal-mismatch"].reason
    assert judged["do-nothing"].verdict != "passed"
    assert all(finding.severity != "error" for outcome in judged.values() for finding in outcome.findings)


def test_a_fault_is_an_error_and_leaves_the_rest_undecided():
    played = behaviour("idle", "idle", steps=2, gain=0).episodes[0]
    fault = replace(played, ending="fault", fault=Fault("not-finite", "the reward is nan", terms=("gain",)))
    judged = outcomes([term("gain", "task")], [], faults=(fault,))
    (finding,) = judged.pop("invalid-reward").findings
    assert (finding.severity, finding.terms) == ("error", ("gain",))
    assert "On step 3" in finding.message
    assert {outcome.verdict for outcome in judged.values()} == {"inconclusive"}


def test_one_cause_is_one_finding_with_the_highest_severity():
    pair = {"exploit": "idle", "wanted": "drive", "message": "It pays."}
    findings = [
        Finding(rule="do-nothing", severity="error", **pair),
        Finding(rule="hidden-state", severity="warning", **pair),
        Finding(rule="scale-mismatch", severity="warning", **pair),
    ]
    assert [(f.rule, f.severity, f.symptoms) for f in by_cause(findings)] == [
        ("scale-mismatch", "error", ("do-nothing",)),
        ("hidden-state", "warning", ()),
    ]
