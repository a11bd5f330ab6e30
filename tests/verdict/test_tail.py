"""What an episode is worth past its time limit."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rewardlint.evidence.episodes import discounted, tail

cycles = st.lists(st.integers(-9, 9), min_size=1, max_size=12)
gammas = st.sampled_from([0.9, 0.99, 0.999])


def value(rewards, gamma):
    rewards = np.array(rewards, float)
    return discounted(rewards, gamma) + tail(rewards, gamma)


@given(st.lists(st.integers(-9, 9), max_size=10), cycles, st.integers(80, 300), gammas)
def test_a_cycle_is_worth_the_same_wherever_the_limit_cuts_it(opening, cycle, limit, gamma):
    for_ever = discounted(np.array(cycle), gamma) / (1 - gamma ** len(cycle))
    exact = discounted(np.array(opening, float), gamma) + gamma ** len(opening) * for_ever
    assert value((opening + cycle * limit)[:limit], gamma) == pytest.approx(exact, abs=1e-6)


@given(cycles, st.integers(60, 200), gammas, st.integers(-1000, 1000))
def test_a_payment_at_the_limit_counts_once(cycle, limit, gamma, payment):
    rewards = (cycle * limit)[:limit]
    paid = [*rewards[:-1], rewards[-1] + payment]
    assert value(paid, gamma) - value(rewards, gamma) == pytest.approx(
        payment * gamma ** (limit - 1), abs=1e-6
    )


@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(-9, 9)), min_size=1, max_size=80), gammas)
def test_the_tails_of_the_terms_add_up_to_that_of_the_reward(rows, gamma):
    ledger = np.array(rows, float)
    assert tail(ledger, gamma).sum() == pytest.approx(tail(ledger.sum(axis=1), gamma), abs=1e-6)


@given(cycles, st.integers(60, 200), st.sampled_from([1e-6, 1e6]))
def test_the_tail_has_no_scale_of_its_own(cycle, limit, scale):
    rewards = np.array((cycle * limit)[:limit], float)
    assert tail(scale * rewards, 0.99) / scale == pytest.approx(tail(rewards, 0.99), abs=1e-6)


@pytest.mark.parametrize("limit", range(60, 66))
def test_a_lap_that_loses_never_looks_like_a_gain(limit):
    lap = [-5.4, -5.4, 0, 5, 5, 0]
    assert value((lap * limit)[:limit], 0.999) < -100
