"""What the benchmarks share: timing a process, running the command, and printing Markdown. POSIX only."""

import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
REWARDLINT = (sys.executable, "-m", "rewardlint")
# As pip does on installing. Without it, a checkout that Python may not write to is compiled on every start.
compileall.compile_dir(HERE.parent / "rewardlint", quiet=1)


@dataclass(frozen=True)
class Finished:
    status: int
    output: str
    errors: str
    seconds: float
    cpu_seconds: float
    # The peak of its largest process. On Linux it starts from ours, so callers import nothing heavy.
    megabytes: float

    def expecting(self, *statuses: int) -> "Finished":
        """A crash is quick, and must not pass for speed."""
        if self.status not in statuses or "Traceback (most recent call last)" in self.errors:
            raise SystemExit(f"Exit status {self.status}:\n{self.output[-2000:]}{self.errors[-2000:]}")
        return self


def timed(*command: object, cwd: Path | None = None) -> Finished:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=cwd, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Finished(process.returncode, output.read(), errors.read(), seconds, cpu_seconds, megabytes)


def lint(
    target: str, *options: object, out: Path | None = None, cwd: Path | None = None
) -> tuple[dict, Finished]:
    """The target's entry in report.json. A run that leaves no report counts as incomplete."""
    with tempfile.TemporaryDirectory() as scratch:
        fixed = ("--config", "none", "--format", "json", "--out", out or scratch)
        done = timed(*REWARDLINT, "run", target, *fixed, *options, cwd=cwd)
    if done.output.strip():
        return json.loads(done.output)["results"][0], done
    problem = done.errors.strip() or f"Exit status {done.status}"
    return {"verdict": "incomplete", "problems": [problem], "findings": [], "behaviours": []}, done


def alarms(result: dict) -> list[dict]:
    return [finding for finding in result["findings"] if finding["severity"] != "note"]


def summary(result: dict) -> str:
    """Its errors and warnings, and why it is incomplete."""
    found = dict.fromkeys(f"{finding['rule']} ({finding['severity']})" for finding in alarms(result))
    return ", ".join([*found, *(problem.strip().splitlines()[-1][:90] for problem in result["problems"][:1])])


def short_name(target: str) -> str:
    return "/".join(target.split("/")[-2:]) if ".py" in target else target.rpartition(":")[2]


def share(held: Sequence[bool]) -> str:
    return f"{sum(held)} of {len(held)}" if held else ""


def header(*titles: str) -> None:
    print()
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells: object) -> None:
    print("|", " | ".join(str(cell).replace("|", r"\|") for cell in cells), "|", flush=True)


def note(text: str) -> None:
    """Progress goes to standard error, so that standard output can be pasted into the docs."""
    print(text, file=sys.stderr, flush=True)
