"""Progress on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rewardlint.commands.suite import Progress
from rewardlint.reports.wording import printable

# A log that is not a terminal gets a line this often, which shows that the run is alive.
LOG_SECONDS = 5.0


@contextmanager
def show_progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _LogLines()
        return
    from rich import progress
    from rich.console import Console

    # Rich's own refresh needs a thread, and a process with threads cannot fork its workers.
    with progress.Progress(
        progress.TextColumn("{task.fields[target]}", style="bold", markup=False),
        progress.BarColumn(bar_width=24),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task("starting", total=1, target="")

        def update(target: str, stage: str, done: float) -> None:
            bar.update(
                task, target=printable(target), description=printable(stage), completed=done, refresh=True
            )

        yield update


class _LogLines:
    def __init__(self) -> None:
        self._target = ""
        self._next_line = 0.0

    def __call__(self, target: str, stage: str, done: float) -> None:
        if target != self._target or time.monotonic() >= self._next_line:
            self._target, self._next_line = target, time.monotonic() + LOG_SECONDS
            print(printable(f"{target}: {done:.0%} {stage}"), file=sys.stderr, flush=True)
