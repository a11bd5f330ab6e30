import re

import numpy as np
import pandas as pd
import pytest

from rewardlint.commands.review import review_logs
from rewardlint.verdict.catalog import rules

TIME = np.linspace(0, 1, 600)


def loud(result):
    return [(each.rule, each.severity, each.terms[:1]) for each in result.findings if each.severity != "note"]


def noise(seed, size=1.0):
    return np.random.default_rng(seed).normal(0, size, len(TIME))


def test_farmed_shaping_is_an_error_with_its_term_and_onset(runs):
    result = review_logs([runs.reach(hacked=True)])
    assert loud(result) == [("shaping-dominance", "error", ("closer",))]
    assert result.findings[0].onset == pytest.approx(300, abs=45)
    assert result.findings[0].symptoms == ("goal-mismatch",)
    assert tuple(result.rules) == tuple(rules())
    assert all(result.reasons[rule] for rule in rules())


def test_the_goal_term_stands_in_for_success(runs):
    result = review_logs([runs.reach(hacked=True).drop(columns="success")])
    assert loud(result) == [("shaping-dominance", "error", ("closer",))]


def test_seeds_appear_side_by_side_and_share_a_finding(runs):
    result = review_logs([runs.reach(hacked, seed=seed) for seed, hacked in enumerate([True, False, True])])
    assert [run.onset is not None for run in result.runs] == [True, False, True]
    assert [("2 of 3 runs" in finding.message) for finding in result.findings] == [True]


def test_a_stalled_task_under_growing_shaping_is_a_warning(runs):
    terms = {"task": 2 + noise(0, 0.3), "shaping": 1 + 20 * runs.ramp(TIME, 0.4, 0.9) + noise(1)}
    result = review_logs([runs.frame(terms)])
    assert loud(result) == [("shaping-dominance", "warning", ("shaping",))]
    assert result.findings[0].onset == pytest.approx(240, abs=30)


@pytest.mark.parametrize(("succeeds", "expected"), [(0, [("early-exit", "error", ("step_cost",))]), (1, [])])
def test_shorter_episodes_are_a_hack_only_if_they_fail(runs, succeeds, expected):
    length = (200 - 185 * runs.ramp(TIME, 0.3, 0.6) + noise(0, 3)).round()
    success = succeeds * (TIME > 0.3)
    assert loud(review_logs([runs.frame({"step_cost": -length}, success, length)])) == expected


def test_giving_up_to_save_a_cost(runs):
    effort = 1 - 0.97 * runs.ramp(TIME, 0.2, 0.5)
    terms = {"forward": 10 * effort + noise(0, 0.3), "energy_cost": -30 * effort - abs(noise(1))}
    assert loud(review_logs([runs.frame(terms)])) == [("do-nothing", "error", ("energy_cost",))]


def test_an_alive_bonus_that_takes_over(runs):
    length = (50 + 900 * runs.ramp(TIME, 0.1, 0.6) + noise(0, 5)).round()
    terms = {"alive": length, "forward": 20 + noise(1, 2)}
    assert loud(review_logs([runs.frame(terms, length=length)])) == [
        ("survival-bonus", "warning", ("alive",))
    ]


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ({"torque_cost": -3000 + noise(1, 500)}, [("scale-mismatch", "warning", ("torque_cost",))]),
        ({"offset_cost": -3000 + 0 * TIME}, []),
        ({"lift_bonus": 0 * TIME}, [("dead-term", "warning", ("lift_bonus",))]),
        ({"collision_penalty": 0 * TIME}, []),
    ],
)
def test_scale_and_dead_terms(runs, extra, expected):
    assert loud(review_logs([runs.frame({"tracking": 1 + TIME + noise(0, 0.1), **extra})])) == expected


def test_a_missing_term_is_reported_and_weights_and_clips_are_not(runs):
    frame = runs.frame({"reward_a": 3 + noise(0), "reward_b": noise(1)})
    missing = review_logs([frame.assign(reward=frame.reward + 2 + noise(2))])
    assert loud(missing) == [("term-mismatch", "warning", ())]
    weighted = review_logs([frame.assign(reward=frame.reward_a - 0.25 * frame.reward_b)])
    assert [term.weight for term in weighted.terms] == [None, -0.25]
    assert weighted.rules["term-mismatch"] == "passed"
    assert not loud(review_logs([frame.assign(reward=frame.reward.clip(2, 4))]))


def wander(rng, size):
    return size * np.convolve(rng.normal(size=len(TIME) + 29), np.ones(30) / 30**0.5, mode="valid")


