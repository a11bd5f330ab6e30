"""Progress on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rewardlint.commands.suite import Progress
from rewardlint.reports.wording import printable

# A log that is not a terminal gets a line this often, which shows that the run is alive, and sooner for news.
LOG_SECONDS, NEWS_SECONDS = 5.0, 2.0
BAR_WIDTH = 16
# The rest of the line is kept for what the search says, such as its best success rate so far.
TARGET_PART = 0.25


@contextmanager
def show_progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _LogLines()
        return
    from rich import progress
    from rich.console import Console
    from rich.table import Column

    # Rich's own refresh needs a thread, and a process with threads cannot fork its workers.
    with progress.Progress(
        progress.TextColumn("{task.fields[target]}", style="bold", markup=False),
        progress.BarColumn(bar_width=BAR_WIDTH),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.description}", markup=False, table_column=Column(overflow="fold")),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task("starting", total=1, target="")

        def update(target: str, stage: str, done: float) -> None:
            name = _shortened(printable(target), int(TARGET_PART * bar.console.width))
            bar.update(task, target=name, description=printable(stage), completed=done, refresh=True)

        yield update


def _shortened(target: str, width: int) -> str:
    """Its end tells targets apart."""
    return target if len(target) <= width else f"...{target[-max(width - 3, 1) :]}"


class _LogLines:
    def __init__(self) -> None:
        self._target = self._stage = ""
        self._printed_at = 0.0

    def __call__(self, target: str, stage: str, done: float) -> None:
        wait = LOG_SECONDS if stage == self._stage else NEWS_SECONDS
        if target != self._target or time.monotonic() >= self._printed_at + wait:
            self._target, self._stage, self._printed_at = target, stage, time.monotonic()
            print(printable(f"{target}: {done:.0%} {stage}"), file=sys.stderr, flush=True)
