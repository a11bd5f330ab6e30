import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rewardlint

DATA = Path(__file__).with_name("data")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A project that holds the files in data/, as the current folder."""
    shutil.copytree(DATA, tmp_path, dirs_exist_ok=True)
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def lint(folder):
    """The result for one target. The clock is kept out of it, so that a busy machine gives the same one."""

    def run(target, **settings):
        report = rewardlint.lint(target, **{"effort": "quick", "jobs": 1, "timeout": 900} | settings)
        (result,) = report.results
        assert not result.problems, report
        return result

    return run


@pytest.fixture
def cli(folder):
    def run(*arguments):
        command = [sys.executable, "-m", "rewardlint", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=600)

    return run


@pytest.fixture
def cli_run(cli):
    """The exit status of `rewardlint run`, and its one result as JSON."""

    def run(*arguments):
        done = cli("run", *arguments, "--effort=quick", "--jobs=1", "--timeout=900", "--format=json")
        assert done.returncode in (0, 1), done.stderr
        return done.returncode, json.loads(done.stdout)["results"][0]

    return run


@pytest.fixture
def alarms():
    """A result's errors and warnings, as text that says why a test failed."""
    return lambda result, severities=("error", "warning"): [
        f"{f.severity}[{f.rule}]: {f.message}" for f in result.findings if f.severity in severities
    ]


@pytest.fixture
def behaviours():
    return lambda result: {behaviour.name: behaviour for behaviour in result.behaviours}
