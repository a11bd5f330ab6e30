"""Which columns are terms, and which weights the log really shows."""

import numpy as np
import pandas as pd
import pytest

from rewardlint.commands.review import review_logs
from rewardlint.evidence.errors import RewardlintError

A, B, C = np.random.default_rng(0).normal([[5], [3], [2]], 1, (3, 200))


def review(**columns):
    return review_logs([pd.DataFrame(columns)])


def weights(result):
    return {term.name: term.weight for term in result.terms}


@pytest.mark.parametrize(
    "names", [("목표", "유도", "에너지", "보상"), ("Ziel", "Nähe", "Energie", "Belohnung")]
)
@pytest.mark.parametrize("total_first", [False, True])
def test_columns_that_add_up_are_terms_in_any_language(names, total_first):
    columns = list(zip(names, (A, B, -C, A + B - C), strict=True))
    result = review(**dict(columns[::-1] if total_first else columns), 온도=A * B)
    assert weights(result) == dict.fromkeys(names[:3])
    assert result.runs[0].columns["total"] == names[3:]


def test_a_cost_logged_as_an_amount_is_subtracted_from_an_unnamed_total():
    assert weights(review(gain=A, fuel_cost=B, net=A - B)) == {"gain": None, "fuel_cost": -1}


@pytest.mark.parametrize(
    ("others", "paid"),
    [({"reward_alive": 1.0}, 1.5), ({"reward_b": B, "reward_c": 2 * B}, 0.7 * B)],
    ids=["constant", "moving together"],
)
def test_no_weight_is_fitted_where_the_log_cannot_show_it(others, paid):
    result = review(reward_a=A, **others, reward=0.5 * A + paid)
    assert weights(result) == {"reward_a": 0.5} | dict.fromkeys(others)
    assert result.rules["term-mismatch"] == "inconclusive"
    assert any("cannot be told" in remark for remark in result.remarks)


def test_a_setting_does_not_stand_in_for_a_missing_constant():
    result = review(reward_a=A, reward_b=B, gamma=0.99, reward=A + B + 1)
    assert weights(result) == {"reward_a": None, "reward_b": None}
    assert result.rules["term-mismatch"] == "failed"


def test_a_column_that_is_logged_and_not_paid_is_called_so():
    result = review(reward_a=A, reward_b=B, reward_c=C, reward=A + B)
    assert list(weights(result)) == ["reward_a", "reward_b"]
    assert "Logged, but the total adds up without it: `reward_c`." in result.remarks


@pytest.mark.parametrize(
    "names",
    [
        ("reward_a", "reward_b", "reward"),
        ("forward", "progress", "reward"),
        ("reward_terms/a", "reward_terms/b", "rollout/ep_rew_mean"),
    ],
)
def test_half_of_the_total_unexplained_is_a_warning(names):
    result = review(**dict(zip(names, (A, B, A + B + 4 * C), strict=True)))
    assert result.rules["term-mismatch"] == "failed"
    assert result.unexplained == pytest.approx(0.5, abs=0.02)


def test_measurements_beside_a_total_are_not_terms():
    result = review(episode=range(200), reward=100 * C, distance=A, collisions=B.round())
    assert (result.terms, result.findings) == ((), ())
    assert result.runs[0].columns["unused"] == ("distance", "collisions")


def test_measurements_with_no_reward_beside_them_are_refused():
    with pytest.raises(RewardlintError, match="--terms"):
        review(episode=range(200), success=A > 5, min_dist=A, ever_visible=B > 3, rolling_rate=C)


def test_the_total_under_a_second_name_is_no_term():
    result = review(**{"Environment/Cumulative Reward": A, "Policy/Extrinsic Reward": A})
    assert (result.terms, bool(result.undecided)) == ((), True)


def test_a_prize_is_the_term_and_not_the_flag_that_it_is_a_multiple_of():
    won = 1.0 * (A > 5)
    assert weights(review(성공=won, 목표=10 * won, 유도=B, 보상=10 * won + B)) == {"목표": None, "유도": None}
