from pathlib import Path

import pytest

from rewardlint.envs.keeping import release


@pytest.fixture(autouse=True)
def ferries(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent / "data")
    yield
    release()
