import itertools
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rewardlint.mdp.cycles import best_cycle
from rewardlint.mdp.solvers import (
    Diverges,
    evaluate,
    finite_horizon,
    policy_iteration,
    solve,
    value_iteration,
)
from rewardlint.mdp.tables import model_from_table

methods = pytest.mark.parametrize("method", [value_iteration, policy_iteration, solve])
seeded = settings(max_examples=120, deadline=None, derandomize=True, database=None)


def table(P, start=0):
    return model_from_table(P, len(P), max(map(len, P)), start)


def go(to, reward=0.0):
    return [(1.0, to, reward, False)]


def end(reward=0.0):
    return [(1.0, 0, reward, True)]


def grid(width, height, ends, step, walls=(), slip=0.1):
    moves = [(0, 1), (1, 0), (0, -1), (-1, 0)]
    cells = [(x, y) for y in range(height) for x in range(width) if (x, y) not in walls]
    number = {cell: index for index, cell in enumerate(cells)}

    def outcome(cell, direction, chance):
        to = (cell[0] + moves[direction % 4][0], cell[1] + moves[direction % 4][1])
        to = to if to in number else cell
        return chance, number[to], step + ends.get(to, 0), to in ends

    def actions(cell):
        turns = [(0, 1 - 2 * slip), (1, slip), (-1, slip)]
        return [[outcome(cell, action + turn, chance) for turn, chance in turns] for action in range(4)]

    return table([[] if cell in ends else actions(cell) for cell in cells])


def textbook_grid(step):
    return grid(4, 3, {(3, 2): 1, (3, 1): -1}, step, walls=[(1, 1)])


@st.composite
def small_models(draw, rewards=(-2, -1, 0, 0, 0, 1, 3)):
    count = draw(st.integers(1, 4))
    outcome = st.tuples(st.integers(0, count - 1), st.sampled_from(rewards), st.sampled_from([0, 0, 0, 1]))
    action = st.lists(outcome, min_size=1, max_size=2).map(lambda all_: [(1 / len(all_), *o) for o in all_])
    return table(draw(st.lists(st.lists(action, min_size=1, max_size=3), min_size=count, max_size=count)))


def every_chain(model):
    """Each deterministic policy's dense transition matrix and rewards, built without the solvers."""
    choices = [np.unique(model.action[model.state == state]) for state in range(model.state_count)]
    for policy in itertools.product(*choices):
        taken = model.action == np.array(policy)[model.state]
        chain = np.zeros((model.state_count, model.state_count))
        np.add.at(chain, (model.state, model.next_state), model.probability * (taken & ~model.terminated))
        yield chain, np.bincount(model.state, model.probability * model.reward * taken)


def brute_force(model, gamma):
    identity = np.eye(model.state_count)
    return np.max([np.linalg.solve(identity - gamma * P, r) for P, r in every_chain(model)], axis=0)


@methods
@pytest.mark.parametrize(("gamma", "value"), [(0.9, 5.6), (0.5, 4.0), (1, 6.0), (0, 2.0)])
def test_chain(method, gamma, value):
    assert method(table([[go(1, 2)], [end(4)]]), gamma).start_value == pytest.approx(value)


@methods
def test_fair_walk(method):
    walk = [
        [[(0.5, 0, 1, True), (0.5, 1, 0, False)]],
        [[(0.5, 0, 0, False), (0.5, 2, 0, False)]],
        [[(0.5, 1, 0, False), (0.5, 2, -1, True)]],
    ]
    assert method(table(walk), 1).values == pytest.approx([0.5, 0, -0.5])


@methods
@pytest.mark.parametrize(("gamma", "value"), [(1, 0.7053), (0.99, 0.6599)])
def test_textbook_grid(method, gamma, value):
    solution = method(textbook_grid(-0.04), gamma)
    assert solution.start_value == pytest.approx(value, abs=5e-5)
    assert solution.error_bound <= 1e-9


@methods
@pytest.mark.parametrize(
    ("name", "gamma", "value"),
    [("FrozenLake-v1", 0.99, 0.54203), ("FrozenLake-v1", 1, 14 / 17), ("CliffWalking-v1", 1, -13)],
)
def test_gymnasium_tables(method, name, gamma, value):
    env = gym.make(name).unwrapped
    model = model_from_table(env.P, env.observation_space.n, env.action_space.n, env.initial_state_distrib)
    solution = method(model, gamma)
    assert solution.start_value == pytest.approx(value, abs=5e-6)
    assert model.start @ evaluate(model, solution.policy, gamma) == pytest.approx(value, abs=5e-6)


@methods
def test_unbounded_returns_are_refused(method):
    with pytest.raises(Diverges, match="pays on every lap"):
        method(textbook_grid(0.1), 1)
    with pytest.raises(Diverges, match="give the task an end"):
        method(table([[go(0, -1)]]), 1)
    with pytest.raises(Diverges, match="no finite value"):
        method(table([[go(1, 1)], [go(0, -1)]]), 1)


