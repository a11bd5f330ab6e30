"""A whole review of a large log, beside a script that only loads it with pandas. POSIX only.

python benchmarks/review.py                                  # time, at 5 million rows
python benchmarks/review.py --rows 50000000 --no-pandas      # peak memory
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

TERMS = ("forward", "alive", "ctrl_cost", "contact_cost", "shaping", "goal_bonus")
KEYS = {"step": "i // 200 AS episode, i % 200 AS step", "episode": "i AS episode, 200 AS length"}
# Written in a process of its own, since a child's peak memory starts from its parent's.
WRITE = "import duckdb, sys; duckdb.connect().execute(sys.argv[1])"
SCRIPTS = {
    "rewardlint review": "import sys; from rewardlint.cli import main; "
    "sys.argv = ['rewardlint', 'review', 'log.csv', '--out', 'report']; main()",
    "pandas.read_csv": "import pandas; pandas.read_csv('log.csv')",
}


def write_log(path: Path, rows: int, grain: str) -> None:
    terms = ", ".join(f"round(random(), 6) AS {name}" for name in TERMS)
    table = f"SELECT {KEYS[grain]}, {terms} FROM range({rows}) AS rows(i)"
    sql = f"COPY (SELECT *, round({' + '.join(TERMS)}, 6) AS reward FROM ({table})) TO '{path}'"
    subprocess.run([sys.executable, "-c", WRITE, sql], check=True, stdout=subprocess.DEVNULL)


def measure(script: str, folder: str) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-c", script], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    # Random terms show no task, so the review may end undecided.
    if os.waitstatus_to_exitcode(status) not in (0, 3):
        raise SystemExit(f"Failed: {script}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--no-pandas", action="store_true")
    parser.add_argument("--repeats", type=int, default=3, help="the quickest of these is shown")
    options = parser.parse_args()
    print(f"{options.rows:,} rows, {len(TERMS)} terms")
    print(f"{'a row a':9}{'':20}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}")
    for grain in KEYS:
        with TemporaryDirectory() as folder:
            write_log(Path(folder) / "log.csv", options.rows, grain)
            names = list(SCRIPTS)[: 1 if options.no_pandas else 2]
            rounds = [[measure(SCRIPTS[name], folder) for name in names] for _ in range(options.repeats)]
            best = [min(each) for each in zip(*rounds, strict=True)]
            for name, (wall, cpu, peak) in zip(names, best, strict=True):
                print(f"{grain:9}{name:20}{wall:8.2f}{cpu:8.2f}{peak:9.0f}")
            if not options.no_pandas:
                print(f"{grain:9}{'ratio':20}{best[0][0] / best[1][0]:8.2f}{best[0][1] / best[1][1]:8.2f}")


if __name__ == "__main__":
    main()
