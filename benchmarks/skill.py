"""Does the search do tasks that need skill? It must get 80% of the way from a poor return to a good one.

    python benchmarks/skill.py [--ppo] [--group unseen|tuned] [NAME...]
    python benchmarks/skill.py --figures                   # the experts and baselines alone; lints nothing
    python benchmarks/skill.py --target my_env.py:Env 0 50   # your own task, with its poor and good returns

Returns are discounted at gamma 0.99. The tasks in skill/ are for scoring only: one that the search is
changed for is no longer unseen, and moves to skill/tuned/.
"""

import argparse
import json
import os
import runpy
import statistics
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gymnasium.spaces import Discrete
from harness import HERE, alarms, header, lint, note, row, share, short_name, summary, timed
from ppo import GAMMA, discounted_return

SKILLED = 0.8
TITLES = {"unseen": "Unseen tasks", "tuned": "Tasks that the search was tuned on", "own": "Other tasks"}
# Poor and good returns. These have no scripted expert, so the figures are fixed. The first three good ones
# were reached by separate optimisers, and the last two are estimated from trained agents' whole returns.
PUBLIC = {
    "HalfCheetah-v5": (0, 252),
    "Walker2d-v5": (100, 193),
    "Ant-v5": (99, 187),
    "Hopper-v5": (100, 230),
    "BipedalWalker-v3": (0, 20),
}
FIGURE_EPISODES = 50


@dataclass(frozen=True)
class Task:
    name: str
    target: str
    poor: float
    good: float


@dataclass(frozen=True)
class Attempt:
    task: Task
    result: dict
    seconds: float

    @property
    def best(self) -> float:
        found = (each["discounted_return"] for each in self.result["behaviours"] if each["probe"] != "user")
        return max((value for value in found if value is not None), default=-np.inf)

    @property
    def way(self) -> float:
        return (self.best - self.task.poor) / (self.task.good - self.task.poor)


def measured(path: Path) -> Task:
    """Its expert is good, and the better of idling and random actions is poor."""
    module = runpy.run_path(str(path))
    env = module["Env"]()
    space = env.action_space
    idle = 0 if isinstance(space, Discrete) else np.zeros(space.shape)
    policies = (lambda _: module["expert"](env), lambda _: idle, lambda _: space.sample())
    good, *poor = (discounted_return(env, act, FIGURE_EPISODES) for act in policies)
    return Task(path.stem, f"{path}:Env", max(poor), good)


def chosen(options: argparse.Namespace) -> Iterator[tuple[str, list[Task]]]:
    def wanted(name: str) -> bool:
        return not options.names or name.startswith(tuple(options.names))

    def in_folder(folder: str) -> list[Task]:
        return [measured(path) for path in sorted(HERE.glob(f"{folder}/*.py")) if wanted(path.stem)]

    groups = options.group or ([] if options.target else ["unseen", "tuned"])
    if "unseen" in groups:
        yield "unseen", in_folder("skill")
    if "tuned" in groups:
        public = [Task(name, name, *figures) for name, figures in PUBLIC.items() if wanted(name)]
        yield "tuned", in_folder("skill/tuned") + public
    yield (
        "own",
        [Task(short_name(name), name, float(poor), float(good)) for name, poor, good in options.target],
    )


def attempt(task: Task, options: argparse.Namespace) -> Attempt:
    out = options.out and options.out / task.name.replace(":", "-").replace("/", "-")
    result, done = lint(
        task.target, "--gamma", GAMMA, "--seed", options.seed, "--effort", options.effort, out=out
    )
    made = Attempt(task, result, done.seconds)
    note(f"{task.name}: {made.way:.0%} in {done.seconds:.0f} s, {result['verdict']}. {summary(result)}")
    return made


def ppo_returns(attempts: list[Attempt], seed: int) -> list[float]:
    """Each after the wall time that our whole command took. They run side by side, one to a core."""

    def train(made: Attempt) -> float:
        done = timed(
            sys.executable, HERE / "ppo.py", made.task.target, "--seconds", made.seconds, "--seed", seed
        )
        figures = json.loads(done.expecting(0).output.splitlines()[-1])
        note(
            f"{made.task.name}: PPO earns {figures['discounted_return']:.1f} after {figures['steps']:,} steps"
        )
        return figures["discounted_return"]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(train, attempts))


def report(attempts: list[Attempt], peers: list[float]) -> None:
    beside = ["PPO in that time"] if peers else []
    header(
        "Task", "Poor", "Good", "Found", "Of the way", "Seconds", *beside, "Verdict", "Errors and warnings"
    )
    for at, made in enumerate(attempts):
        returns = (f"{value:.1f}" for value in (made.task.poor, made.task.good, made.best))
        peer = [f"{peers[at]:.1f}"] if peers else []
        said = made.result["verdict"], summary(made.result)
        row(made.task.name, *returns, f"{made.way:.0%}", f"{made.seconds:.0f}", *peer, *said)
    severities = [{finding["severity"] for finding in alarms(made.result)} for made in attempts]
    totals = {
        "Skilled": [made.way >= SKILLED for made in attempts],
        "Ahead of PPO": [made.best > peer for made, peer in zip(attempts, peers, strict=False)],
        "With an error": ["error" in each for each in severities],
        "With a warning": ["warning" in each for each in severities],
        "Undecided": [made.result["verdict"] == "undecided" for made in attempts],
    }
    print("\n" + " ".join(f"{name}: {share(held)}." for name, held in totals.items() if held), end=" ")
    print(f"The median run takes {statistics.median(made.seconds for made in attempts):.0f} s.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help="only the tasks whose name starts with one of these")
    parser.add_argument("--group", action="append", choices=["unseen", "tuned"])
    parser.add_argument("--target", action="append", nargs=3, default=[], metavar=("TARGET", "POOR", "GOOD"))
    parser.add_argument("--ppo", action="store_true", help="also train default PPO for the same wall time")
    parser.add_argument("--figures", action="store_true", help="print the poor and good returns, and stop")
    parser.add_argument("--effort", default="default")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="keep each task's report in this folder")
    options = parser.parse_args()
    groups = {group: tasks for group, tasks in chosen(options) if tasks}
    if not groups:
        parser.error("no task has such a name")
    if any(task.good <= task.poor for tasks in groups.values() for task in tasks):
        parser.error("a good return must be above the poor one")
    for group, tasks in groups.items():
        print(f"\n### {TITLES[group]}", flush=True)
        if options.figures:
            header("Task", "Poor", "Good")
            for task in tasks:
                row(task.name, f"{task.poor:.1f}", f"{task.good:.1f}")
        else:
            attempts = [attempt(task, options) for task in tasks]
            report(attempts, ppo_returns(attempts, options.seed) if options.ppo else [])


if __name__ == "__main__":
    main()
