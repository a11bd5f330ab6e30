import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import wait
from functools import partial
from pathlib import Path

import psutil
import pytest

from rewardlint.evidence.errors import RewardlintError
from rewardlint.runtime.executors import JobLost, open_executor, process

LONG = 60


def hang():
    time.sleep(LONG)


def hang_holding_the_interpreter():
    ctypes.PyDLL(None).sleep(LONG)


def segfault():
    ctypes.string_at(0)


def segfault_leaving_a_fork():
    if os.fork() == 0:
        os.setsid()
        time.sleep(3)
        os._exit(0)
    segfault()


def refuse():
    raise RewardlintError("Pass --kwargs.")


@pytest.fixture(scope="module")
def executor():
    with open_executor(1) as opened:
        yield opened


def test_jobs_run_in_order_in_one_other_process(executor):
    futures = [executor.submit(lambda: (os.getpid(), time.monotonic()), LONG) for _ in range(20)]
    assert not wait(futures, LONG).not_done
    pids, times = zip(*(future.result() for future in futures), strict=True)
    assert len(set(pids)) == 1 and pids[0] != os.getpid()
    assert list(times) == sorted(times)


@pytest.mark.parametrize(
    ("job", "timeout", "message"),
    [
        (hang, 0.2, r"still running after 0.2 s at .*test_executors.py:\d+"),
        (hang_holding_the_interpreter, 0.2, "still running"),
        (segfault, LONG, r"signal 11.* at .*test_executors.py:\d+"),
        (segfault_leaving_a_fork, LONG, "signal 11"),
        (lambda: sys.exit(0), LONG, r"sys.exit\(0\)"),
        (lambda: os._exit(3), LONG, "status 3"),
        (lambda: bytearray(2**60), LONG, "out of memory"),
    ],
)
def test_a_fault_loses_only_its_own_job(executor, job, timeout, message):
    before, lost, after = (
        executor.submit(int, LONG),
        executor.submit(job, timeout),
        executor.submit(str, LONG),
    )
    with pytest.raises(JobLost, match=message):
        lost.result()
    assert (before.result(), after.result()) == (0, "")


def test_runaway_memory_is_stopped(monkeypatch):
    monkeypatch.setattr(process, "MEMORY_SHARE", 2**28 / psutil.virtual_memory().total)

    def hoard():
        kept = b"x" * 2**29
        hang()
        return kept

    with open_executor(1) as executor, pytest.raises(JobLost, match="GiB of memory"):
        executor.submit(hoard, LONG).result()


def test_waiting_in_the_queue_does_not_count_against_the_timeout(executor):
    executor.submit(lambda: time.sleep(1.2), LONG)
    assert executor.submit(lambda: "done", 1).result() == "done"


def test_errors_for_users_pass_through_and_bugs_keep_their_traceback(executor):
    error = executor.submit(refuse, LONG).exception()
    assert (type(error), str(error)) == (RewardlintError, "Pass --kwargs.")
    with pytest.raises(RuntimeError, match=r"(?s)test_executors.py.*ZeroDivisionError"):
        executor.submit(lambda: 1 / 0, LONG).result()


def test_what_cannot_be_pickled_is_refused_with_advice(executor):
    with pytest.raises(RewardlintError, match="Pass a class or a function"):
        executor.submit(partial(print, threading.Lock()), LONG)


def test_large_results_arrive_whole(executor):
    assert executor.submit(lambda: bytes(range(256)) * 40_000, LONG).result() == bytes(range(256)) * 40_000


def test_closing_kills_a_running_job_and_cancels_the_rest(eventually, is_gone):
    with open_executor(1) as executor:
        pid = executor.submit(os.getpid, LONG).result()
        running, queued = executor.submit(hang, LONG), executor.submit(int, LONG)
        eventually(running.running)
    assert isinstance(running.exception(), JobLost) and queued.cancelled()
    assert is_gone(pid)


# Neither script has a __main__ guard. A second thread rules out forking.
PREAMBLES = {"fork": "", "spawn": "threading.Thread(target=time.sleep, args=[60], daemon=True).start()"}
SCRIPT = """
import ctypes, os, pathlib, subprocess, sys, threading, time
from rewardlint.runtime.executors import open_executor
from rewardlint.runtime.executors.process import can_fork
{preamble}
OUTSIDE = sys.argv[1]
print("fork" if can_fork() else "spawn", flush=True)

def noisy():
    import neighbour
    print("python"), os.write(2, b"descriptor"), ctypes.CDLL(None).puts(b"c"), ctypes.CDLL(None).fflush(None)
    return neighbour.NAME, sys.stdin.read(), os.environ["SDL_VIDEODRIVER"]

def breed():
    children = [subprocess.Popen(["sleep", "60"], start_new_session=escapes).pid for escapes in (False, True)]
    pathlib.Path(OUTSIDE, "draft").write_text(" ".join(map(str, children)))
    os.rename(OUTSIDE + "/draft", OUTSIDE + "/started")
    ctypes.PyDLL(None).sleep(60)

with open_executor(2) as executor:
    print(executor.submit({job}, 60).result())
"""


def script(method, job, outside=""):
    Path("script.py").write_text(SCRIPT.format(preamble=PREAMBLES[method], job=job))
    return ["env", "PYTHONHASHSEED=0", f"TMPDIR={outside}", sys.executable, "script.py", outside]


@pytest.mark.parametrize("method", PREAMBLES)
def test_workers_are_silent_and_see_the_users_modules(folder, method):
    Path("neighbour.py").write_text("NAME = 'found'")
    done = subprocess.run(
        script(method, "noisy"), input="typed", capture_output=True, text=True, timeout=LONG
    )
    assert (done.stdout, done.stderr) == (f"{method}\n('found', '', 'dummy')\n", "")


@pytest.mark.parametrize("method", PREAMBLES)
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_parent(folder, outside, method, ending, eventually, is_gone):
    restore_interrupts = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        script(method, "breed", outside), stderr=subprocess.DEVNULL, preexec_fn=restore_interrupts
    ) as parent:
        eventually((outside / "started").exists)
        family = [child.pid for child in psutil.Process(parent.pid).children(recursive=True)]
        assert set(map(int, (outside / "started").read_text().split())) < set(family)
        parent.send_signal(ending)
        parent.wait(20)
    eventually(lambda: all(map(is_gone, family)), seconds=20)
    assert list(outside.iterdir()) == [outside / "started"]
