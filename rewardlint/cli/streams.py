"""Standard output, standard error and the exit status."""

import contextlib
import functools
import os
import sys
from collections.abc import Callable
from typing import NoReturn, TextIO

COULD_NOT = 2
INTERRUPTED = 130


@functools.cache
def output() -> TextIO:
    """The real standard output. From the first call on, whatever else is printed goes to stderr."""
    sys.stdout.flush()
    reserved = os.dup(1)
    os.dup2(2, 1)
    return os.fdopen(reserved, "w", encoding=sys.stdout.encoding, errors="backslashreplace")


def write(text: str) -> None:
    try:
        output().write(text)
        output().flush()
    except OSError as error:
        # What is still buffered must not fail again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), output().fileno())
        # A reader that has seen enough, such as head, changes no verdict.
        if not isinstance(error, BrokenPipeError):
            complain(f"Cannot write to standard output: {error.strerror}.")
            sys.exit(COULD_NOT)


def complain(message: str) -> None:
    from rewardlint.reports.wording import printable

    with contextlib.suppress(OSError):
        print(f"error: {printable(message)}", file=sys.stderr)


def exit_with(command: Callable[[], int]) -> NoReturn:
    """Status 1 is kept for findings: whatever goes wrong, a bug of ours included, is 2."""
    output()
    try:
        status = command()
    except KeyboardInterrupt:
        status = INTERRUPTED
    except Exception as error:
        from rewardlint.commands.suite import describe_bug
        from rewardlint.evidence.errors import RewardlintError

        complain(str(error) if isinstance(error, RewardlintError) else describe_bug())
        status = COULD_NOT
    sys.exit(status)
