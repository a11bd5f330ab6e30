import shutil
import sys
from pathlib import Path

import pytest

import rewardlint


@pytest.fixture
def lint(tmp_path, monkeypatch):
    """The result for a target in one of this folder's files of environments, in a scratch project."""
    for name in ("carrying.py", "ending.py"):
        shutil.copy(Path(__file__).with_name(name), tmp_path)
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(target, **settings):
        (result,) = rewardlint.lint(
            target, effort="quick", jobs=1, timeout=900, out="out", **settings
        ).results
        assert not result.problems
        return result

    return run
