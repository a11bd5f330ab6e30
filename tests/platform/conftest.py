import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A project that holds only corridor.py, as the current folder."""
    (tmp_path / ".git").mkdir()
    shutil.copy(Path(__file__).with_name("corridor.py"), tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def outside(tmp_path_factory):
    """A temporary folder that is no part of the project, so that workers' files show in it."""
    return tmp_path_factory.mktemp("outside")


@pytest.fixture
def cli(folder):
    def run(*arguments, **options):
        command = [sys.executable, "-m", "rewardlint", *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)

    return run


@pytest.fixture
def eventually():
    def wait(condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "It never happened."
            time.sleep(0.02)

    return wait


@pytest.fixture
def is_gone():
    def gone(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return gone


@pytest.fixture(scope="session")
def start_cluster():
    from distributed import LocalCluster

    return lambda workers: LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )


@pytest.fixture(scope="module")
def dask_cluster(start_cluster):
    with start_cluster(2) as cluster:
        yield cluster
