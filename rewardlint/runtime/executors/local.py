"""A pool of worker processes on this machine.

Pebble cannot choose a worker, and the one that holds a simulator must get the next job. It also starts
workers with multiprocessing, whose fork is unsafe once torch is loaded and whose spawn runs the user's
script again. Two workers of the command start in 0.03 s of CPU here, and in 0.55 s with Pebble's spawn.
"""

import os
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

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


class LocalExecutor:
    """A thread hands each job to the idle worker that was used last. One more thread keeps watch."""

    def __init__(self, workers: int, place: Place | None = None) -> None:
        self._place = place or Place()
        self._closing, self._closed = False, threading.Event()
        self._replacing = threading.Lock()
        self._lifeline = os.pipe()
        fork = can_fork()
        self._processes = [WorkerProcess(self._place, self._lifeline, fork) for _ in range(workers)]
        self._use(list(range(workers)))
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def submit(self, job: Callable[[], T], timeout: float) -> Future[T]:
        return self.submit_packed(pack(job), timeout, unpack)

    def submit_packed(self, job: bytes, timeout: float, decode: Callable[[bytes], T]) -> Future[T]:
        return self._threads.submit(lambda: decode(self._run(job, timeout)))

    def restart(self) -> None:
        for process in self._processes:
            process.dismiss()

    def keep_one(self) -> None:
        self._threads.shutdown()
        kept = self._idle.get()
        for process in self._processes[:kept] + self._processes[kept + 1 :]:
            process.dismiss()
            process.close()
        self._use([kept])

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        with self._replacing:
            self._closing = True
        try:
            self.restart()
        finally:
            for process in self._processes:
                process.stop("was stopped")
            self._closed.set()
            self._threads.shutdown()
            self._watcher.join()
            for process in self._processes:
                process.close()
            for descriptor in self._lifeline:
                os.close(descriptor)

    def _use(self, slots: list[int]) -> None:
        self.workers = len(slots)
        self._threads = ThreadPoolExecutor(self.workers)
        self._idle: queue.LifoQueue[int] = queue.LifoQueue()
        for slot in slots:
            self._idle.put(slot)

    def _watch(self) -> None:
        while not self._closed.wait(CHECK_SECONDS):
            for process in self._processes:
                process.check()

    def _run(self, job: bytes, timeout: float) -> bytes:
        slot = self._idle.get()
        try:
            return self._living(slot).run(job, timeout)
        finally:
            self._idle.put(slot)

    def _living(self, slot: int) -> WorkerProcess:
        with self._replacing:
            if self._closing:
                raise JobLost("The job was stopped.")
            self._processes[slot].check()
            if not self._processes[slot].alive:
                self._processes[slot].close()
                self._processes[slot] = WorkerProcess(self._place, self._lifeline, fork=False)
            return self._processes[slot]
