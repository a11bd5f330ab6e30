"""The `rewardlint` command."""

import os
import sys

from rewardlint.audit.worker_variables import SINGLE_THREADED


def main() -> None:
    # Before NumPy is imported: without BLAS threads, workers can be forked and need no imports.
    os.environ.update(SINGLE_THREADED)
    match sys.argv[1:]:
        # Typer takes longer to load and check this one word than all the rest of the command takes.
        case ["explain", *rule] if len(rule) <= 1 and not "".join(rule).startswith("-"):
            from rewardlint.cli.explain import print_explanation
            from rewardlint.cli.streams import exit_with

            exit_with(lambda: print_explanation(*rule))
    from rewardlint.cli.app import app

    app(prog_name="rewardlint")
