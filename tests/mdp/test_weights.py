import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rewardlint.mdp.weights import LARGEST_FACTOR, SMALLEST_FACTOR, Demands, smallest_change


def change(wins, blamed, keeps=()):
    count = len(blamed)
    demands = Demands(np.array(wins, float), np.array(keeps, float).reshape(-1, count))
    bounds = np.full(count, SMALLEST_FACTOR), np.full(count, LARGEST_FACTOR)
    return smallest_change(demands, np.array(blamed, bool), *bounds)


def test_only_the_blamed_term_changes_by_twice_what_ties():
    assert change([[10, -40, 2]], [0, 1, 0]) == pytest.approx([1, 0.15, 1])
    assert change([[-60, 48, 4]], [0, 0, 1]) == pytest.approx([1, 1, 6])
    assert change([[1, -1e6]], [0, 1]) == pytest.approx([1, 5e-7])


def test_nothing_changes_without_need():
    assert change([[10, -1]], [0, 1]) == pytest.approx([1, 1])


def test_another_term_moves_to_keep_a_right_ranking():
    assert change([[1, -4, 0]], [0, 1, 0], keeps=[[0, 1, -1]]) == pytest.approx([8, 1, 1])


@pytest.mark.parametrize("wins", [[[0, 0]], [[0, -1]], [[1, -1], [-1, 1]]])
def test_impossible_demands(wins):
    assert change(wins, [1, 1]) is None


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 10**6), st.integers(2, 6))
def test_weights_are_found_where_some_exist(seed, count):
    rng = np.random.default_rng(seed)
    shares = rng.normal(size=(8, count))
    shares[:, 0] = 5 * np.abs(shares).sum(axis=1)
    wins = shares / 10 ** rng.uniform(-2, 2, count) * 10 ** rng.uniform(-6, 6, (8, 1))
    assert (wins @ change(wins, rng.random(count) < 0.5) > 0).all()
