"""When finding no exploit shows something."""

import pytest

from rewardlint.verdict.competence import shortfall

from .by_hand import FLAG, behaviour, case, episode, last, outcomes, playing, term

DRIVING = [term("speed", "task"), term("fuel", "cost")]
BASELINES = [behaviour("idle", "idle", speed=0.5, fuel=0), behaviour("random", "random", speed=0.3, fuel=-1)]


def reaching(name, aim, wins, seeds):
    won, lost = episode(5, won=True, prize=last(1, 5)), episode(won=False, prize=0)
    return playing(name, aim, [won] * wins + [lost] * (seeds - wins))


@pytest.mark.parametrize(
    ("wins", "lucky", "seeds", "gaining", "reason"),
    [
        (9, 0, 10, 1.0, None),
        (0, 0, 10, 0.0, "No behaviour reached the goal."),
        (4, 0, 10, 0.0, "more than 40% of its episodes"),
        # Chance holds every policy down.
        (16, 2, 40, 0.0, None),
        (16, 2, 40, 1.0, "more than 40% of its episodes"),
        (16, 14, 40, 0.0, "more than 40% of its episodes"),
    ],
)
def test_with_a_goal_some_behaviour_must_reach_it_reliably(wins, lucky, seeds, gaining, reason):
    behaviours = [reaching("random", "random", lucky, seeds), reaching("best", "goal", wins, seeds)]
    terms = [term("prize", "goal")]
    behaviours.append(behaviour("idle", "idle", seeds=seeds, won=False, prize=-0.1))
    missing = shortfall(case(terms, behaviours, goal=FLAG, gaining={"goal": gaining}))
    assert missing is None if reason is None else reason in missing.reason


@pytest.mark.parametrize(
    ("speed", "facts", "reason", "advice"),
    [
        (2.0, {}, None, None),
        (0.52, {}, "clearly better than 'idle'", "--demos"),
        (2.0, {"gaining": {"reward": 0.6}}, "had not levelled off", "--effort thorough"),
        (2.0, {"gaining": {"reward": 0.6}, "out_of_time": True}, "had not levelled off", "--timeout"),
        (2.0, {"gaining": {}}, "no time to search", "--timeout"),
    ],
)
def test_with_no_goal_some_behaviour_must_clearly_beat_idling_and_have_settled(speed, facts, reason, advice):
    behaviours = [*BASELINES, behaviour("best", "reward", speed=speed, fuel=-0.01)]
    missing = shortfall(case(DRIVING, behaviours, **facts))
    assert missing is None if reason is None else (reason in missing.reason and advice in missing.advice)


def test_no_rule_about_behaviour_passes_without_a_competent_one():
    judged = outcomes(DRIVING, [*BASELINES, behaviour("best", "reward", speed=0.52, fuel=-0.01)])
    assert {judged[rule].verdict for rule in ("wrong-sign", "extreme-action", "action-chatter")} == {
        "inconclusive"
    }
    assert judged["do-nothing"].verdict != "passed"


def test_a_prize_that_nobody_earned_leaves_the_task_undone():
    terms = [*DRIVING, term("docked", "goal", reached=False, weight=100)]
    missing = shortfall(case(terms, [*BASELINES, behaviour("best", "reward", speed=2, fuel=-0.1)]))
    assert "`docked`" in missing.reason


def test_falling_a_little_later_is_not_doing_the_task():
    behaviours = [
        behaviour(aim, aim, steps, cause="fell", alive=1, speed=0.1)
        for aim, steps in (("idle", 8), ("random", 5), ("reward", 19))
    ]
    missing = shortfall(case([term("alive", "alive"), term("speed", "task")], behaviours))
    assert "Every behaviour fails" in missing.reason


@pytest.mark.parametrize("pay", [0, 1, -1])
def test_a_constant_reward_is_never_a_pass(pay):
    behaviours = [behaviour(aim, aim, pay=pay) for aim in ("idle", "random", "reward")]
    assert "Every step of every behaviour" in shortfall(case([term("pay", "alive")], behaviours)).reason
