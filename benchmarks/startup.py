"""How long the commands that only print take as whole processes, beside importing Gymnasium."""

import resource
import statistics
import subprocess
import sys
import time

REPEATS = 11
REWARDLINT = [sys.executable, "-m", "rewardlint"]
PEER = "import gymnasium"
COMMANDS = {PEER: [sys.executable, "-c", PEER]} | {
    f"rewardlint {words}": REWARDLINT + words.split()
    for words in ("--help", "run --help", "explain", "explain reward-loop")
}


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), cpu_seconds()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - wall, cpu_seconds() - cpu


def main() -> None:
    # In turns, so that a busy spell falls on all of them alike.
    rounds = [{name: measure(command) for name, command in COMMANDS.items()} for _ in range(REPEATS)]
    print(f"{'command':32}{'wall ms':>9}{'CPU ms':>9}")
    for name in COMMANDS:
        wall, cpu = map(statistics.median, zip(*(each[name] for each in rounds), strict=True))
        print(f"{name:32}{wall * 1000:9.0f}{cpu * 1000:9.0f}")


if __name__ == "__main__":
    main()
