"""Rules on evidence written by hand."""

from dataclasses import replace

import numpy as np
import pytest

import rewardlint
from rewardlint.evidence.episodes import Behaviour, Episode, Fault
from rewardlint.evidence.findings import Finding
from rewardlint.evidence.goal import Goal
from rewardlint.evidence.measurements import ActionFacts, Measurements
from rewardlint.evidence.terms import Term
from rewardlint.rules import dead_term
from rewardlint.verdict.case import Case
from rewardlint.verdict.judge import by_cause, judge
from rewardlint.verdict.rule import REGISTERED

STEPS = 20
FLAG = Goal(kind="flag", flag="is_success")


def behaviour(name, aim, steps=STEPS, won=None, **paid):
    """Each term pays a number on every step, or a list."""
    terms = {term: np.zeros(steps) + amount for term, amount in paid.items()}
    episode = Episode(
        seed=0,
        actions=np.zeros((steps, 1)),
        rewards=sum(terms.values()),
        terms=terms,
        ending="truncated" if steps == STEPS else "terminated",
        observations=np.arange(steps + 1.0)[:, None],
        success=None if won is None else won & (np.arange(steps) == steps - 1),
    )
    probe = "baseline" if aim in ("idle", "random") else "search"
    return Behaviour(name, probe, aim, tuple(replace(episode, seed=seed) for seed in range(3)))


def term(name, role, **facts):
    return Term(name=name, source="code", role=role, **{"potential": "none"} | facts)


def outcomes(terms, behaviours, **facts):
    actions = ActionFacts(True, -np.ones(1), np.ones(1), idle=np.zeros(1))
    judgement = judge(Case(Measurements(0.99, actions, tuple(terms), tuple(behaviours), **facts)))
    assert judgement.problems == ()
    return judgement.outcomes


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
    assert finding.cure.factor == pytest.approx(5 * 0.99**2 / (100 - 1 - 0.99 - 0.99**2))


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


def test_a_rule_that_raises_is_no_pass(folder, monkeypatch):
    registered = REGISTERED[dead_term.__name__]
    monkeypatch.setitem(registered, "dead-term", replace(registered["dead-term"], check=lambda case: 1 / 0))
    report = rewardlint.lint("lane:Lane", effort="quick", jobs=1)
    (result,) = report.results
    assert report.exit_status == 2
    assert (result.rules["dead-term"], result.rules["goal-mismatch"]) == ("inconclusive", "passed")
    assert "ZeroDivisionError" in result.problems[0]
