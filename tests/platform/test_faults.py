"""Environments that misbehave never hang us, corrupt the output or pass."""

import json
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import psutil
import pytest

JSON = ("--effort", "quick", "--format", "json")


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ("hang", "still running"),
        ("segfault", "signal 11"),
        ("exit", "exit"),
        ("hard exit", "status 0"),
        ("memory", "memory"),
    ],
)
def test_a_fault_is_named_and_is_no_pass(cli, fault, told):
    timeout = "3" if fault == "hang" else "30"
    done = cli(
        "run", "corridor:Faulty", "--kwargs", json.dumps({"fault": fault}), "--timeout", timeout, *JSON
    )
    (result,) = json.loads(done.stdout)["results"]
    said = " ".join([*result["problems"], *(finding["message"] for finding in result["findings"])])
    assert done.returncode in (1, 2)
    assert told in said.lower() and "bug in rewardlint" not in said


def test_the_flaw_is_found_in_spite_of_bad_manners(cli):
    done = cli("run", "corridor:Unruly", *JSON)
    (result,) = json.loads(done.stdout)["results"]
    assert [each["rule"] for each in result["findings"] if each["severity"] == "error"] == ["reward-loop"]
    assert done.returncode == 1 and "noise" not in done.stderr


def test_an_ignored_seed_does_not_hide_the_flaw(cli):
    (result,) = json.loads(cli("run", "corridor:Unseeded", *JSON).stdout)["results"]
    assert result["rules"]["reward-loop"] == "failed"


def test_a_witness_replays_whatever_the_hash_seed(cli):
    def hashing(seed):
        return {"env": os.environ | {"PYTHONHASHSEED": seed}}

    cli("run", "corridor:MovesFromASet", "--timeout", "300", *JSON, **hashing("1"))
    (witness,) = Path("rewardlint-report/witnesses").iterdir()
    code = f"import rewardlint; assert rewardlint.replay('{witness}').holds"
    subprocess.run([sys.executable, "-c", code], check=True, **hashing("2"))


def test_ctrl_c_leaves_no_process_and_no_report(folder, outside, monkeypatch, eventually, is_gone):
    monkeypatch.setenv("HANGING", str(outside / "hanging"))
    command = [sys.executable, "-m", "rewardlint", "run", "corridor:Faulty", "--kwargs", '{"fault": "hang"}']
    interruptible = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=interruptible) as run:
        eventually((outside / "hanging").exists)
        family = [child.pid for child in psutil.Process(run.pid).children(recursive=True)]
        run.send_signal(signal.SIGINT)
        assert "Traceback" not in run.communicate(timeout=20)[1]
    assert run.returncode == 130 and not Path("rewardlint-report").exists()
    eventually(lambda: all(map(is_gone, family)), seconds=20)
