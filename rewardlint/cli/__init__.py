"""The `rewardlint` command."""

import os

from rewardlint.audit.worker_variables import SINGLE_THREADED


def main() -> None:
    # Before NumPy is imported: without BLAS threads, workers can be forked and need no imports.
    os.environ.update(SINGLE_THREADED)
    from rewardlint.cli.app import app

    app(prog_name="rewardlint")
