"""Nothing that a probe met is dropped, and one episode is played to its end."""

import runpy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from rewardlint.envs.simulator import StepFault
from rewardlint.envs.target import Recipe
from rewardlint.evidence.clock import clock_in
from rewardlint.evidence.episodes import Episode
from rewardlint.probes.contract import play_to_the_end
from rewardlint.probes.lab import Bench, Job, Lab
from rewardlint.probes.policies import repeating

ENVS = runpy.run_path(str(Path(__file__).with_name("ending.py")))


def played_on(name):
    lab = Lab(Bench(Recipe(ENVS[name]), cap=20), "test", 900)
    return lab, play_to_the_end(lab, lab.trial(repeating(np.zeros(1)), "idle", "baseline", "idle", ""), None)


def test_a_crash_on_the_last_step_of_a_long_episode_is_met():
    lab, endurance = played_on("ShortTable")
    assert (len(lab.fault.actions), lab.fault.fault.kind, endurance.endless) == (12_000, "crash", None)


def test_a_long_limit_is_not_taken_for_none():
    assert played_on("Greenhouse")[1].endless is None
    assert played_on("Endless")[1].endless == ("idle", 12_002)


def test_a_late_termination_is_tried_with_other_actions():
    episodes = played_on("Terminated")[1].episodes
    assert [(len(episode), episode.ending) for episode in episodes] == [(12_000, "terminated")] * 3


def swallow(lab, push, cheat=False):
    sim = lab.plain
    sim.reset(3)
    if cheat:
        sim.env.unwrapped.warmth = 50.0
    for _ in range(20):
        try:
            sim.step(np.float32([push]))
        except StepFault:
            return


def fault_of(make, *arguments):
    return Job("test", swallow, Bench(Recipe(make)), 900, arguments)().fault


def test_a_fault_that_a_probe_steps_over_is_reported_with_its_actions():
    episode = fault_of(ENVS["Scorches"], 1.0)
    assert (episode.seed, episode.fault.kind, set(episode.actions.ravel())) == (3, "not-finite", {1.0})


def test_a_fault_from_a_state_that_no_actions_reach_is_not():
    assert fault_of(ENVS["Scorches"], 0.0, True) is None


def test_nor_is_one_from_a_huge_action_in_a_space_without_limits():
    space = gym.spaces.Box(-np.inf, np.inf, (1,))
    unbounded = type("Unbounded", (ENVS["Scorches"],), {"action_space": space})
    assert fault_of(unbounded, 1e6) is None
    assert fault_of(unbounded, 1.0) is not None


T = np.arange(49.0)
PRICES = np.random.default_rng(0).normal(size=49)


@pytest.mark.parametrize("unit", [1, 1e-9, 1e9])
@pytest.mark.parametrize(
    ("entry", "clock"),
    [
        (lambda rng: 48 - T, "shown"),
        (lambda rng: np.sin(2 * np.pi * T / 24), "shown"),
        (lambda rng: T + rng.normal(0, 0.5, 49), "shown"),
        (lambda rng: PRICES, "unclear"),
        (lambda rng: rng.normal(size=49).cumsum(), "hidden"),
        (lambda rng: 0 * T, "hidden"),
    ],
)
def test_a_clock_is_known_in_any_unit(entry, clock, unit):
    rng = np.random.default_rng(1)
    seen = [np.column_stack([rng.normal(size=49), unit * entry(rng)]) for _ in range(6)]
    episodes = [Episode(0, np.zeros((48, 1)), np.zeros(48), {}, "terminated", each) for each in seen]
    assert clock_in(episodes) == clock
