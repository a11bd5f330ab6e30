"""Torch environments and policies give the same results on a GPU as on a CPU."""

import importlib
import json
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import torch

import rewardlint
from rewardlint.envs.checkpoints import Checkpoints, Rewinding
from rewardlint.envs.simulator import open_simulator
from rewardlint.envs.snapshots import Layout, Snapshots, StateKeys, fingerprint
from rewardlint.envs.target import Recipe
from rewardlint.probes.numbers_held import numbers_in
from rewardlint.probes.policies import Noise
from rewardlint.probes.user import UserPolicy

DATA = Path(__file__).with_name("data")

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
on_each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])


def find(target):
    module, name = target.split(":")
    return getattr(importlib.import_module(module), name)


def simulator(target, success=None, metric=None, **kwargs):
    recipe = Recipe(find(target), kwargs, success=success, metric=metric)
    return open_simulator(recipe, recipe.make())


@on_each_device
@pytest.mark.parametrize("own_generator", [False, True])
def test_a_seed_repeats_an_episode(device, own_generator):
    sim = simulator("ferry_single:Ferry", device=device, swell=0.1, own_generator=own_generator)
    first, again, other = (sim.play(Noise(), seed, 5).observations for seed in (1, 1, 2))
    assert np.array_equal(first, again) and first[0] != other[0]


@needs_cuda
def test_a_seed_holds_when_the_first_reset_starts_cuda():
    script = """
import torch, ferry_single
from rewardlint.envs.simulator import Simulator
from rewardlint.envs.target import Recipe
recipe = Recipe(ferry_single.Ferry, {"device": "cuda"})
sim = Simulator(recipe, recipe.make())
assert not torch.cuda.is_initialized()
assert sim.reset(1) == sim.reset(1) != sim.reset(2)
"""
    subprocess.run([sys.executable, "-c", script], cwd=DATA, check=True)


@on_each_device
@pytest.mark.parametrize("own_generator", [False, True])
@pytest.mark.parametrize("saved", [False, True])
def test_a_planner_does_not_see_the_coming_draws(device, own_generator, saved):
    sim = simulator("ferry_single:Coins", device=device, own_generator=own_generator)
    checkpoints = Checkpoints(sim, Rewinding(saved))
    point = checkpoints.save(0, checkpoints.reset(0))

    def tosses():
        return [sim.step(1)[1] for _ in range(30)]

    before = sim.randomness.fingerprint()
    real = tosses()
    assert sim.randomness.fingerprint() != before
    checkpoints.imagine(point, 1)
    assert tosses() != real
    checkpoints.resume(point)
    assert tosses() == real


@on_each_device
def test_tensors_name_a_state_by_their_contents(device):
    sim = simulator("ferry_single:Ferry", device=device)
    key = StateKeys(Snapshots(sim.env, Layout(objects=((0, "x"),))), ())
    kept, names = [], []
    for seed in (1, 1, 2):
        sim.reset(seed)
        kept.append(sim.env.x)
        names.append(key())
    for first, again, other in (names, map(fingerprint, kept)):
        assert first == again != other


@on_each_device
def test_tensors_are_read_for_signs_of_the_goal(device):
    held = [("env.x", torch.tensor([1.0, 2.0], device=device))]
    assert numbers_in(held, dotted_keys=False) == {"env.x[0]": 1, "env.x[1]": 2}


@on_each_device
def test_a_step_may_return_tensors(device):
    success = "norm(env.x) >= 1.5 and any(obs > 1) and env.x.abs() > 0"
    sim = simulator("ferry_single:Raw", success, "last:x", device=device)
    episode = sim.play(UserPolicy("ahead", lambda obs: torch.ones_like(obs)), 0, 40, keep_info=True)
    assert (episode.ending, episode.rewards.sum(), episode.success[-1]) == ("terminated", -12, True)
    assert episode.metric == episode.info["x"][-1] == episode.observations[-1, 0] >= 1.5


