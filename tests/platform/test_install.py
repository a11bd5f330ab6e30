"""The package works when it is installed away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip"]
OFFLINE = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation"]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    copy = tmp_path_factory.mktemp("repository")
    for name in ("rewardlint", "checks"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    git = ["git", "-C", copy, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for arguments in (
        ["init", "--quiet"],
        ["add", "."],
        ["commit", "--quiet", "--no-gpg-sign", "-m", "Copy"],
    ):
        subprocess.run([*git, *arguments], check=True)
    return copy


def wheel(repository):
    subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", "wheels", repository], check=True)
    return next(Path("wheels").iterdir())


def git_url(repository):
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_installed_command_lints_in_another_folder(folder, repository, source):
    site = folder / "site"
    subprocess.run(
        [*PIP, "install", *OFFLINE, "--no-compile", "--target", site, source(repository)], check=True
    )
    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} == {"bin", "rewardlint"}

    def run(*command, cwd=None):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=120)

    assert run(sys.executable, "-c", "import rewardlint; print(rewardlint.__file__)").stdout.startswith(
        str(site)
    )
    done = run(site / "bin/rewardlint", "run", "corridor:Flawed", "--effort", "quick", "--format", "json")
    assert (done.returncode, json.loads(done.stdout)["results"][0]["rules"]["reward-loop"]) == (1, "failed")
    assert "reward-loop" in Path("rewardlint-report/report.html").read_text()

    # The clone holds another copy of the package, which is first on the search path there.
    example = "checks/reward-loop/flawed.py:Env"
    done = run(site / "bin/rewardlint", "solve", example, cwd=repository)
    assert done.returncode == 0, done.stderr
