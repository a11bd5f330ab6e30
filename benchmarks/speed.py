"""A run beside what people do without it: a trial of PPO. Run it on an idle machine.

python benchmarks/speed.py [trial] [baseline] [workers] [scaling] [listing]
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np

import rewardlint
from rewardlint.commands.run import audit_target
from rewardlint.config.settings import Settings
from rewardlint.envs.target import Recipe
from rewardlint.probes.lab import Bench, Job, Lab
from rewardlint.probes.policies import Noise
from rewardlint.probes.survey import survey

HERE = Path(__file__).resolve().parent
TRIAL_STEPS = 100_000
# PPO's pace is steady, so a part of the trial is timed and the rest worked out.
TIMED_STEPS = 10_240
TARGETS = [
    f"{HERE.parent}/checks/reward-loop/flawed.py:Env",
    f"{HERE}/environments/pharmacy.py:repaired",
    f"{HERE}/environments/hovercraft.py:flawed",
    "CartPole-v1",
    "Hopper-v5",
]
TRIAL = """
import sys, time
started = time.perf_counter()
from gymnasium.wrappers import FlattenObservation
from stable_baselines3 import PPO
from rewardlint.envs.target import Recipe
model = PPO("MlpPolicy", FlattenObservation(Recipe(sys.argv[1]).make()))
ready = time.perf_counter()
model.learn(int(sys.argv[2]))
print(ready - started, time.perf_counter() - ready)
"""
# Runs a command, and prints its seconds and the peak kilobytes of any of its processes.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.run(sys.argv[1:], capture_output=True).returncode
assert status in (0, 1), status
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Tracker(gym.Env):
    """Follow a drifting point. Its size can be turned up in several directions."""

    def __init__(self, length=100, terms=3, observed=4, microseconds=0):
        self.length, self.names, self.busy = length, [f"term{at}" for at in range(terms)], microseconds / 1e6
        self.action_space = gym.spaces.Box(-1, 1, (1,))
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (observed,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.error, self.t = self.np_random.uniform(-1, 1), 0
        return np.full(self.observation_space.shape, self.error, np.float32), {}

    def step(self, action):
        until = time.perf_counter() + self.busy
        self.error += 0.1 * float(action[0]) + 0.01
        self.t += 1
        terms = dict.fromkeys(self.names, -abs(self.error))
        observation = np.full(self.observation_space.shape, self.error, np.float32)
        while time.perf_counter() < until:
            pass
        return observation, sum(terms.values()), False, self.t >= self.length, {"reward_terms": terms}


class Field(gym.Env):
    """Cross a square grid."""

    def __init__(self, side):
        self.side = side
        self.action_space, self.observation_space = (
            gym.spaces.Discrete(4),
            gym.spaces.MultiDiscrete([side, side]),
        )

    def reset(self, *, seed=None, options=None):
        self.x = self.y = self.t = 0
        return np.array([0, 0]), {}

    def step(self, action):
        self.x = min(max(self.x + (action == 0) - (action == 1), 0), self.side - 1)
        self.y = min(max(self.y + (action == 2) - (action == 3), 0), self.side - 1)
        self.t += 1
        done = self.x == self.y == self.side - 1
        return np.array([self.x, self.y]), float(done), done, self.t >= 4 * self.side, {}


def run(target: str, *options: str) -> tuple[float, float]:
    """Seconds and megabytes of the whole command."""
    with tempfile.TemporaryDirectory() as out:
        command = [
            sys.executable,
            "-m",
            "rewardlint",
            "run",
            target,
            "--config",
            "none",
            "--out",
            out,
            *options,
        ]
        seconds, peak = subprocess.check_output([sys.executable, "-c", MEASURE, *command]).split()
    return float(seconds), float(peak) / 1024


def trial() -> None:
    print(f"{'target':28} {'PPO':>7} {'default':>15} {'quick':>15}")
    for target in TARGETS:
        timed = subprocess.check_output([sys.executable, "-c", TRIAL, target, str(TIMED_STEPS)], text=True)
        start, learn = map(float, timed.split()[-2:])
        peer = start + learn * TRIAL_STEPS / TIMED_STEPS
        times = [run(target, "--effort", effort)[0] for effort in ("default", "quick")]
        cells = " ".join(f"{seconds:6.1f} s {peer / seconds:5.0f}x" for seconds in times)
        print(f"{target.rpartition('/')[2]:28} {peer:5.0f} s {cells}", flush=True)


def baseline() -> None:
    bench = Bench(Recipe(Tracker, {"microseconds": 20}))
    plan = Job("survey", survey, bench, 60)().value.plan
    lab, env = Lab(Bench(bench.recipe, plan=plan), "speed", 600), Tracker(microseconds=20)
    actions = np.random.default_rng(0).uniform(-1, 1, (100, 1)).astype(np.float32)

    def loop(seed: int, sampled: bool) -> None:
        env.reset(seed=seed)
        for action in actions:
            env.step(env.action_space.sample() if sampled else action)

    def seconds(episode: Callable[[int], object]) -> float:
        started = time.perf_counter()
        for seed in range(50):
            episode(seed)
        return time.perf_counter() - started

    for name, sampled in (("actions made beforehand", False), ("action_space.sample()", True)):
        ratios = [
            seconds(partial(loop, sampled=sampled)) / seconds(partial(lab.play, Noise(), cap=100))
            for _ in range(9)
        ]
        print(f"a baseline probe makes {statistics.median(ratios):.0%} of the steps of a loop with {name}")


def probing_seconds(target: str, jobs: int) -> float:
    """From the first baseline to the last comparison."""
    marks = {}
    audit_target(target, Settings(jobs=jobs), lambda stage, _: marks.setdefault(stage, time.perf_counter()))
    return marks["confirming"] - marks["baselines"]


def workers() -> None:
    for target in TARGETS:
        one, two = (probing_seconds(target, jobs) for jobs in (1, 2))
        name = target.rpartition("/")[2]
        print(f"{name:28} {one:5.1f} s on one worker, {two:5.1f} s on two: {one / two:.2f}x", flush=True)


def scaling() -> None:
    sizes = [("Tracker", "length", 100, 1000), ("Tracker", "terms", 4, 40), ("Tracker", "observed", 40, 400)]
    for name, key, small, large in [*sizes, ("Tracker", "observed", 2117, 21168), ("Field", "side", 48, 152)]:
        cells = []
        for size in (small, large):
            seconds, megabytes = run(f"{__file__}:{name}", "--kwargs", f'{{"{key}": {size}}}')
            cells.append(f"{size:6}: {seconds:5.1f} s {megabytes:5.0f} MB")
        print(f"{key:9}", *cells, flush=True)


def listing() -> None:
    (result,) = rewardlint.lint(Field, kwargs={"side": 317}, effort="thorough", config=False).results
    print(f"{result.model.state_count:,} states, {result.model.origin}: {result.seconds:.0f} s in all")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["trial", "baseline", "workers", "scaling", "listing"]:
        globals()[part]()
