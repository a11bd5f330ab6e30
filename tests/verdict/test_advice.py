"""Advice and cures name only what can help."""

import numpy as np
import pytest

from rewardlint.evidence.terms import UNEXPLAINED

from .by_hand import FLAG, STEPS, behaviour, episode, last, outcomes, playing, term


def advice(judged):
    return " ".join(finding.advice for outcome in judged.values() for finding in outcome.findings)


@pytest.mark.parametrize(
    ("price", "wanted", "unwanted"), [(0.01, "`motor`", "Charge"), (0, "Charge", "motor")]
)
def test_an_effort_cost_that_is_there_is_raised_and_not_added(price, wanted, unwanted):
    def driving(name, aim, actions):
        return playing(name, aim, [episode(action=a, speed=a, motor=-price * np.square(a)) for a in actions])

    behaviours = [
        driving("idle", "idle", [0.0] * 4),
        driving("random", "random", np.random.default_rng(0).uniform(-1, 1, (4, STEPS))),
        driving("half", "constant", [0.5] * 4),
        driving("flat out", "saturated", [1.0] * 4),
    ]
    (finding,) = outcomes([term("speed", "task"), term("motor", "cost")], behaviours)[
        "extreme-action"
    ].findings
    assert wanted in finding.advice
    assert unwanted not in finding.advice


@pytest.mark.parametrize("name", [UNEXPLAINED, "reward"])
def test_neither_the_whole_reward_nor_the_unexplained_is_to_be_scaled(name):
    terms = [term("reward", "task")]
    behaviours = [
        behaviour("idle", "idle", won=False, **{name: 0}),
        behaviour("random", "random", won=False, **{name: -0.5}),
        behaviour("drive", "goal", 5, won=True, **{name: [-1, -1, -1, -1, 2]}),
    ]
    judged = outcomes(terms, behaviours, goal=FLAG)
    assert judged["do-nothing"].verdict == "failed"
    assert "Lower" not in advice(judged)
    assert f"`{UNEXPLAINED}`" not in advice(judged)
    assert not any(finding.cure for outcome in judged.values() for finding in outcome.findings)


def test_a_wage_that_is_there_is_raised_and_not_added():
    terms = [term("error", "task"), term("crash", "safety"), term("wage", "alive")]
    behaviours = [
        behaviour("random", "random", 9, cause="fell", error=-1.5, wage=0.1, crash=last(-2, 9)),
        behaviour("dive", "fail", 3, cause="fell", error=-1.5, wage=0.1, crash=last(-2, 3)),
        behaviour("hold", "survive", error=-0.5, wage=0.1),
    ]
    assert "raise `wage`" in outcomes(terms, behaviours)["early-exit"].findings[0].advice


def test_a_cure_also_beats_hovering_higher_than_the_search_did():
    def judged(factor, height):
        heights = np.linspace(0, 1, 6)
        behaviours = [
            behaviour("random", "random", won=False, lift=0),
            behaviour("finish", "goal", 6, won=True, lift=factor * heights, prize=last(10, 6)),
            behaviour("hold", "reward", won=False, lift=factor * np.minimum(np.arange(STEPS) / 5, height)),
        ]
        return outcomes([term("lift", "shaping"), term("prize", "goal")], behaviours, goal=FLAG)

    (finding,) = judged(1, height=0.4)["shaping-dominance"].findings
    assert finding.cure.term == "lift"
    assert judged(finding.cure.factor, height=0.999)["shaping-dominance"].verdict == "passed"
    assert judged(1.1 * finding.cure.factor, height=0.999)["shaping-dominance"].verdict == "failed"
