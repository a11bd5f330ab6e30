"""RecordTerms on a batch logs each instance's episodes, and changes nothing."""

import importlib

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import torch

import rewardlint
from rewardlint import RecordTerms

WIDTH, STEPS = 4, 90
# Held by each row: to the dock, onto the rocks, adrift, and slowly to the dock.
THROTTLES = np.float32([[1], [-1], [0], [0.5]])
TERMS = ["term/delay", "term/arrival", "term/wreck", "term/unexplained"]


def make(target, **kwargs):
    module, name = target.split(":")
    return getattr(importlib.import_module(module), name)(**kwargs)


def check(path, first_step=0):
    log = pd.read_csv(path)
    assert sorted(log.filter(like="term/")) == sorted(TERMS)
    assert (log.groupby("env").cumcount() + first_step == log["episode"]).all()
    assert (log["term/delay"] == -log["length"]).all()
    assert log["reward"].to_numpy() == pytest.approx(log[TERMS].sum(axis=1).to_numpy())
    columns = ["ending", "success", "term/arrival", "term/wreck", "term/unexplained"]
    outcomes = {env: set(map(tuple, rows[columns].to_numpy())) for env, rows in log.groupby("env")}
    docked = {("terminated", 1, 3, 0, 0)}
    assert outcomes == {
        0: docked,
        1: {("terminated", 0, 0, -2, 0)},
        2: {("truncated", 0, 0, 0, 0)},
        3: docked,
    }
    assert log.groupby("env")["length"].max()[[0, 1]].tolist() == [15, 4]
    assert log["step"].is_monotonic_increasing and log["step"].max() <= WIDTH * (STEPS + 1)


def train(env, as_tensor):
    torch.manual_seed(0)
    if isinstance(env, gym.vector.VectorEnv):
        env.reset(seed=0)
    elif hasattr(env, "env_method"):
        env.seed(0)
        env.reset()
    elif hasattr(env, "reset"):
        env.reset()
    rewards = []
    for _ in range(STEPS):
        result = env.step(torch.tensor(THROTTLES) if as_tensor else THROTTLES)
        rewards.append(result[2 if result[1] is None else 1].tolist())
        if getattr(env, "mode", "") == "DISABLED" and (ended := result[2] | result[3]).any():
            env.reset(options={"reset_mask": ended})
    getattr(env, "close", lambda: None)()
    return rewards


@pytest.mark.parametrize(
    ("target", "kwargs"),
    [
        ("ferry:vector", {"kind": "Sync", "mode": "NEXT_STEP"}),
        ("ferry:vector", {"kind": "Async", "mode": "SAME_STEP"}),
        ("ferry:vec_env", {"kind": "Subproc"}),
        *(("ferry:Fleet", {"mode": mode}) for mode in ("NEXT_STEP", "SAME_STEP", "DISABLED")),
        *(
            (f"ferry_torch:{name}", {})
            for name in ("Direct", "as_made_by_id", "wrapped_for_rsl_rl", "Legged")
        ),
    ],
)
def test_episodes_are_logged(target, kwargs, tmp_path):
    bare = train(make(target, width=WIDTH, **kwargs), "torch" in target)
    env = make(target, width=WIDTH, **kwargs)
    kind, recorded = type(env), RecordTerms(env, tmp_path / "terms.csv")
    assert isinstance(recorded, kind)
    assert train(recorded, "torch" in target) == bare
    # legged_gym's `reset` takes a step, which counts as an episode that was cut short.
    check(recorded.log_path, first_step=int("Legged" in target))


def test_steps_add_up_to_episodes_and_review_reads_both(tmp_path):
    logs = []
    for per_step in (False, True):
        env = RecordTerms(make("ferry:Fleet", width=WIDTH), tmp_path / f"{per_step}.csv", per_step=per_step)
        train(env, as_tensor=False)
        logs.append(pd.read_csv(env.log_path))
        (result,) = rewardlint.review(env.log_path).results
        assert {term.name for term in result.terms} == {"delay", "arrival", "wreck"}
    episodes = logs[0].set_index(["env", "episode"])[["reward", *TERMS]]
    assert (
        logs[1].groupby(["env", "episode"])[["reward", *TERMS]].sum().loc[episodes.index] == episodes
    ).all(axis=None)


def test_gymnax_under_jit_vmap_and_scan(tmp_path):
    jax = pytest.importorskip("jax")
    pytest.importorskip("gymnax")
    env, params = make("ferry_gymnax:make")
    env = RecordTerms(env, tmp_path / "terms.csv")

    def step(state, key):
        results = jax.vmap(env.step, (0, 0, 0, None))(jax.random.split(key, WIDTH), state, THROTTLES, params)
        return results[1], None

    _, state = jax.vmap(env.reset, (0, None))(jax.random.split(jax.random.key(0), WIDTH), params)
    jax.lax.scan(step, state, jax.random.split(jax.random.key(1), STEPS))
    jax.effects_barrier()
    check(env.log_path)


@pytest.mark.parametrize("is_outermost", [False, True])
def test_brax_inside_or_outside_its_training_wrappers(is_outermost, tmp_path):
    jax = pytest.importorskip("jax")
    wrap = pytest.importorskip("brax.envs.wrappers.training").wrap
    bare, path = make("ferry_brax:Ferry"), tmp_path / "terms.csv"
    env = RecordTerms(wrap(bare, 40), path) if is_outermost else wrap(RecordTerms(bare, path), 40)
    state = env.reset(jax.random.split(jax.random.PRNGKey(0), WIDTH))
    jax.lax.scan(lambda state, _: (env.step(state, THROTTLES), None), state, None, STEPS)
    jax.effects_barrier()
    check(env.log_path)
