"""The `rewardlint` command."""

import os
import sys

from rewardlint import __version__
from rewardlint.runtime.worker_variables import SINGLE_THREADED


def main() -> None:
    # Before NumPy is imported: without BLAS threads, workers can be forked and need no imports.
    os.environ.update(SINGLE_THREADED)
    # Typer imports pydantic to check any argument, which takes longer than the first two cases do in all.
    match sys.argv[1:]:
        case ["--version"]:
            print(f"rewardlint {__version__}")
        case ["explain", *rule] if len(rule) <= 1 and not "".join(rule).startswith("-"):
            from rewardlint.cli.explain import print_explanation
            from rewardlint.cli.streams import exit_with

            exit_with(lambda: print_explanation(*rule))
        case _:
            from rewardlint.cli.app import app

            app(prog_name="rewardlint")
