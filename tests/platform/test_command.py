import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from rewardlint.verdict import catalog

ROOT = Path(__file__).parents[2]
QUICK = ("--effort", "quick")


@pytest.mark.parametrize("arguments", [["--help"], ["--version"]])
def test_help_imports_nothing_heavy(cli, arguments):
    done = cli(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and done.stdout and "rewardlint.cli" in imported
    assert not imported & {"numpy", "pydantic", "gymnasium", "rich"}


def test_explain_shows_the_page(cli):
    assert cli("explain", "reward-loop").stdout == catalog.rules()["reward-loop"].markdown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["explain", "reward-lop"], "Did you mean 'reward-loop'"),
        (["run"], "Nothing to lint"),
        (["run", "corridor:Flawd"], "Did you mean Flawed"),
        (["run", "corridor:Faulty"], "--kwargs"),
        (["run", "corridor:Sound", "--baseline", "missing.json"], "Cannot read missing.json"),
        (["solve", "corridor:Sound", "--format", "sarif"], "text or json"),
        (["review", "missing.csv"], "missing.csv"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(cli, arguments, message):
    done = cli(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.count("error: ") == 1 and message in done.stderr and "Traceback" not in done.stderr
    assert not Path("rewardlint-report").exists()


def test_a_bug_of_ours_is_not_taken_for_a_finding(folder):
    code = "from rewardlint.cli.streams import exit_with; exit_with(lambda: print('stray') or 1 / 0)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert "bug in rewardlint" in done.stderr and "ZeroDivisionError" in done.stderr


def test_from_finding_to_baseline_to_fix(cli):
    found = cli("run", "corridor:Flawed", *QUICK, "--format", "json", "--out", "before")
    report = json.loads(found.stdout)
    assert found.returncode == 1 and report == json.loads(Path("before/report.json").read_text())
    (error,) = [each for each in report["results"][0]["findings"] if each["severity"] == "error"]
    assert (error["rule"], error["terms"]) == ("reward-loop", ["closer"])
    assert report["results"][0]["command"] == "rewardlint run corridor:Flawed --effort quick"
    witness = f"before/{error['witness']}"
    assert cli("replay", witness).returncode == 0

    source = Path("corridor.py")
    source.write_text("# Every line moves down.\n" + source.read_text())
    known = cli("run", "corridor:Flawed", *QUICK, "--baseline", "before/report.json")
    assert known.returncode == 0 and "in the baseline" in known.stdout

    source.write_text(source.read_text().replace("closer=0.5", "closer=0.0"))
    assert cli("replay", witness).returncode == 1
    assert cli("run", "corridor:Flawed", *QUICK, "--out", "after").returncode == 0
    (change,) = json.loads(cli("diff", "before", "after", "--format", "json").stdout)["targets"]
    assert "reward-loop" in [each["rule"] for each in change["fixed"]]


def test_a_broken_target_does_not_stop_the_suite(cli):
    Path("pyproject.toml").write_text(
        """
        [tool.rewardlint]
        effort = "quick"
        format = "junit"
        ignore = [{ term = "closer", target = "accepted", reason = "Known." }]
        [tool.rewardlint.targets]
        "missing:Env" = {}
        accepted = { target = "corridor:Flawed" }
        failing = { target = "corridor:Sound", kwargs = { closer = 0.5 } }
        """
    )
    done = cli("run")
    suites = ElementTree.fromstring(done.stdout)
    assert [
        (each.get("name"), each.get("errors") != "0", each.get("failures") != "0") for each in suites
    ] == [
        ("missing:Env", True, False),
        ("accepted", False, False),
        ("failing", False, True),
    ]
    assert done.returncode == 2 and "There is no module 'missing'" in done.stderr


def test_github_gets_annotations_and_a_summary(cli):
    environment = os.environ | {"GITHUB_STEP_SUMMARY": "summary.md"}
    done = cli("run", "corridor:Flawed", *QUICK, "--format", "github", env=environment)
    assert "::error file=corridor.py,line=" in done.stdout
    assert "reward-loop" in Path("summary.md").read_text()


def test_solve_prints_the_value(cli):
    solved = json.loads(
        cli("solve", "FrozenLake-v1", "--method", "policy-iteration", "--format", "json").stdout
    )
    assert solved["start_value"] == pytest.approx(0.54203, abs=1e-5)


def test_tune_prints_weights_that_pass(cli):
    done = cli("tune", "corridor:Flawed", *QUICK, "--format", "json")
    tuning = json.loads(done.stdout)
    assert (done.returncode, tuning["repaired"]) == (0, True)
    weights = [f"--weight={term}={factor}" for term, factor in tuning["weights"].items()]
    assert cli("run", "corridor:Flawed", *QUICK, *weights).returncode == 0


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on the PATH")
def test_the_documented_workflow_passes_actionlint():
    done = subprocess.run(["actionlint", ROOT / "docs/workflow.yml"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
