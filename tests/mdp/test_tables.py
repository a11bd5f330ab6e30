import numpy as np
import pytest

from rewardlint.mdp.solvers import solve
from rewardlint.mdp.tables import model_from_table


def test_dicts_lists_and_gaps_read_alike():
    as_dicts = {0: {1: [(1.0, np.int64(2), 2, False)]}, 2: {0: [(0.5, 0, 4, True), (0.5, 0, 4, True)]}}
    as_lists = [[[], [[1, 2, 2.0, 0]]], None, [[(1, 0, 4, 1), (0, 1, np.nan, 0)]]]
    for table in as_dicts, as_lists:
        assert solve(model_from_table(table, 3, 2, 0), 0.9).values == pytest.approx([5.6, 0, 4])


def test_rounded_probabilities_are_made_whole():
    model = model_from_table([[[(0.333, 0, 1, False)] * 3]], 1, 1, [2])
    assert solve(model, 0.99).start_value == pytest.approx(100)


@pytest.mark.parametrize(
    ("table", "start", "message"),
    [
        (7, 0, "P must be a dict or a list"),
        ({}, 0, "no transitions"),
        ({"a": {}}, 0, "a key of P is 'a'"),
        ({0: {5: []}}, 0, r"a key of P\[0\] is 5"),
        ([[[(1, 0, 0)]]], 0, r"P\[0\]\[0\] must list"),
        ([[(1, 0, 0, False)]], 0, "must list"),
        ([[[(0.5, 0, 0, False)]]], 0, "add up to 1"),
        ([[[(-1, 0, 0, False), (2, 0, 0, False)]]], 0, "at least 0"),
        ([[[(1, 9, 0, False)]]], 0, "a next state"),
        ([[[(1, 0, np.inf, False)]]], 0, "NaN or infinite"),
        ([[[(1, 0, 0, False)]]], 2, "the start is 2"),
        ([[[(1, 0, 0, False)]]], [0, 0], "a probability for each"),
    ],
)
def test_malformed_tables(table, start, message):
    with pytest.raises(ValueError, match=message):
        model_from_table(table, 2, 2, start)
