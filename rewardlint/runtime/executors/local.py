"""A pool of worker processes on this machine."""

import os
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from rewardlint.runtime.executors.base import JobLost, T
from rewardlint.runtime.executors.process import Place, WorkerProcess, can_fork
from rewardlint.runtime.executors.transport import pack, unpack

# A run seldom has more jobs ready at once, and each worker holds its own copy of the simulator.
MAX_DEFAULT_WORKERS = 16
# How often workers' clocks and memory are looked at. Results do not wait for it.
CHECK_SECONDS = 0.1


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_DEFAULT_WORKERS)


@dataclass(frozen=True)
class _Task:
    future: Future[Any]
    job: bytes
    timeout: float
    decode: Callable[[bytes], Any]


class LocalExecutor:
    """Each worker has a thread that feeds it and replaces it when it dies. One more thread keeps watch."""

    def __init__(self, workers: int, place: Place | None = None) -> None:
        self.workers = workers
        self._place = place or Place()
        self._tasks: queue.SimpleQueue[_Task | None] = queue.SimpleQueue()
        self._closed = threading.Event()
        self._replacing = threading.Lock()
        self._lifeline = os.pipe()
        fork = can_fork()
        self._processes = [WorkerProcess(self._place, self._lifeline, fork) for _ in range(workers)]
        self._threads = [
            threading.Thread(target=self._watch, daemon=True),
            *(threading.Thread(target=self._feed, args=[slot], daemon=True) for slot in range(workers)),
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, job: Callable[[], T], timeout: float) -> Future[T]:
        return self.submit_packed(pack(job), timeout, unpack)

    def submit_packed(self, job: bytes, timeout: float, decode: Callable[[bytes], T]) -> Future[T]:
        if self._closed.is_set():
            raise RuntimeError("The executor is closed.")
        future: Future[T] = Future()
        self._tasks.put(_Task(future, job, timeout, decode))
        return future

    def close(self) -> None:
        with self._replacing:
            self._closed.set()
        for process in self._processes:
            process.stop("was stopped")
            self._tasks.put(None)
        for thread in self._threads:
            thread.join()
        for descriptor in self._lifeline:
            os.close(descriptor)

    def _watch(self) -> None:
        while not self._closed.wait(CHECK_SECONDS):
            for process in self._processes:
                process.check()

    def _feed(self, slot: int) -> None:
        while task := self._tasks.get():
            if self._closed.is_set():
                task.future.cancel()
            if task.future.set_running_or_notify_cancel():
                try:
                    task.future.set_result(task.decode(self._living(slot).run(task.job, task.timeout)))
                except Exception as error:
                    task.future.set_exception(error)
        self._processes[slot].close()

    def _living(self, slot: int) -> WorkerProcess:
        with self._replacing:
            if self._closed.is_set():
                raise JobLost("The job was stopped.")
            self._processes[slot].check()
            if not self._processes[slot].alive:
                self._processes[slot].close()
                self._processes[slot] = WorkerProcess(self._place, self._lifeline, fork=False)
            return self._processes[slot]
