"""The maths of comparing two behaviours, against hand calculation and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from rewardlint.evidence.comparison import compare, margin
from rewardlint.evidence.episodes import Episode


def episode(pay, ending="terminated", **others):
    terms = {name: np.array(paid, float) for name, paid in {"pay": pay, **others}.items()}
    return Episode(
        0, np.zeros((len(pay), 1)), sum(terms.values()), terms, ending, np.zeros((len(pay) + 1, 1))
    )


def gap(first, second, gamma):
    return compare(first, second, ["pay"], gamma)


@pytest.mark.parametrize("count", [2, 3, 4, 5, 8, 16, 30, 300])
def test_the_margin_is_students(count):
    samples = np.random.default_rng(count).normal(size=count)
    assert margin(samples) == pytest.approx(stats.t.ppf(0.975, count - 1) * stats.sem(samples), rel=0.025)


def test_returns_are_discounted_over_the_named_terms():
    found = gap([episode([2, 4], shaping=[100, 100])], [episode([1, 0, 4])], 0.5)
    assert (found.first, found.second, found.mean, found.worst, found.margin) == (4, 2, 2, 2, 0)


def test_seeds_are_paired():
    luck = np.random.default_rng(0).normal(0, 100, 12)
    edge = np.random.default_rng(1).normal(1, 0.1, 12)
    found = gap([episode([paid]) for paid in luck + edge], [episode([paid]) for paid in luck], 0.9)
    interval = stats.ttest_rel(luck + edge, luck).confidence_interval()
    assert (found.mean - found.margin, found.mean + found.margin) == pytest.approx(interval, rel=1e-3)
    assert found.certain
    assert found.clearly_more


def test_only_shared_seeds_count():
    assert gap([episode([1]), episode([100])], [episode([3])], 0.9).mean == -2


def test_a_lead_within_the_noise_is_not_certain():
    found = gap([episode([paid]) for paid in (5, -4, 2)], [episode([0])] * 3, 0.9)
    assert (found.holds, found.certain, found.clearly_more) == (True, False, False)


def test_a_tie_but_for_rounding_is_as_much_and_not_more():
    found = gap([episode([0.3])], [episode([0.1 + 0.2])], 1)
    assert (found.holds, found.certain, found.clearly_more) == (True, True, False)


@pytest.mark.parametrize("ending", ["truncated", "cut"])
def test_a_steady_rate_goes_on_past_a_time_limit(ending):
    found = gap([episode([1] * 12, ending)], [episode([1] * 12)], 0.9)
    assert (found.first, found.second) == pytest.approx((10, 10 * (1 - 0.9**12)))
    assert found.worst == pytest.approx(found.mean)


def test_a_payment_on_the_last_step_is_not_carried_on():
    assert gap([episode([0] * 11 + [7], "truncated")], [episode([0])], 0.9).first == pytest.approx(
        7 * 0.9**11
    )


def test_a_lead_that_rests_on_an_unknown_tail_does_not_hold():
    found = gap([episode([0] * 8 + [1] * 4, "truncated")], [episode([5])], 0.99)
    head = sum(0.99**t for t in range(8, 12))
    assert found.first == pytest.approx(head + 0.99**12 / 0.01)
    assert found.worst == pytest.approx(head - 5)
    assert not found.holds


episodes = st.builds(
    episode,
    st.lists(st.integers(-9, 9), min_size=1, max_size=20),
    st.sampled_from(["terminated", "truncated"]),
)
behaviours = st.lists(episodes, min_size=1, max_size=4)


@given(behaviours, behaviours, st.sampled_from([0.5, 0.99, 1]))
def test_swapping_the_sides_negates_the_gap(first, second, gamma):
    forth, back = gap(first, second, gamma), gap(second, first, gamma)
    assert (forth.mean, forth.margin) == pytest.approx((-back.mean, back.margin))
    assert forth.worst <= forth.mean + 1e-6
    assert not (forth.clearly_more and back.holds)
