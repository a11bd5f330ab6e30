"""How long the commands that only print take as whole processes, beside importing Gymnasium."""

import statistics
import sys

from harness import REWARDLINT, header, row, timed

REPEATS = 11
COMMANDS = {
    f'python -c "{code}"': [sys.executable, "-c", code] for code in ("import gymnasium", "import rewardlint")
} | {
    f"rewardlint {words}": [*REWARDLINT, *words.split()]
    for words in ("--help", "run --help", "explain", "explain reward-loop")
}


def main() -> None:
    # In turns, so that a busy spell falls on all of them alike.
    rounds = [{name: timed(*words).expecting(0) for name, words in COMMANDS.items()} for _ in range(REPEATS)]
    header("Command", "Time", "CPU time")
    for name in COMMANDS:
        runs = [(each[name].seconds, each[name].cpu_seconds) for each in rounds]
        row(f"`{name}`", *(f"{statistics.median(times) * 1000:.0f} ms" for times in zip(*runs, strict=True)))


if __name__ == "__main__":
    main()
