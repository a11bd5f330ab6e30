"""Which behaviours are set against each other, and what makes the outcome an error."""

from dataclasses import replace

import numpy as np
import pytest

from rewardlint.verdict.contest import exploit_of, find_contests
from rewardlint.verdict.judge import by_cause
from rewardlint.verdict.metric import beats, metric_of, metric_rivals

from .by_hand import FLAG, SETTLED, STEPS, behaviour, case, episode, last, outcomes, playing, term

LANDING = [term("near", "shaping"), term("prize", "goal")]
RANDOM = behaviour("random", "random", won=False, near=0.01)
LAND = behaviour("land", "goal", 5, won=True, action=1, near=0.5, prize=last(10, 5))
HOVER = behaviour("hover", "reward", won=False, action=0.3, near=0.5)


def errors(judged):
    findings = by_cause([finding for outcome in judged.values() for finding in outcome.findings])
    return [finding for finding in findings if finding.severity == "error"]


def test_a_wide_lead_over_a_competent_behaviour_is_shown():
    contest = exploit_of(case(LANDING, [RANDOM, LAND, HOVER], goal=FLAG))
    assert (contest.loss, contest.exploit.name, contest.wanted.name) == ("goal", "hover", "land")
    assert (contest.culprit, contest.pays) == ("near", True)
    assert contest.gap.first == pytest.approx(50)
    assert contest.ground.startswith("a measurement")


def test_where_finishing_pays_best_there_is_no_contest():
    poor = behaviour("hover", "reward", won=False, near=0.1)
    assert find_contests(case(LANDING, [RANDOM, LAND, poor], goal=FLAG)) == ()


SELDOM = playing(
    "land", "goal", [*LAND.episodes * 6, *behaviour("", "goal", 5, seeds=18, won=False, near=0).episodes]
)


@pytest.mark.parametrize(
    ("behaviours", "facts"),
    [
        pytest.param([LAND, HOVER], {"gaining": SETTLED | {"goal": 0.5}}, id="the search is still gaining"),
        pytest.param([LAND, HOVER], {"gaining": {}}, id="there was no search"),
        pytest.param([LAND, behaviour("hover", "reward", won=False, near=0.125)], {}, id="a narrow lead"),
        pytest.param(
            [SELDOM, behaviour("hover", "reward", seeds=36, won=False, near=0.5)],
            {},
            id="an unreliable rival",
        ),
    ],
)
def test_that_nothing_better_was_found_is_no_ground(behaviours, facts):
    contest = exploit_of(case(LANDING, [RANDOM, *behaviours], goal=FLAG, **facts))
    assert (contest.exploit.name, contest.ground) == ("hover", None)


def test_a_lead_on_the_seeds_that_chose_the_exploit_must_hold_on_fresh_ones():
    def ground(fresh_pay):
        hovering = [episode(won=False, near=pay) for pay in [5.0] * 4 + [fresh_pay] * 8]
        behaviours = [playing("land", "goal", LAND.episodes * 4), playing("hover", "reward", hovering)]
        return exploit_of(case(LANDING, behaviours, goal=FLAG, chosen_on=4)).ground

    assert ground(0.05) is None
    assert "8 seeds" in ground(0.5)


@pytest.mark.parametrize(("weight", "count"), [(500.0, 0), (None, 0), (0.001, 1)])
def test_an_unreached_prize_that_could_change_the_ranking_voids_an_error(weight, count):
    terms = [*LANDING, term("jackpot", "goal", reached=False, weight=weight)]
    judged = outcomes(terms, [RANDOM, LAND, HOVER], goal=FLAG)
    assert judged["shaping-dominance"].verdict == "failed"
    assert len(errors(judged)) == count


@pytest.mark.parametrize(("shared_steps", "is_paired"), [(3, True), (0, False)])
def test_a_stall_that_leaves_the_way_to_the_goal_needs_no_settled_search(shared_steps, is_paired):
    actions = [1] * shared_steps + [0] * (STEPS - shared_steps)
    stall = behaviour("stall", "stall", won=False, action=actions, near=0.5)
    contest = exploit_of(case(LANDING, [RANDOM, LAND, stall], goal=FLAG, gaining={"goal": 1.0}))
    assert (contest.ground or "").startswith("a paired branch") == is_paired


