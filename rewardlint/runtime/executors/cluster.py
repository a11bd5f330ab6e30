"""Jobs on a Dask cluster.

Dask schedules the jobs, and runs one again if its machine is lost. It cannot stop a task that hangs,
so each Dask thread hands its job to a supervised process, just as the local pool does.
"""

import contextlib
import sys
import threading
import uuid
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from rewardlint.evidence.errors import RewardlintError
from rewardlint.runtime.executors.base import JobLost, T
from rewardlint.runtime.executors.local import LocalExecutor
from rewardlint.runtime.executors.process import Place
from rewardlint.runtime.executors.transport import pack, unpack

# How long to wait for the scheduler, and then for its first worker.
CONNECT_SECONDS = 10
# A client that was killed never says goodbye, so an unused process ends by itself.
IDLE_SECONDS = 60


class ClusterExecutor:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise RewardlintError(
                '--cluster needs Dask. Install the extra: pip install ".[cluster]" in rewardlint\'s folder.'
            ) from None
        self._run_id = uuid.uuid4().hex
        self._place = Place()
        dask: Any = distributed
        try:
            self._client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise RewardlintError(f"No Dask scheduler answers at {address}: {error}") from None
        try:
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            self._client.close()
            raise RewardlintError(f"The Dask cluster at {address} has no workers. Start some.") from None
        self.workers: int = sum(self._client.nthreads().values())
        self._tasks = self._client.get_executor(pure=False)
        self._one_a_machine = False
        self._unfinished: set[Future[Any]] = set()

    def submit(self, job: Callable[[], T], timeout: float) -> Future[T]:
        if self._client.status != "running":
            raise RewardlintError("The connection to the Dask scheduler was lost.")
        task = self._tasks.submit(
            _run_on_worker, self._run_id, self._one_a_machine, self._place, pack(job), timeout
        )
        future: Future[T] = Future()
        self._unfinished.add(task)
        task.add_done_callback(self._unfinished.discard)
        task.add_done_callback(lambda _: _deliver(task, future))
        future.add_done_callback(lambda _: task.cancel())
        return future

    def restart(self) -> None:
        ended, self._run_id = self._run_id, uuid.uuid4().hex
        if self._client.status == "running":
            with contextlib.suppress(OSError):
                self._client.run(_end_run, ended, on_error="ignore")

    def keep_one(self) -> None:
        wait(list(self._unfinished))
        self.restart()
        by_host = {address.rpartition(":")[0]: address for address in self._client.nthreads()}
        self._tasks = self._client.get_executor(pure=False, workers=list(by_host.values()))
        self.workers, self._one_a_machine = len(by_host), True

    def close(self) -> None:
        for task in list(self._unfinished):
            task.cancel()
        self.restart()
        self._client.close()


def _deliver(task: Future[bytes], future: Future[Any]) -> None:
    if not future.set_running_or_notify_cancel():
        return
    try:
        future.set_result(unpack(_outcome(task)))
    except Exception as error:
        future.set_exception(error)


def _outcome(task: Future[bytes]) -> bytes:
    try:
        return task.result()
    except JobLost:
        raise
    except Exception as error:
        raise JobLost(f"The cluster lost the job: {error!r}") from None


# What follows runs on Dask's workers. Each of their threads has a process for each run.
_pools: dict[tuple[str, int], LocalExecutor] = {}
_idle_timers: dict[tuple[str, int], threading.Timer] = {}
# A cancelled job may still arrive just after its run has ended.
_ended_runs: deque[str] = deque(maxlen=1000)
_lock = threading.Lock()
# Held by the thread whose turn it is, where a machine runs one process.
_turn = threading.Lock()


def _run_on_worker(run_id: str, one_a_machine: bool, place: Place, job: bytes, timeout: float) -> bytes:
    with _turn if one_a_machine else contextlib.nullcontext():
        return _run_in_pool((run_id, 0 if one_a_machine else threading.get_ident()), place, job, timeout)


def _run_in_pool(key: tuple[str, int], place: Place, job: bytes, timeout: float) -> bytes:
    with _lock:
        if key[0] in _ended_runs:
            raise JobLost("The job was stopped.")
        if timer := _idle_timers.pop(key, None):
            timer.cancel()
        if key not in _pools:
            folder = place.folder if Path(place.folder).is_dir() else str(Path.cwd())
            # This machine's own libraries come before the paths that the client had.
            _pools[key] = LocalExecutor(1, Place(folder, tuple(dict.fromkeys([*sys.path, *place.path]))))
        future = _pools[key].submit_packed(job, timeout, bytes)
    try:
        return future.result()
    finally:
        with _lock:
            if key in _pools:
                _idle_timers[key] = timer = threading.Timer(IDLE_SECONDS, _retire, [key])
                timer.daemon = True
                timer.start()


def _retire(key: tuple[str, int]) -> None:
    with _lock:
        if timer := _idle_timers.pop(key, None):
            timer.cancel()
        if pool := _pools.pop(key, None):
            pool.close()


def _end_run(run_id: str) -> None:
    with _lock:
        _ended_runs.append(run_id)
        keys = [key for key in _pools if key[0] == run_id]
    for key in keys:
        _retire(key)
