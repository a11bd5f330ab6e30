"""A team's own rule: the one that docs/plugins.md shows, run as it stands there."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import rewardlint
from rewardlint.evidence.errors import RewardlintError

ROOT = Path(__file__).parents[2]
DOC = (ROOT / "docs" / "plugins.md").read_text(encoding="utf-8")
EXAMPLE = re.search(r"```python\n(.*?)```", DOC, re.S)[1]
LOG = pd.DataFrame({"episode": range(40), "reward/speed": 8.0, "reward/fuel": -2.0, "reward": 6.0})


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    (tmp_path / "team_rules.py").write_text(EXAMPLE)
    shutil.copy(ROOT / "tests" / "run" / "data" / "lane.py", tmp_path)
    LOG.to_csv(tmp_path / "terms.csv", index=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    sys.modules.pop("team_rules", None)


def cli(*arguments):
    command = [sys.executable, "-m", "rewardlint", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


def flagged(report):
    return [(f.terms, f.message) for f in report.findings if f.rule == "term-share"]


def test_an_error_of_the_rule_fails_the_gate_and_points_at_the_term(project):
    (project / "team_rules.py").write_text(EXAMPLE.replace('"warning"', '"error"'))
    done = cli("run", "lane:Lane", "--plugins=team_rules", "--effort=quick", "--jobs=1", "--timeout=900",
               "--format=sarif")  # fmt: skip
    assert done.returncode == 1, done.stderr
    (run,) = json.loads(done.stdout)["runs"]
    (rule,) = (rule for rule in run["tool"]["driver"]["rules"] if rule["id"] == "term-share")
    assert "No term is above 30%" in rule["shortDescription"]["text"]
    (result,) = json.loads((project / "rewardlint-report" / "report.json").read_text())["results"]
    large = {term["name"]: term["line"] for term in result["terms"] if term["share"] > 0.3}
    ours = [finding for finding in result["findings"] if finding["rule"] == "term-share"]
    assert large and {f["terms"][0]: f["line"] for f in ours} == large
    assert {f["severity"] for f in ours} == {"error"}
    assert "term-share" in (project / "rewardlint-report" / "report.html").read_text(encoding="utf-8")


def test_it_judges_logs_only_while_it_is_switched_on(project):
    assert flagged(rewardlint.review(LOG, plugins=["team_rules"])) == [
        (("speed",), "`speed` is 80% of the reward.")
    ]
    assert "term-share" not in rewardlint.review(LOG).results[0].rules


def test_ignores_and_baselines_apply(project):
    settings = {"plugins": ["team_rules"], "select": ["term-share"], "fail_on": "warning"}
    assert not rewardlint.review("terms.csv", out="before", **settings).ok
    assert rewardlint.review("terms.csv", baseline="before/report.json", **settings).ok
    assert rewardlint.review("terms.csv", ignore=["term-share:speed"], **settings).ok
    assert not rewardlint.review("terms.csv", ignore=["term-share:fuel"], **settings).ok


@pytest.mark.parametrize("form", ["text", "junit", "github"])
def test_formats_show_it(project, form):
    done = cli("review", "terms.csv", "--plugins", "team_rules.py", "--format", form)
    assert "term-share" in done.stdout and "80%" in done.stdout.replace("%25", "%"), done.stderr


def test_the_project_file_names_it_for_a_command_run_in_a_subfolder(project, monkeypatch):
    (project / "pyproject.toml").write_text('[tool.rewardlint]\nplugins = ["team_rules"]\n')
    (project / "deeper").mkdir()
    monkeypatch.chdir(project / "deeper")
    assert cli("explain", "term-share").stdout == "# term-share\n\nNo term is above 30% of the reward.\n"


def test_an_installed_package_brings_it_through_its_entry_point(project):
    group, entry = re.search(r'entry-points\."(.*)"]\n(.*)', DOC).groups()
    (installed := project / "team-1.0.dist-info").mkdir()
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: team\nVersion: 1.0\n")
    (installed / "entry_points.txt").write_text(f"[{group}]\n" + entry.replace('"', ""))
    sys.path.append(str(project))
    assert flagged(rewardlint.review(LOG))


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("register(Rule", "(Rule", "registers no rule"),
        ('Rule("term-share"', 'Rule("dead-term"', "and so does rewardlint"),
        ('Rule("term-share"', 'Rule("term share"', "letters, digits and dashes"),
        ("from rewardlint.plugins", "from nowhere", "could not be loaded"),
        ("share > 0.3", "share > 1 / 0", "plugin team_rules failed"),
        ("return found", "found", "returned NoneType"),
        ('evidence, "term-share"', 'evidence, "do-nothing"', "in the name of 'do-nothing'"),
    ],
)
def test_a_mistake_in_the_plugin_is_named_and_is_no_pass(project, old, new, complaint):
    name = "mistaken_" + re.sub(r"\W", "", complaint)
    (project / f"{name}.py").write_text(EXAMPLE.replace(old, new))
    with pytest.raises(RewardlintError, match=complaint.replace("team_rules", name)):
        rewardlint.review(LOG, plugins=[name])
