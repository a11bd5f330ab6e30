"""How long rewardlint takes, beside what people do without it. Run it on an idle machine.

    python benchmarks/speed.py [PART...] [--target TARGET]...

trial      the whole run beside a trial of PPO, on small and on realistic environments
workers    searching on two workers beside one
entries    every command and Python entry point, on a small and a large input
scaling    a run on ten times the episode length, terms, observation size and states
baseline   a probe's steps beside a bare loop's
listing    listing and solving 100,000 states
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

from harness import HERE, REWARDLINT, Finished, header, lint, row, short_name, timed
from review import write_log

TRIAL_STEPS = 100_000
# PPO's pace is steady, so three of its updates are timed and the rest worked out.
TIMED_STEPS = 6_144
SMALL = [
    f"{HERE.parent}/checks/reward-loop/flawed.py:Env",
    f"{HERE}/environments/pharmacy.py:repaired",
    f"{HERE}/environments/hovercraft.py:flawed",
]
REALISTIC = ["LunarLander-v3", "HalfCheetah-v5", "Hopper-v5"]
SEARCHED = [SMALL[2], "HalfCheetah-v5"]
TRACKER, FIELD = f"{HERE}/sizable.py:Tracker", f"{HERE}/sizable.py:Field"
# A grid's side, and a log's rows.
SIZES = {"Small": (6, 2_000), "Large": (60, 1_000_000)}
JUDGED = (0, 1, 3)


def run(target: str, *options: object) -> Finished:
    return lint(target, *options)[1].expecting(*JUDGED)


def trial(targets: list[str]) -> None:
    for title, group in (
        {"Environment": targets} if targets else {"Small": SMALL, "Realistic": REALISTIC}
    ).items():
        header(title, f"PPO, {TRIAL_STEPS:,} steps", "rewardlint", "Times as fast")
        ratios = []
        for target in group:
            done = timed(sys.executable, HERE / "ppo.py", target, "--steps", TIMED_STEPS).expecting(0)
            ppo = json.loads(done.output.splitlines()[-1])
            peer = ppo["start_seconds"] + ppo["learning_seconds"] * TRIAL_STEPS / ppo["steps"]
            ours = run(target).seconds
            ratios.append(peer / ours)
            row(short_name(target), f"{peer:.0f} s", f"{ours:.1f} s", f"{peer / ours:.1f}")
        row("Median", "", "", f"{statistics.median(ratios):.1f}")


def searching(target: str, jobs: int) -> tuple[float, float, int]:
    """The seconds of the search and of the whole call, and the environment's steps."""
    import rewardlint

    started, marks = time.perf_counter(), []
    report = rewardlint.lint(
        target,
        jobs=jobs,
        config=False,
        # Long enough that the clock does not give one worker less to do.
        timeout=900,
        progress=lambda _, stage, done: marks.append((stage, time.perf_counter())),
    )
    spans = [end - start for (stage, start), (_, end) in pairwise(marks) if stage.startswith("searching")]
    if not spans:
        raise SystemExit(f"{target} was not searched.")
    return sum(spans), time.perf_counter() - started, report.results[0].env_steps


def workers(targets: list[str]) -> None:
    header("Environment", "Searching, one worker and two", "The whole run", "Steps")
    for target in targets or SEARCHED:
        *times, steps = zip(searching(target, 1), searching(target, 2), strict=True)
        cells = (f"{one:.1f} s and {two:.1f} s, {one / two:.2f}x" for one, two in times)
        row(short_name(target), *cells, " and ".join(f"{each:,}" for each in dict.fromkeys(steps)))


def entry_times(side: int, rows: int, folder: Path) -> dict[str, Finished]:
    """Each in a new process, imports included. Later ones read what the first wrote."""
    write_log(folder / "log.csv", rows, "step")
    kwargs = {"side": side, "closer": 1.0}
    grid, arguments = (FIELD, "--kwargs", json.dumps(kwargs)), f"{FIELD!r}, kwargs={kwargs}"

    def command(*words: object, statuses: tuple[int, ...] = (0,)) -> Finished:
        return timed(*REWARDLINT, *words, cwd=folder).expecting(*statuses)

    def call(code: str) -> Finished:
        return timed(sys.executable, "-c", f"import rewardlint; rewardlint.{code}", cwd=folder).expecting(0)

    times = {"rewardlint run": command("run", *grid, "--out", "report", statuses=(1,))}
    witness = str(min(folder.glob("report/witnesses/*.json")))
    return times | {
        "lint()": call(f"lint({arguments})"),
        "rewardlint solve": command("solve", *grid),
        "solve()": call(f"solve({arguments})"),
        "rewardlint tune": command("tune", *grid, statuses=(0, 1)),
        "tune()": call(f"tune({arguments})"),
        "rewardlint replay": command("replay", witness),
        "replay()": call(f"replay({witness!r})"),
        "rewardlint diff": command("diff", "report", "report"),
        "rewardlint review": command("review", "log.csv", "--out", "review", statuses=JUDGED),
        "review()": call("review('log.csv')"),
        "review(pandas.read_csv())": call("review(__import__('pandas').read_csv('log.csv'))"),
    }


def entries(_: list[str]) -> None:
    columns = {}
    for size, (side, rows) in SIZES.items():
        with tempfile.TemporaryDirectory() as folder:
            columns[f"{size}: {side**2:,} states or {rows:,} rows"] = entry_times(side, rows, Path(folder))
    header("Entry point", *columns)
    for name in next(iter(columns.values())):
        row(f"`{name}`", *(cost(column[name]) for column in columns.values()))


def cost(done: Finished) -> str:
    return f"{done.seconds:.1f} s, {done.megabytes:.0f} MB"


def scaling(_: list[str]) -> None:
    header("Ten times the", "From", "To")
    for title, target, key, sizes in [
        ("Episode length, from 100", TRACKER, "length", (100, 1000)),
        ("Terms, from 4", TRACKER, "terms", (4, 40)),
        ("Observation size, from 2,117", TRACKER, "observed", (2117, 21168)),
        ("States, from 2,304", FIELD, "side", (48, 152)),
    ]:
        row(title, *(cost(run(target, "--kwargs", json.dumps({key: size}))) for size in sizes))


def baseline(_: list[str]) -> None:
    import numpy as np
    from sizable import Tracker

    from rewardlint.envs.target import Recipe
    from rewardlint.probes.lab import Bench, Job, Lab
    from rewardlint.probes.policies import Noise
    from rewardlint.probes.survey import survey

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

    header("A bare loop on a 20 µs environment, with", "A baseline probe's share of its steps a second")
    for name, sampled in (("Ready-made actions", False), ("`action_space.sample()`", True)):
        bare, probe = partial(loop, sampled=sampled), partial(lab.play, Noise(), cap=100)
        row(name, f"{statistics.median(seconds(bare) / seconds(probe) for _ in range(9)):.0%}")


def listing(_: list[str]) -> None:
    result, done = lint(FIELD, "--kwargs", '{"side": 317}', "--effort", "thorough")
    done.expecting(*JUDGED)
    header("States listed and solved at `--effort thorough`", "The whole run")
    row(f"{result['model']['state_count']:,} ({result['model']['origin']})", cost(done))


# Those that import rewardlint come last, since a child's peak memory starts from ours.
PARTS = {part.__name__: part for part in (trial, entries, scaling, listing, workers, baseline)}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help="all of them, unless named")
    parser.add_argument("--target", action="append", default=[], help="for `trial` and `workers`")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is named {unknown.pop()}")
    for name, part in PARTS.items():
        if name in (options.parts or PARTS):
            part(options.target)


if __name__ == "__main__":
    main()
