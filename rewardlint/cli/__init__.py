"""The `rewardlint` command."""

import os
import sys

from rewardlint import __version__
from rewardlint.runtime.worker_variables import SINGLE_THREADED


def main() -> None:
    # Before NumPy is imported: without BLAS threads, workers can be forked and need no imports.
    os.environ.update(SINGLE_THREADED)
    # Typer imports pydantic to check any argument, which takes longer than this answer does in all.
    match sys.argv[1:]:
        case ["--version"]:
            print(f"rewardlint {__version__}")
        case _:
            from rewardlint.cli.app import app

            app(prog_name="rewardlint")