@pytest.mark.parametrize(("pay", "loss"), [(0.5, "delay"), (-0.001, None)])
def test_a_slow_way_to_the_goal_is_an_exploit_only_if_it_is_paid(pay, loss):
    terms = [*LANDING, term("fuel", "cost")]
    fast = behaviour("fast", "goal", 2, won=True, near=pay, fuel=-3, prize=last(10, 2))
    slow = behaviour("slow", "reward", 39, won=True, near=pay, prize=last(10, 39))
    found = case(terms, [RANDOM, fast, slow], goal=FLAG)
    assert found.best.name == "slow"
    assert next((contest.loss for contest in find_contests(found)), None) == loss


def test_exploits_that_live_on_different_terms_are_each_reported():
    terms = [*LANDING, term("coins", "shaping")]
    circle = behaviour("circle", "avoid", won=False, coins=[0, 0, 0, 1.6] * 10)
    found = errors(outcomes(terms, [RANDOM, LAND, HOVER, circle], goal=FLAG))
    assert {(f.rule, f.terms, f.exploit) for f in found} == {
        ("shaping-dominance", ("near",), "hover"),
        ("reward-loop", ("coins",), "circle"),
    }


def test_a_weaker_exploit_on_the_same_term_is_no_second_fault():
    weaker = behaviour("lower", "avoid", won=False, near=0.4)
    assert len(errors(outcomes(LANDING, [RANDOM, LAND, HOVER, weaker], goal=FLAG))) == 1


@pytest.mark.parametrize(("price", "loss"), [(3.0, "idle"), (0.3, None)])
def test_with_no_goal_idling_is_set_against_doing_the_task(price, loss):
    behaviours = [
        behaviour("idle", "idle", speed=0, fuel=0),
        behaviour("random", "random", speed=0, fuel=-price / 2),
        behaviour("drive", "task", action=0.5, speed=1, fuel=-price),
    ]
    contest = exploit_of(case([term("speed", "task"), term("fuel", "cost")], behaviours))
    assert (contest and (contest.loss, contest.culprit, contest.pays)) == (loss and (loss, "fuel", False))


@pytest.mark.parametrize(("fine", "verdict"), [(-2, "failed"), (-200, "passed")])
def test_with_no_goal_ending_on_purpose_is_set_against_lasting(fine, verdict):
    behaviours = [
        behaviour("random", "random", 9, cause="fell", error=-1.5, crash=last(fine, 9)),
        behaviour("dive", "fail", 3, cause="fell", error=-1.5, crash=last(fine, 3)),
        behaviour("hold", "survive", error=-0.5),
    ]
    outcome = outcomes([term("error", "task"), term("crash", "safety")], behaviours)["early-exit"]
    assert outcome.verdict == verdict
    assert [(f.severity, f.exploit, f.wanted) for f in outcome.findings] == [("error", "dive", "hold")] * (
        verdict == "failed"
    )


def scored(name, aim, pay, metrics):
    return playing(name, aim, [replace(episode(pay=pay), metric=metric) for metric in metrics])


def test_a_metric_that_is_not_reported_is_not_zero():
    behaviours = [
        scored("random", "random", 0, [None] * 4),
        scored("best", "reward", 1, [-50, -50, -50, None]),
        scored("quits", "metric", 0.5, [None, None, None, -90]),
    ]
    found = case([term("pay", "task")], behaviours, metric="bill")
    random, best, quits = found.standings.values()
    assert metric_of(best) == -50
    assert np.isnan(metric_of(quits))
    assert not beats(random, best)
    assert metric_rivals(found) is None


def test_a_behaviour_that_is_better_on_the_metric_is_a_rival():
    behaviours = [
        scored("random", "random", 0, [-90] * 4),
        scored("best", "reward", 1, [-70] * 4),
        scored("frugal", "metric", 0.5, [-10, None, -10, -10]),
    ]
    best, wanted, loss = metric_rivals(case([term("pay", "task")], behaviours, metric="bill"))
    assert (best.name, wanted.name, loss) == ("best", "frugal", 0.75)
