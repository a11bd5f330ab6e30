"""The `rewardlint` command."""

import os
import sys

from rewardlint import __version__
from rewardlint.runtime.worker_variables import FIXED_HASHES, SINGLE_THREADED


def main() -> None:
    # Before NumPy is imported: without BLAS threads, workers can be forked and need no imports.
    os.environ.update(SINGLE_THREADED)
    # Typer imports pydantic to check any argument, which takes longer than this answer does in all.
    match sys.argv[1:]:
        case ["--version"]:
            print(f"rewardlint {__version__}")
        case arguments:
            if arguments[:1] in (["run"], ["solve"], ["tune"], ["replay"]):
                _fix_hashes()
            from rewardlint.cli.app import app

            app(prog_name="rewardlint")


def _fix_hashes() -> None:
    """Start again with the hash order of a worker, so that workers can be forked from this process."""
    is_the_command = getattr(sys.modules["__main__"], "main", None) is main
    if sys.platform == "linux" and is_the_command and not FIXED_HASHES.items() <= os.environ.items():
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | FIXED_HASHES)
