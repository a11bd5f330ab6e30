from functools import cache

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rewardlint.mdp.potentials import fit_by_regression, fit_on_table

GAMMA = 0.99
GOAL = np.array([0.6, -0.3])


def norm(vectors):
    return np.linalg.norm(vectors, axis=1)


@cache
def flights(extra_dims=0, pace=0.1):
    """A point mass: position, velocity, then drifting readings. It ends at the goal or far out."""
    rng, rows = np.random.default_rng(1), []
    for episode in range(40):
        state = np.concatenate([rng.uniform(-1, 1, 2), np.zeros(2), rng.normal(size=extra_dims)])
        held = rng.uniform(-1, 1, 2)
        for _ in range(150):
            steer = np.clip(3 * (GOAL - state[:2]) - 2 * state[2:4], -1, 1)
            push = [rng.uniform(-1, 1, 2), held, np.zeros(2), steer, rng.uniform(-1, 1, 2)][episode % 5]
            velocity = 0.9 * state[2:4] + 0.1 * push
            readings = state[4:] + 0.05 * rng.normal(size=extra_dims)
            after = np.concatenate([state[:2] + pace * velocity, velocity, readings])
            ended = np.linalg.norm(after[:2] - GOAL) < 0.05 or np.abs(after[:2]).max() > 2
            rows.append((state, after, push, ended, episode))
            state = after
            if ended:
                break
    return tuple(map(np.array, zip(*rows, strict=True)))


def judge(term, gamma=GAMMA, seen=slice(None), **world):
    before, after, push, ended, episode = flights(**world)
    observed = (each[:, seen].astype(np.float32) for each in (before, after))
    return fit_by_regression(*observed, term(before, after, push, ended), ended, episode, gamma)


def distance(states):
    return norm(states[:, :2] - GOAL)


def shaping(phi, discount=GAMMA, kept=False):
    return lambda before, after, _, ended: discount * phi(after) * (kept | ~ended) - phi(before)


def clip_outliers(values):
    return np.clip(values, *np.quantile(values, [0.02, 0.98]))


POTENTIALS = {
    "distance": lambda s: -10 * distance(s),
    "offset distance": lambda s: 3 - distance(s),
    "squared": lambda s: -(distance(s) ** 2),
    "manhattan": lambda s: -np.abs(s[:, :2] - GOAL).sum(axis=1),
    "one axis": lambda s: -np.abs(s[:, 0] - 0.4),
    "exponential": lambda s: np.exp(-2 * distance(s)),
    "tanh": lambda s: 1 - np.tanh(norm(s[:, :2])),
    "lander": lambda s: -100 * norm(s[:, :2]) - 100 * norm(s[:, 2:4]) - 10 * np.abs(s[:, 1]),
    "distance and speed": lambda s: -distance(s) - 0.3 * norm(s[:, 2:4]),
    "energy": lambda s: np.cos(s[:, 0]) + 0.5 * s[:, 2] ** 2,
}
EXACT = shaping(POTENTIALS["distance"])
NOT_SHAPING = {
    "constant": lambda s, t, push, ended: np.full(len(s), -0.1),
    "ends only": lambda s, t, push, ended: 10.0 * ended,
    "distance": lambda s, t, push, ended: -distance(t),
    "distance before": lambda s, t, push, ended: -distance(s),
    "closeness": lambda s, t, push, ended: np.exp(-distance(t)),
    "effort": lambda s, t, push, ended: -(norm(push) ** 2),
    "speed": lambda s, t, push, ended: norm(t[:, 2:4]),
    "one-sided": lambda s, t, push, ended: np.maximum(distance(s) - distance(t), 0),
    "clipped": lambda s, t, push, ended: clip_outliers(distance(s) - distance(t)),
    "lopsided": lambda *step: EXACT(*step) * np.where(EXACT(*step) > 0, 1.02, 1),
    "with effort": lambda *step: EXACT(*step) - 0.005 * norm(step[2]),
    "with one bonus": lambda *step: EXACT(*step) + 0.05 * (np.arange(len(step[0])) == 777),
    "with a goal bonus": lambda *step: EXACT(*step) + 5 * step[3] * (distance(step[1]) < 0.1),
    "mostly alive": lambda *step: 1 + 0.01 * shaping(distance, kept=True)(*step),
}


def three_forms(phi, **world):
    terms = shaping(phi), shaping(phi, kept=True), shaping(phi, 1.0, kept=True)
    return [judge(term, **world).form for term in terms]


@pytest.mark.parametrize("name", POTENTIALS)
def test_forms_of_continuous_potentials(name):
    assert three_forms(POTENTIALS[name]) == ["exact", "kept-at-end", "wrong-gamma"]
    assert judge(shaping(POTENTIALS[name], 0.9)).form in ("wrong-gamma", "none")


@pytest.mark.parametrize("name", ["distance", "squared", "tanh", "lander"])
def test_potentials_among_many_readings(name):
    assert three_forms(POTENTIALS[name], extra_dims=26) == ["exact", "kept-at-end", "wrong-gamma"]


@pytest.mark.parametrize("discount", [0.9, 0.95, 0.995])
def test_another_discount_is_measured(discount):
    fit = judge(shaping(POTENTIALS["distance"], discount))
    assert (fit.form, fit.discount) == ("wrong-gamma", pytest.approx(discount, abs=1e-4))


@pytest.mark.parametrize("pace", [0.1, 0.001])
@pytest.mark.parametrize("name", NOT_SHAPING)
def test_other_terms_are_not_shaping(name, pace):
    assert judge(NOT_SHAPING[name], pace=pace).form == "none"


