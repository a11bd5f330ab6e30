import json
import linecache
import os
import signal
import subprocess
import sys
import types
from pathlib import Path

import gymnasium as gym
import pandas as pd
import pytest

import rewardlint

CELL = """
import gymnasium as gym

class Treadmill(gym.Env):
    observation_space = gym.spaces.Discrete(2)
    action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return 0, {}

    def step(self, action):
        self.steps += 1
        done = bool(action == 1)
        arrival = 1.0 * done
        waiting = 0.5 * (not done)
        return int(done), arrival + waiting, done, self.steps >= 30, {"is_success": done}
"""


def evidence(report):
    return [{**result, "seconds": None} for result in report.as_json()["results"]]


@pytest.mark.parametrize("form", ["class", "factory", "instance", "id"])
def test_code_that_is_only_in_memory_is_linted_down_to_its_lines(folder, monkeypatch, form):
    """As in a notebook: no worker can import the module, and its file does not exist."""
    cell = types.ModuleType(f"cell_{form}")
    cell.__file__ = file = str(folder / "cell" / "1.py")
    monkeypatch.setitem(sys.modules, cell.__name__, cell)
    monkeypatch.setitem(linecache.cache, file, (len(CELL), None, CELL.splitlines(keepends=True), file))
    exec(compile(CELL, file, "exec"), vars(cell))
    spec = gym.envs.registration.EnvSpec("Treadmill-v0", f"{cell.__name__}:Treadmill")
    monkeypatch.setitem(gym.registry, spec.id, spec)
    made = cell.Treadmill
    target = {"class": made, "factory": lambda: made(), "instance": made(), "id": spec.id}[form]

    report = rewardlint.lint(target, effort="quick", jobs=1)
    assert report.exit_status == 1 and not report
    assert {(term.name, term.line) for term in report.results[0].terms} == {("arrival", 15), ("waiting", 16)}


def test_a_report_asserts_shows_and_saves_itself(folder):
    Path("pyproject.toml").write_text('[tool.rewardlint]\neffort = "quick"\nout = "unwanted"')
    report = rewardlint.lint("corridor:Flawed")
    assert not Path("unwanted").exists() and not Path("rewardlint-report").exists()
    with pytest.raises(AssertionError, match="reward-loop"):
        report.assert_ok()
    assert "reward-loop" in report._repr_html_()
    assert report.save("saved").is_file()
    assert json.loads(Path("saved/report.json").read_text()) == report.as_json()


def test_a_bad_target_or_setting_raises(folder):
    with pytest.raises(rewardlint.RewardlintError, match="Did you mean 'gamma'"):
        rewardlint.lint("corridor:Sound", gama=0.9)
    with pytest.raises(rewardlint.RewardlintError, match="There is no module"):
        rewardlint.lint("missing:Env", jobs=1)


def test_a_data_frame_is_reviewed(folder):
    log = pd.DataFrame({"speed": [1.0, 2.0, 4.0] * 20, "effort": [-0.5, -0.1] * 30})
    report = rewardlint.review(log.assign(reward=log.speed + log.effort), terms="speed,effort")
    assert [term.name for term in report.results[0].terms] == ["speed", "effort"]


def test_every_public_name_exists():
    assert all(getattr(rewardlint, name).__name__ == name for name in rewardlint.__all__)


def test_a_script_needs_no_main_guard_and_quick_needs_no_torch(folder):
    Path("script.py").write_text(
        Path("corridor.py").read_text()
        + "import rewardlint\nprint('once')\n"
        + "rewardlint.lint(Sound, effort='quick').assert_ok()\nassert 'torch' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, "once\n", "")


def test_the_report_is_the_same_on_any_workers_even_if_one_is_killed(folder, dask_cluster):
    survivors = [nanny.pid for nanny in dask_cluster.workers.values()]

    def kill_one_midway(target, stage, done):
        if done > 0.2 and len(survivors) == 2:
            os.kill(survivors.pop(), signal.SIGKILL)

    def lint(**settings):
        return evidence(rewardlint.lint("corridor:Flawed", effort="quick", timeout=100, **settings))

    alone = lint(jobs=1)
    assert lint(jobs=2) == alone
    assert lint(cluster=dask_cluster.scheduler_address, progress=kill_one_midway) == alone
    assert len(survivors) == 1
