"""One worker process, seen from its parent."""

import contextlib
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, cast

import psutil

from rewardlint.runtime.executors.base import JobLost
from rewardlint.runtime.executors.child import close_instances, kill_family, serve
from rewardlint.runtime.worker_variables import FIXED_HASHES, HOME, SINGLE_THREADED

# Time to start an interpreter and import NumPy from a slow network disk.
START_SECONDS = 120
# Time for an overdue worker to write down the line that it is stuck on.
GRACE_SECONDS = 0.05
# Time for a simulator's `close` to give back what killing would not, such as a lock file or a licence.
CLOSE_SECONDS = 3
# No probe needs anything like this part of the machine's memory.
MEMORY_SHARE = 0.25

# Unlike multiprocessing's spawn, this does not run the user's script again.
_BOOTSTRAP = """
import sys
sys.path.insert(0, {home!r})
import rewardlint
sys.path[:] = {path!r}
from rewardlint.runtime.executors.child import serve
serve({lifeline!r}, {scratch!r})
"""


@dataclass(frozen=True)
class Place:
    """Where a worker finds the user's files and modules."""

    folder: str = field(default_factory=os.getcwd)
    path: tuple[str, ...] = field(default_factory=lambda: tuple(map(str, sys.path)))


def can_fork() -> bool:
    """Forking saves every import, but is safe only with one thread, native ones counted."""
    alike = sys.platform == "linux" and not sys.flags.hash_randomization
    return alike and "torch" not in sys.modules and psutil.Process().num_threads() == 1


class WorkerProcess:
    """One thread calls `run` and `close`. Any other may call `check`, `dismiss` and `stop`."""

    def __init__(self, place: Place, lifeline: tuple[int, int], fork: bool) -> None:
        self._crash_log = tempfile.TemporaryFile()  # noqa: SIM115
        self._scratch = tempfile.TemporaryDirectory(prefix="rewardlint-", ignore_cleanup_errors=True)
        self._spawned: subprocess.Popen[bytes] | None = None
        pid, self._jobs, self._outcomes = self._fork(lifeline) if fork else self._spawn(place, lifeline[0])
        self._process = psutil.Process(pid)
        self._memory_limit = MEMORY_SHARE * psutil.virtual_memory().total
        self._ready = False
        self._busy = threading.RLock()
        self._deadline: tuple[float, str] | None = None
        self._stopped_because: str | None = None
        self._status: int | None = None

    @property
    def alive(self) -> bool:
        return self._stopped_because is None

    def run(self, job: bytes, timeout: float) -> bytes:
        self._busy.acquire()
        try:
            if not self._ready:
                self._allow(START_SECONDS, "did not start")
                pickle.load(self._outcomes)
                self._ready = True
            self._allow(timeout, f"was still running after {timeout:.3g} s")
            pickle.dump((job, max(timeout, GRACE_SECONDS)), self._jobs)
            self._jobs.flush()
            return cast(bytes, pickle.load(self._outcomes))
        except (EOFError, OSError, pickle.UnpicklingError):
            raise JobLost(self._post_mortem()) from None
        finally:
            self._deadline = None
            self._busy.release()

    def dismiss(self) -> None:
        """Stop the worker. An idle one closes its instances first."""
        if self.alive and self._ready and self._busy.acquire(blocking=False):
            with contextlib.suppress(JobLost):
                self.run(pickle.dumps(close_instances), CLOSE_SECONDS)
            self._busy.release()
        self.stop("was stopped")

    def check(self) -> None:
        """Stop a worker that is dead, overdue or too large."""
        deadline = self._deadline
        with contextlib.suppress(psutil.Error):
            if self._process.status() == psutil.STATUS_ZOMBIE:
                self.stop()
            elif deadline and time.monotonic() > deadline[0]:
                self.stop(deadline[1])
            elif self._process.memory_info().rss > self._memory_limit:
                self.stop(f"took more than {self._memory_limit / 2**30:.1f} GiB of memory")

    def stop(self, because: str = "") -> None:
        if self.alive:
            self._stopped_because = because
            kill_family(self._process.pid)

    def close(self) -> None:
        self._reap()
        for stream in (self._jobs, self._outcomes, self._crash_log):
            with contextlib.suppress(OSError):
                stream.close()
        self._scratch.cleanup()

    def _allow(self, seconds: float, complaint: str) -> None:
        self._deadline = (time.monotonic() + seconds + GRACE_SECONDS, complaint)

    def _reap(self) -> int:
        self.stop()
        if self._status is None:
            self._status = int((self._spawned or self._process).wait() or 0)
        return self._status

    def _post_mortem(self) -> str:
        status = self._reap()
        self._crash_log.seek(0)
        log = self._crash_log.read().decode(errors="replace")
        if not self._ready:
            return f"A worker process did not start. {log}".strip()
        if self._stopped_because:
            what = self._stopped_because
        elif status < 0:
            what = f"killed its process (signal {-status}: {signal.strsignal(-status)})"
        else:
            what = f"ended its process with status {status}"
        return f"The code {what}{_last_place(log)}."

    def _fork(self, lifeline: tuple[int, int]) -> tuple[int, IO[bytes], IO[bytes]]:
        job_reader, job_writer = os.pipe()
        outcome_reader, outcome_writer = os.pipe()
        pid = os.fork()
        if pid == 0:
            for standard, descriptor in enumerate([job_reader, outcome_writer, self._crash_log.fileno()]):
                os.dup2(descriptor, standard)
            for descriptor in (job_reader, job_writer, outcome_reader, outcome_writer, lifeline[1]):
                os.close(descriptor)
            serve(lifeline[0], self._scratch.name)
        os.close(job_reader)
        os.close(outcome_writer)
        return pid, os.fdopen(job_writer, "wb"), os.fdopen(outcome_reader, "rb")

    def _spawn(self, place: Place, lifeline: int) -> tuple[int, IO[bytes], IO[bytes]]:
        inherited = [] if sys.platform == "win32" else [lifeline]
        code = _BOOTSTRAP.format(
            home=HOME, path=list(place.path), lifeline=next(iter(inherited), None), scratch=self._scratch.name
        )
        self._spawned = process = subprocess.Popen(
            [sys.executable, "-c", code],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._crash_log,
            cwd=place.folder,
            env=os.environ | SINGLE_THREADED | FIXED_HASHES,
            pass_fds=inherited,
        )
        assert process.stdin is not None and process.stdout is not None
        return process.pid, process.stdin, process.stdout


def _last_place(log: str) -> str:
    """The innermost line of the main thread in a report of faulthandler, the user's own if there is one."""
    frames = re.findall(r'File "(.+)", line (\d+)', log.rpartition("most recent call first")[2])
    libraries = (sys.prefix, sys.base_prefix, str(Path(__file__).parents[2]), "<")
    own = [frame for frame in frames if not frame[0].startswith(libraries)]
    return " at {}:{}".format(*(own or frames)[0]) if frames else ""