@methods
def test_free_loops(method):
    assert method(table([[end(-1), go(0)]]), 1).policy.tolist() == [1]
    # Waiting ties with finishing, but a policy that waits never collects.
    assert method(table([[go(0), end(1)]]), 1).policy.tolist() == [1]
    # Backups from zero would keep the 1 that is later taken back.
    assert method(table([[go(0), go(1, 1)], [end(-2)]]), 1).start_value == 0
    assert method(table([[go(1, 0.1)], [go(2, 0.2)], [go(0, -0.3), end(1)]]), 1).start_value == pytest.approx(
        1.3
    )


@methods
def test_unbounded_states_that_the_start_avoids(method):
    solution = method(table([[go(1, 5), end(1)], [go(1, -1)], [go(2, 1)]]), 1)
    assert solution.values.tolist() == [1, -np.inf, np.inf]
    assert solution.q_values[0].tolist() == [-np.inf, 1]


@methods
@pytest.mark.parametrize("gamma", [0.9, 1])
def test_barred_actions(method, gamma):
    solution = method(table([[[], go(1, -3)], []]), gamma)
    assert solution.q_values.tolist() == [[-np.inf, -3], [-np.inf, -np.inf]]
    assert solution.values.tolist() == [-3, 0]


def test_finite_horizon():
    model = table([[end(1), go(1)], [end(5)]])
    assert [finite_horizon(model, 1, steps).start_value for steps in (1, 2, 3)] == [1, 5, 5]
    assert finite_horizon(table([[go(0, 1)]]), 0.5, 3).start_value == 1.75


def test_bad_arguments():
    model = table([[[], end()]])
    with pytest.raises(ValueError, match="not allowed in state 0"):
        evaluate(model, np.array([0]), 0.9)
    with pytest.raises(ValueError, match="gamma"):
        solve(model, 1.1)
    with pytest.raises(ValueError, match="NaN"):
        solve(replace(model, reward=np.array([np.nan])), 0.9)


@seeded
@given(small_models(), st.sampled_from([0.3, 0.9]), st.sampled_from([1.0, 1e-3, 1e-9]))
def test_error_bounds_hold(model, gamma, tolerance):
    truth = brute_force(model, gamma)
    warm = solve(model, gamma, guess=-truth)
    for solution in value_iteration(model, gamma, tolerance), policy_iteration(model, gamma), warm:
        assert np.abs(solution.values - truth).max() <= solution.error_bound + 1e-13
        assert solution.error_bound <= tolerance
    assert evaluate(model, warm.policy, gamma) == pytest.approx(truth)


@seeded
@given(small_models(rewards=(-2, -1, 0, 0, 0)) | small_models(rewards=(0, 0, 0, 0, 1)))
def test_gamma_one_is_the_limit_of_discounting(model):
    limit = brute_force(model, 1 - 1e-8)[0]
    for method in value_iteration, policy_iteration, solve:
        if abs(limit) > 1e4:
            with pytest.raises(Diverges):
                method(model, 1)
        else:
            solution = method(model, 1)
            assert solution.start_value == pytest.approx(limit, abs=1e-3)
            assert evaluate(model, solution.policy, 1)[0] == pytest.approx(limit, abs=1e-3)


@pytest.mark.parametrize(("side", "slip"), [(20, 0.1), (101, 0.1), (70, 0)])
@pytest.mark.parametrize("gamma", [0.95, 0.9999, 1])
def test_large_models(side, slip, gamma):
    model = grid(side, side, {(side - 1, side - 1): 1}, -0.01, slip=slip)
    solution = solve(model, gamma, 1e-6)
    assert solution.error_bound <= 1e-6
    assert solution.values == pytest.approx(finite_horizon(model, gamma, 500).values, abs=2e-6)


@pytest.mark.parametrize("corner", [(0, 59), (59, 0), (59, 59)])
def test_a_large_slippery_grid_is_solved_without_discount(corner):
    model = grid(60, 60, {corner: 1}, -0.01)
    assert solve(model, 1).start_value == pytest.approx(solve(model, 1 - 1e-8).start_value, abs=1e-4)


def test_best_cycle_has_the_best_mean_among_those_reached():
    cycle = best_cycle(table([[go(0, 1), go(2)], [go(3, -1)], [go(1, 7)], [go(2), end(99)], [go(4, 50)]]))
    assert list(zip(cycle.states, cycle.actions, strict=True)) in [
        [(1, 0), (3, 0), (2, 0)][turn:] + [(1, 0), (3, 0), (2, 0)][:turn] for turn in range(3)
    ]
    assert (cycle.gain, cycle.steps) == pytest.approx((6, 3))


def test_potentials_that_cancel_are_no_cycle():
    assert best_cycle(table([[go(1, 0.1)], [go(2, 0.2)], [go(0, -0.3)]])) is None
    assert best_cycle(textbook_grid(-0.04)) is None
    assert best_cycle(textbook_grid(0.1)).mean_reward == pytest.approx(0.1)


@seeded
@given(small_models())
def test_best_cycle_is_the_best_recurrent_gain(model):
    onward = np.eye(model.state_count)
    onward[model.state[~model.terminated], model.next_state[~model.terminated]] = 1
    reachable = np.linalg.matrix_power(onward, model.state_count)[0] > 0
    gain = 1e-8 * brute_force(model, 1 - 1e-8)[reachable].max()
    cycle = best_cycle(model)
    assert (cycle.mean_reward if cycle else 0) == pytest.approx(max(gain, 0), abs=1e-5)
