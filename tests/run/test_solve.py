"""`rewardlint solve` gives the textbook values."""

import json

import pytest

import rewardlint

METHODS = ["value-iteration", "policy-iteration"]
pytestmark = pytest.mark.usefixtures("folder")


def solve(target, gamma, method="value-iteration", **kwargs):
    return rewardlint.solve(target, gamma=gamma, method=method, kwargs=kwargs, timeout=900)


@pytest.mark.parametrize(
    ("method", "table", "gamma", "value"), [(METHODS[0], True, 0.9, 5.6), (METHODS[1], False, 0.5, 4.0)]
)
def test_the_chain(method, table, gamma, value):
    solved = solve("textbook:Chain", gamma, method, table=table)
    assert solved.exact
    assert solved.start_value == pytest.approx(value)
    assert solved.q_values["0"] == pytest.approx({"0": value, "1": 0})
    assert (solved.policy["0"], solved.policy["1"]) == (0, 0)
    assert dict(solved.sweep) == pytest.approx({g: 2 + 4 * g for g, _ in solved.sweep})
    assert len(solved.sweep) > 3


@pytest.mark.parametrize("method", METHODS)
def test_the_fair_walk(method):
    values = solve("textbook:Walk", 1, method).values
    assert [values[state] for state in "123"] == pytest.approx([0.5, 0, -0.5], abs=1e-6)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("gamma", "value"), [(1, 0.7053), (0.99, 0.6599)])
def test_the_grid(method, gamma, value):
    solved = solve("textbook:Grid", gamma, method)
    assert solved.start_value == pytest.approx(value, abs=5e-5)
    assert solved.error_bound < 1e-6
    assert (solved.best_actions["0"], solved.best_actions["10"]) == (("0",), ("1",))


@pytest.mark.parametrize("method", METHODS)
def test_a_grid_that_never_slips_needs_no_table(method):
    solved = solve("textbook:Grid", 1, method, slip=0.0, table=False)
    assert solved.exact
    assert solved.start_value == pytest.approx(1 - 5 * 0.04)
    assert solved.best_actions["0"] == ("0", "1")


def test_a_slippery_grid_without_a_table_is_estimated_and_says_so():
    solved = solve("textbook:Grid", 0.99, table=False)
    assert not solved.exact
    assert solved.start_value == pytest.approx(0.6599, abs=0.02)


def test_frozen_lake_by_the_command(cli):
    done = cli("solve", "FrozenLake-v1", "--gamma=0.99", "--method=policy-iteration", "--format=json")
    assert done.returncode == 0, done.stderr
    solved = json.loads(done.stdout)
    assert solved["start_value"] == solved["values"]["0"] == pytest.approx(0.54203, abs=5e-6)
    assert solved["policy"]["0"] == 0


@pytest.mark.parametrize("method", METHODS)
def test_values_that_diverge_get_a_message(method):
    with pytest.raises(rewardlint.RewardlintError, match=r"unbounded.*gamma below 1"):
        solve("textbook:Grid", 1, method, living=0.1)


def test_a_horizon_counts_only_its_steps():
    assert rewardlint.solve("textbook:Chain", gamma=0.9, horizon=1).start_value == pytest.approx(2)


def test_a_step_counter_is_not_state():
    solved = solve("textbook:CountedGrid", 1)
    assert solved.exact
    assert set(solved.values) == {"0", "1", "2", "3", "4", "6", "8", "9", "10"}
    assert solved.start_value == pytest.approx(0.8)


@pytest.mark.parametrize(
    "stated", [{"slip": 0.0, "living": -0.5}, {"slip": 0.1}], ids=["its rewards", "its chances"]
)
def test_a_table_that_is_wrong_is_not_trusted(stated):
    solved = solve("textbook:OutdatedGrid", 1, stated=stated, actual={"slip": 0.0, "living": -0.04})
    assert solved.start_value == pytest.approx(0.8)


def test_states_need_not_count_from_zero():
    assert solve("textbook:ShiftedChain", 0.9).values["-1"] == pytest.approx(5.6)


def test_continuous_states_are_refused():
    with pytest.raises(rewardlint.RewardlintError, match="cannot be listed"):
        rewardlint.solve("Pendulum-v1", effort="quick")