@on_each_device
@pytest.mark.parametrize("target", ["ferry_single:Ferry", "ferry_single:Raw", "ferry_torch:Direct"])
def test_a_policy_may_be_a_module_or_return_a_tensor(target, device):
    sim, network = simulator(target, device=device), find("ferry_single:full_ahead")(device)
    for source in (network, lambda obs: network(torch.as_tensor(obs, device=device))):
        assert sim.play(UserPolicy("ahead", source), 0, 40).actions.tolist() == [[1]] * 15


@on_each_device
def test_a_module_may_score_each_action(device):
    network = torch.nn.Linear(1, 2, device=device, dtype=torch.bfloat16)
    network.load_state_dict({"weight": torch.zeros(2, 1), "bias": torch.tensor([0.0, 1.0])})
    episode = simulator("ferry_single:Coins").play(UserPolicy("heads", network), 0, 3)
    assert episode.actions.tolist() == [[1]] * 3


def test_a_module_that_takes_arrays_is_given_them():
    class Converting(torch.nn.Module):
        def forward(self, obs):
            return torch.ones_like(torch.from_numpy(obs))

    assert len(simulator("ferry_single:Ferry").play(UserPolicy("ahead", Converting()), 0, 40)) == 15


@needs_cuda
def test_a_batch_is_seeded_though_it_names_no_device():
    class Fleet(gym.vector.VectorEnv):
        num_envs, single_action_space = 4, gym.spaces.Box(-1, 1, (1,))

        def reset(self, *, seed=None, options=None):
            return torch.rand(4, 1, device="cuda"), {}

        def step(self, actions):
            return *self.reset()[:1], actions[:, 0], actions[:, 0] > 2, actions[:, 0] > 2, {}

    recipe = Recipe(Fleet)
    sim = open_simulator(recipe, recipe.make())
    assert np.array_equal(*(sim.play(Noise(), 1, 5).observations for _ in range(2)))


@needs_cuda
@pytest.mark.parametrize("name", ["Direct", "Managed", "wrapped_for_rsl_rl", "Legged"])
def test_4096_instances_are_recorded(name, tmp_path):
    env = rewardlint.RecordTerms(find(f"ferry_torch:{name}")(width=4096, device="cuda"), tmp_path / "log.csv")
    # To the dock, onto the rocks, adrift, and slowly to the dock.
    throttles = torch.tensor([[1], [-1], [0], [0.5]], device="cuda").repeat(1024, 1)
    env.reset()
    for _ in range(45):
        env.step(throttles)
    getattr(env, "close", lambda: None)()
    log = pd.read_csv(env.log_path)
    assert log["env"].nunique() == 4096 and (log["term/delay"] == -log["length"]).all()
    outcomes = log.assign(env=log["env"] % 4)[["env", "ending", "term/arrival", "term/wreck"]]
    assert set(outcomes.itertuples(index=False)) == {
        (0, "terminated", 3, 0),
        (1, "terminated", 0, -2),
        (2, "truncated", 0, 0),
        (3, "terminated", 3, 0),
    }
    assert not log["term/unexplained"].any()


@needs_cuda
@pytest.mark.parametrize("target", ["ferry_torch.py:Direct", "ferry_single.py:Raw"])
def test_an_audit_from_a_process_that_uses_cuda(target, tmp_path):
    report = rewardlint.lint(
        str(DATA / target),
        kwargs={"device": "cuda"},
        policy={"ahead": find("ferry_single:full_ahead")("cuda")},
        effort="quick",
        jobs=1,
        timeout=900,
        out=tmp_path,
    )
    (result,) = report.results
    assert not result.problems and {term.name for term in result.terms} == {"delay", "arrival", "wreck"}
    assert "ahead" in {behaviour.name for behaviour in result.behaviours}
    assert ("early-exit", "error") in {(finding.rule, finding.severity) for finding in result.findings}
    witness = next(tmp_path.glob("witnesses/*early-exit*.json"))
    assert json.loads(witness.read_text())["arguments"] == {"device": "cuda"}
    assert rewardlint.replay(witness).holds