def test_distance_to_an_observed_goal():
    assert judge(shaping(lambda s: -norm(s[:, :2] - s[:, 7:9])), extra_dims=26).form == "exact"


@pytest.mark.parametrize("gamma", [0.999, 0.9999])
def test_a_missing_gamma_shows_however_near_one(gamma):
    assert judge(shaping(distance, 1.0), gamma).form == "wrong-gamma"
    assert judge(shaping(distance, gamma), gamma).form == "exact"


def test_velocity_is_a_difference_only_where_position_is_observed():
    def velocity(before, after, push, ended):
        return after[:, 2]

    assert judge(velocity).form == "wrong-gamma"
    assert judge(velocity, seen=slice(1, None)).form == "none"


def test_one_policy_proves_nothing():
    states = np.random.default_rng(0).normal(size=(20, 1, 2)) * 0.97 ** np.arange(101)[:, None]
    before, after = states[:, :-1].reshape(-1, 2), states[:, 1:].reshape(-1, 2)
    episode = np.arange(2000) // 100
    assert fit_by_regression(before, after, -(norm(after) ** 2), episode < 0, episode, GAMMA).form == "none"


def test_a_schedule_is_not_shaping():
    before, after, _, ended, episode = flights()
    clock = np.arange(len(episode)) - np.searchsorted(episode, episode)
    timed = np.column_stack([before, clock]), np.column_stack([after, clock + 1])
    assert fit_by_regression(*timed, -0.01 * clock, ended & False, episode, GAMMA).form == "none"


def test_lunar_lander_leaves_out_gamma():
    env, rows = gym.make("LunarLander-v3"), []
    env.action_space.seed(0)
    for episode in range(24):
        before, _ = env.reset(seed=episode)
        ended = cut = False
        while not (ended or cut):
            potential = env.unwrapped.prev_shaping
            after, _, ended, cut, _ = env.step(env.action_space.sample() if episode % 3 else episode % 4)
            rows.append((before, after, env.unwrapped.prev_shaping - potential, ended, episode))
            before = after
    fit = fit_by_regression(*map(np.array, zip(*rows, strict=True)), GAMMA)
    assert (fit.form, fit.discount) == ("wrong-gamma", 1)


def corridor(length):
    """Left, stay and right from every inner cell; both outer cells end the episode."""
    state = np.repeat(np.arange(1, length - 1), 3)
    next_state = state + np.tile([-1, 0, 1], length - 2)
    return state, next_state, (next_state == 0) | (next_state == length - 1)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.integers(6, 200), st.integers(0, 999), st.sampled_from([0.9, 0.99, 0.999]), st.integers(-6, 6))
def test_forms_on_tables(length, seed, gamma, exponent):
    rng = np.random.default_rng(seed)
    state, next_state, ended = corridor(length)
    phi = rng.normal(size=length) * 10.0**exponent
    phi[0] = 10.0**exponent

    def form(values):
        return fit_on_table(state, next_state, values, ended, gamma).form

    exact = gamma * phi[next_state] * ~ended - phi[state]
    assert form(exact) == "exact"
    assert form(gamma * phi[next_state] - phi[state]) == "kept-at-end"
    assert form(phi[next_state] - phi[state]) == "wrong-gamma"
    assert form(0.95 * phi[next_state] * ~ended - phi[state]) == "wrong-gamma"
    leak = 0.05 * phi[0] * (np.arange(len(state)) == rng.choice(np.flatnonzero(~ended)))
    for values in (
        exact + leak,
        phi[next_state],
        phi[state],
        np.maximum(exact, 0),
        1.0 * ended,
        1.0 + 0 * exact,
    ):
        assert form(values) == "none"


def test_thin_tables_prove_nothing():
    rng = np.random.default_rng(0)
    path = np.arange(50)
    assert fit_on_table(path, (path + 1) % 50, rng.normal(size=50), path < 0, GAMMA).form == "none"
    # A well-explored corner says nothing of the long path on which the term is paid.
    state, next_state, _ = corridor(8)
    values = np.concatenate([np.zeros(len(state)), rng.normal(size=50)])
    state, next_state = np.concatenate([state, path + 7]), np.concatenate([next_state, path + 8])
    assert fit_on_table(state, next_state, values, state < 0, GAMMA).form == "none"


def test_repeating_observations_need_no_formula():
    rng = np.random.default_rng(0)
    cells = np.cumsum(rng.integers(-1, 2, size=(20, 101)), axis=1) % 12
    before, after, phi = cells[:, :-1].ravel(), cells[:, 1:].ravel(), rng.normal(size=12)
    values, episode = GAMMA * phi[after] - phi[before], np.arange(2000) // 100
    assert (
        fit_by_regression(before[:, None], after[:, None], values, episode < 0, episode, GAMMA).form
        == "exact"
    )


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 999), st.sampled_from([0, 1, 3, 500]), st.sampled_from([1, 2, 5, 120]), st.booleans())
def test_noise_is_never_shaping(seed, rows, dims, coarse):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(rows + 1, dims)) * 10.0 ** rng.integers(-6, 7, dims) * (rng.random(dims) < 0.8)
    points = np.sign(points) if coarse else points
    values, ended = rng.normal(size=rows), rng.random(rows) < rng.choice([0, 0.1, 1])
    fit = fit_by_regression(
        points[:-1], points[1:], values, ended, np.arange(rows) // 50, rng.choice([0.5, 1])
    )
    assert fit.form == "none"
