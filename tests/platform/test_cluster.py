import ctypes
import os
import signal
import socket
import time
from pathlib import Path

import dask
import pytest

from rewardlint.evidence.errors import RewardlintError
from rewardlint.runtime.executors import JobLost, cluster, open_executor

LONG = 60


def refuse():
    raise RewardlintError("Pass --kwargs.")


def test_faults_cost_one_job_and_no_process_is_left(dask_cluster, folder, eventually, is_gone):
    with open_executor(None, dask_cluster.scheduler_address) as executor:
        assert executor.workers == 2
        with pytest.raises(JobLost, match="still running"):
            executor.submit(lambda: time.sleep(LONG), 0.2).result()
        with pytest.raises(JobLost, match="signal 11"):
            executor.submit(lambda: ctypes.string_at(0), LONG).result()
        with pytest.raises(RewardlintError, match="Pass --kwargs"):
            executor.submit(refuse, LONG).result()
        pid, seen = executor.submit(lambda: (os.getpid(), Path.cwd()), LONG).result()
        unfinished = executor.submit(lambda: time.sleep(LONG), LONG)
    assert seen == folder
    assert unfinished.done()
    eventually(lambda: is_gone(pid))


def test_the_job_of_a_killed_worker_runs_again(dask_cluster, outside, eventually, is_gone):
    def hang_the_first_time():
        if not (outside / "started").exists():
            (outside / "draft").write_text(f"{os.getppid()} {os.getpid()}")
            (outside / "draft").rename(outside / "started")
            time.sleep(LONG)
        return "second try"

    with open_executor(None, dask_cluster.scheduler_address) as executor:
        future = executor.submit(hang_the_first_time, LONG)
        eventually((outside / "started").exists)
        dask_worker, supervised = map(int, (outside / "started").read_text().split())
        assert dask_worker in [nanny.pid for nanny in dask_cluster.workers.values()]
        os.kill(dask_worker, signal.SIGKILL)
        assert future.result(LONG) == "second try"
    eventually(lambda: is_gone(supervised))


def test_a_missing_scheduler_is_one_clear_error(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        with pytest.raises(RewardlintError, match="No Dask scheduler answers"):
            open_executor(None, f"tcp://127.0.0.1:{unanswered.getsockname()[1]}")


def test_losing_the_scheduler_loses_the_job_and_does_not_hang(
    outside, start_cluster, eventually, monkeypatch
):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 2)
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),
        start_cluster(1) as doomed,
        open_executor(None, doomed.scheduler_address) as executor,
    ):
        future = executor.submit(lambda: ((outside / "started").touch(), time.sleep(LONG)), LONG)
        eventually((outside / "started").exists)
        doomed.sync(doomed.scheduler.close)
        assert isinstance(future.exception(LONG / 2), JobLost)
        with pytest.raises(RewardlintError, match="was lost"):
            executor.submit(int, LONG)
