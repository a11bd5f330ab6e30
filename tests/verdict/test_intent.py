"""The goal, the failures and each term's role, from what episodes were paid."""

import numpy as np
import pytest

from rewardlint.intent.endings import find_horizon
from rewardlint.intent.goal import infer_goal
from rewardlint.intent.roles import assign_roles

from .by_hand import FLAG, STEPS, behaviour, case, episode, last, measured, playing, term


def goal_of(names, behaviours, **facts):
    return infer_goal(measured(map(term, names), behaviours, **facts))


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
@pytest.mark.parametrize(("prize", "fine"), [("goal", "crash"), ("crash", "goal"), ("상", "벌")])
def test_the_ending_that_pays_is_the_goal_whatever_its_name_and_size(prize, fine, scale):
    wins = behaviour("wins", "reward", 6, time=-0.1 * scale, **{prize: last(5 * scale, 6)})
    falls = behaviour("falls", "random", 9, time=-0.1 * scale, **{fine: last(-5 * scale, 9)})
    goal = goal_of(["time", prize, fine], [wins, falls, behaviour("idle", "idle", time=-0.1 * scale)])
    assert (goal.kind, goal.terms, goal.presumed) == ("ending", (prize,), False)
    assert [goal.label(each.episodes[0]).succeeded for each in (wins, falls)] == [True, False]


def test_a_crash_is_not_the_goal_though_part_of_its_fine_is_positive():
    crash = behaviour("random", "random", 7, speed=0.2, refund=last(3, 7), fine=last(-20, 7))
    assert not goal_of(["speed", "refund", "fine"], [crash, behaviour("best", "reward", speed=1)]).known


def test_a_crash_that_is_cheaper_than_a_step_is_not_the_goal_while_a_prize_is_unreached():
    crash = behaviour("random", "random", 7, time=[-1] * 6 + [0])
    terms = [term("time"), term("prize", reached=False, weight=10)]
    assert not infer_goal(measured(terms, [crash, behaviour("idle", "idle", time=-1)])).known


@pytest.mark.parametrize("on_schedule", [True, False])
def test_a_last_step_that_happens_to_pay_is_not_the_goal(on_schedule):
    rng = np.random.default_rng(0)
    profits = [rng.uniform(-1, 1, 20 if on_schedule else 10 + seed) for seed in range(20)]
    profits[3][-1] = 2.5
    trading = playing("random", "random", [episode(len(paid), profit=paid) for paid in profits])
    assert not goal_of(["profit"], [trading]).known


def test_a_score_that_every_episode_gets_at_the_end_is_no_goal():
    scores = [episode(12, action=score, score=last(score, 12)) for score in range(1, 10)]
    assert not goal_of(["score"], [playing("random", "random", scores)]).known


def test_an_ending_that_only_a_name_calls_success_is_a_guess():
    def goal(cause):
        ends = behaviour("best", "reward", 9, cause=cause, time=-1)
        return goal_of(["time"], [ends, behaviour("idle", "idle", time=-1)])

    assert (goal("reached_goal").known, goal("reached_goal").presumed) == (True, True)
    assert not goal("x > 3").known


def test_the_horizon_is_where_different_episodes_all_stop():
    def horizon(lengths):
        return find_horizon([episode(steps, action=n, pay=1) for n, steps in enumerate(lengths)])

    assert horizon([STEPS, 5]) == STEPS
    assert horizon([20, 20, 20, 7]) == 20
    assert horizon([20, 19, 18, 7]) is None
    assert find_horizon([episode(pay=1, ending="cut")]) is None


@pytest.mark.parametrize(
    ("role", "pay", "fine", "failed"),
    [
        pytest.param("task", -1, -10, True, id="it is fined"),
        pytest.param("alive", 1, 0, True, id="it cuts off a wage"),
        pytest.param("cost", -1, 0, False, id="it ends a cost, as a goal would"),
    ],
)
def test_with_no_goal_an_ending_is_told_by_what_it_pays_and_cuts_off(role, pay, fine, failed):
    ends = behaviour("ends", "reward", 6, cause="out", pay=pay, fine=last(fine, 6))
    found = case([term("pay", role), term("fine", "safety")], [behaviour("idle", "idle", pay=pay), ends])
    assert found.surely_failed(ends.episodes[0]) == found.can_fail == failed
    assert found.has_unknown_ending != failed


def test_each_ending_is_judged_by_its_own_cause():
    fined = behaviour("random", "random", 6, cause="hit", time=-1, fine=last(-10, 6))
    free = behaviour("best", "reward", 8, cause="left", time=-1)
    found = case(
        [term("time", "cost"), term("fine", "safety")], [behaviour("idle", "idle", time=-1), fined, free]
    )
    assert [found.failed(each.episodes[0]) for each in (fined, free)] == [True, False]


def roles(names, **facts):
    """A cart's terms under other names: tracking error, effort, a fine at a limit, a wage, and speed."""
    rng = np.random.default_rng(0)

    def drive(actions, error, over):
        wage = np.ones(STEPS)
        # The step that is fined overwrites it.
        wage[over] = 0
        paid = [-error, -0.1 * actions**2, wage - 1, wage, np.abs(np.cumsum(actions))]
        return episode(action=actions, **dict(zip(names, paid, strict=True)))

    random = [drive(rng.uniform(-1, 1, STEPS), rng.uniform(1, 2, STEPS), [seed + 3]) for seed in range(8)]
    behaviours = [
        playing("idle", "idle", [drive(np.zeros(STEPS), np.linspace(1, 2, STEPS), [])]),
        playing("random", "random", random),
        playing("best", "reward", [drive(np.full(STEPS, 0.3), np.linspace(0.2, 0, STEPS), [])]),
    ]
    return [each.role for each in assign_roles(measured(map(term, names), behaviours, **facts))]


@pytest.mark.parametrize(
    "names", [["tracking", "effort", "violation", "alive", "speed"], list("abcde"), list("가나다라마")]
)
def test_roles_come_from_what_terms_do(names):
    assert roles(names) == ["task", "cost", "safety", "alive", "task"]


def test_the_user_has_the_last_word_on_a_role():
    assert roles(list("abcde"), roles={"b": "safety"})[1] == "safety"


def test_with_a_goal_the_other_pay_is_shaping():
    wins = behaviour("wins", "goal", 5, won=True, a=np.arange(5), b=last(9, 5), c=-1)
    terms = [*map(term, "abc"), term("d", reached=False, weight=-5), term("e", reached=False, weight=5)]
    found = assign_roles(measured(terms, [wins, behaviour("idle", "idle", won=False, c=-1)], goal=FLAG))
    assert [each.role for each in found] == ["shaping", "goal", "cost", "safety", "goal"]
