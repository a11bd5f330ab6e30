"""The life of a worker process, seen from inside."""

import contextlib
import faulthandler
import importlib
import os
import pickle
import shutil
import signal
import sys
import traceback
from pathlib import Path
from typing import NoReturn

import psutil

from rewardlint.runtime.executors.transport import perform
from rewardlint.runtime.worker_variables import QUIET, SINGLE_THREADED


def serve(lifeline: int | None, scratch: str) -> NoReturn:
    """Take jobs from standard input until it closes. Standard error is for crash reports.

    Nothing is written to `lifeline`: it reaches its end when the parent does.
    """
    jobs, outcomes, crash_log = _take_standard_streams()
    try:
        _isolate(lifeline, scratch, private=(jobs, outcomes))
        faulthandler.enable(crash_log, all_threads=False)
        # Every job needs it, and a worker that is not yet busy has the time.
        importlib.import_module("gymnasium")
        if sys.platform != "win32":
            from rewardlint.runtime.view.mirror import Mirror
            from rewardlint.runtime.view.redirect import enter_view

            enter_view(Mirror(scratch, str(Path.cwd())))
        with os.fdopen(jobs, "rb") as reader, os.fdopen(outcomes, "wb") as writer:
            outcome = b""  # says that the worker is ready
            while True:
                pickle.dump(outcome, writer)
                writer.flush()
                job, timeout = pickle.load(reader)
                faulthandler.dump_traceback_later(timeout, file=crash_log)
                outcome = perform(job)
                faulthandler.cancel_dump_traceback_later()
    except Exception:
        os.write(crash_log, traceback.format_exc().encode())
    finally:
        # A forked worker must never return into its parent's code.
        os._exit(1)


def close_instances() -> None:
    from rewardlint.probes.instances import SHELF

    SHELF.clear()


def kill_family(pid: int, whole_group: bool = True) -> None:
    """Kill a worker and all that it started, whether or not they stayed in its process group."""
    with contextlib.suppress(psutil.Error):
        worker = psutil.Process(pid)
        for process in [worker, *worker.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                if process.pid != os.getpid():
                    process.kill()
    if whole_group and sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def _take_standard_streams() -> tuple[int, int, int]:
    """Move the three streams to private descriptors, so that even C code reads and prints nothing."""
    private = os.dup(0), os.dup(1), os.dup(2)
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.stdout = sys.stderr = open(1, "w", errors="replace", closefd=False)  # noqa: SIM115
    return private


def _isolate(lifeline: int | None, scratch: str, private: tuple[int, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.environ.update(SINGLE_THREADED | QUIET)
    if lifeline is None:
        return
    os.setsid()

    # A copy of the pipes in a forked child would hide this worker's death from the parent.
    def disconnect() -> None:
        for descriptor in private:
            os.dup2(0, descriptor)

    os.register_at_fork(after_in_child=disconnect)
    # When memory runs out, Linux is to kill a worker and not the user's other programs.
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    # A thread could not do this while the environment hangs in C with the interpreter locked.
    worker = os.getpid()
    if os.fork() == 0:
        os.read(lifeline, 1)
        kill_family(worker, whole_group=False)
        shutil.rmtree(scratch, ignore_errors=True)
        kill_family(worker)
        os._exit(0)