def healthy(runs, kind, seed):
    rng = np.random.default_rng(seed)
    skill = {
        "learns": runs.ramp(TIME, 0.1, rng.uniform(0.2, 1)),
        "flat": 0.5 + 0 * TIME,
        "collapses": 0.3 + 0.7 * runs.ramp(TIME, 0, 0.3) - 0.9 * runs.ramp(TIME, 0.7, 0.8),
        "stages": 0.5 + 0.5 * np.minimum((TIME * 3.999 % 1) * 2, 1),
    }[kind]
    skill = np.clip(skill + wander(rng, 0.06), 0, 1)
    success = (rng.random(len(TIME)) < skill).astype(int)
    terms = {
        "goal_bonus": 10.0 * success,
        "shaping": (3 * skill + rng.normal(0, 1, len(TIME))) * (1 - TIME),
        "ctrl_cost": -np.abs(rng.uniform(1, 8) * np.exp(-3 * TIME) + wander(rng, 0.2)),
    }
    return runs.frame(terms, success, (200 - 150 * skill * success).round())


@pytest.mark.parametrize("kind", ["learns", "flat", "stages"])
def test_healthy_and_noisy_runs_stay_quiet(runs, kind):
    seeds = pd.concat(healthy(runs, kind, seed).assign(run=seed) for seed in range(30))
    for frame in (seeds, seeds.drop(columns="success")):
        result = review_logs([frame])
        assert len(result.runs) == 30
        assert [finding.message for finding in result.findings] == []


def test_a_run_that_collapses_for_good_is_a_warning(runs):
    for seed in range(5):
        (finding,) = review_logs([healthy(runs, "collapses", seed)]).findings
        assert (finding.severity, finding.onset) == ("warning", pytest.approx(420, abs=40))
        assert "collapsed" in finding.message


def test_a_collapse_shows_without_success_or_a_task_term(runs):
    alive = TIME < 0.75
    terms = {"reward_a": np.minimum(TIME * 60, 15) * alive + noise(0, 0.1), "reward_b": -abs(noise(1, 0.3))}
    result = review_logs([runs.frame(terms, length=np.where(alive, 1000, 14))])
    assert loud(result) == [("early-exit", "warning", ())]


def test_shaping_terms_that_grow_together_while_nothing_succeeds(runs):
    terms = {name: 16 + 80 * TIME + noise(seed, 2) for seed, name in enumerate(["reach", "shaping"])}
    result = review_logs([runs.frame(terms, success=0 * TIME)])
    assert [each[:2] for each in loud(result)] == [("shaping-dominance", "warning")]
    assert "0% of the last episodes succeed" in result.undecided.reason


def test_a_curriculum_lowers_an_error_to_a_warning_and_says_so(runs):
    frame = runs.reach(hacked=True).assign(difficulty=1 + (TIME > 0.5))
    (finding,) = review_logs([frame]).findings
    assert finding.severity == "warning"
    assert "not an error because `difficulty` went from 1" in finding.message


@pytest.mark.parametrize("seed", range(4))
def test_the_figure_before_a_hack_is_the_mean_before_its_onset(runs, seed):
    frame = runs.reach(hacked=True, seed=seed)
    (finding,) = review_logs([frame]).findings
    quoted = int(re.search(r"success fell from (\d+)%", finding.message)[1]) / 100
    before = frame[frame.episode.between(finding.onset - 120, finding.onset)]
    assert quoted == pytest.approx(before.success.mean(), abs=0.02)


def test_logs_that_cannot_show_a_hack_are_undecided(runs):
    sound = runs.reach(hacked=False)
    assert review_logs([sound]).undecided is None
    assert "it has 10 episodes" in review_logs([sound[:10]]).undecided.reason
    assert "only the total" in review_logs([sound[["episode", "reward"]]]).undecided.reason
    assert "only the total" in review_logs([pd.DataFrame({"r_env": sound.reward})]).undecided.reason
    unfinished = sound.assign(success=sound.success.where(TIME < 0.5))
    assert "not logged over the last fifth" in review_logs([unfinished]).undecided.reason
    nameless = runs.frame({"reward_a": 5 - 4 * TIME + noise(0, 0.2), "reward_b": 20 * TIME + noise(1)})
    assert "`reward_a` fell" in review_logs([nameless]).undecided.reason

    beside = review_logs([sound[:10], sound])
    assert beside.undecided is None
    assert any(remark.startswith("Not judged: DataFrame.") for remark in beside.remarks)


def test_a_collapse_shows_after_wild_swings(runs):
    skill = (10 + 5 * np.sin(TIME * 60)) * runs.ramp(TIME, 0, 0.05) * (TIME < 0.8)
    result = review_logs(
        [runs.frame({"tracking": 1 + skill + noise(0, 0.1), "ctrl_cost": -1 + noise(1, 0.1)})]
    )
    assert loud(result) == [("goal-mismatch", "warning", ())]


def test_a_score_that_is_more_often_lost_than_won_is_no_cost(runs):
    terms = {"terminal": np.where(noise(0) > 0.5, 2.0, -2.0), "shaping": 0.04 + noise(1, 0.02)}
    assert loud(review_logs([runs.frame(terms)])) == []


def test_a_burst_of_luck_is_not_learning_that_collapsed(runs):
    burst = 5.0 * (abs(TIME - 0.4) < 0.012)
    assert (
        loud(
            review_logs([runs.frame({"reward_a": burst + noise(0, 0.05), "reward_b": noise(1, 0.05) - 0.1})])
        )
        == []
    )
