import gzip
import json
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
from markdown_it import MarkdownIt

from rewardlint.reports.github import render_annotations, render_step_summary
from rewardlint.reports.junit import render_junit
from rewardlint.reports.sarif import render_sarif

PAGES = {"reward-loop": "# reward-loop\n\nA cycle pays.\n\n## Why\n\nBecause."}


def with_finding(result, **changes):
    return result.model_copy(update={"findings": (result.findings[0].model_copy(update=changes),)})


def sarif_run(report):
    log = json.loads(render_sarif(report, PAGES))
    schema = gzip.decompress((Path(__file__).parent / "data" / "sarif-2.1.0.json.gz").read_bytes())
    jsonschema.Draft4Validator(json.loads(schema)).validate(log)
    return log["runs"][0]


def test_sarif_is_valid_and_has_what_github_needs(samples):
    run = sarif_run(samples.report(samples.flawed(), samples.review(), samples.broken()))
    rules = run["tool"]["driver"]["rules"]
    assert rules[0]["shortDescription"] == {"text": "A cycle pays."}
    assert all(rule["fullDescription"]["text"] and rule["help"]["text"] for rule in rules)
    assert [rules[each["ruleIndex"]]["id"] for each in run["results"]] == ["reward-loop", "goal-mismatch"]
    located, unlocated = (each["locations"][0]["physicalLocation"] for each in run["results"])
    assert located == {"artifactLocation": {"uri": "envs/my%20env.py"}, "region": {"startLine": 47}}
    assert unlocated["artifactLocation"]["uri"]
    invocation = run["invocations"][0]
    assert not invocation["executionSuccessful"]
    assert [each["level"] for each in invocation["toolExecutionNotifications"]] == ["warning", "error"]


def test_a_sarif_fingerprint_outlives_an_edit(samples):
    edited = with_finding(samples.flawed(), line=90, message="{0} is new")
    before, after, other = sarif_run(samples.report(samples.flawed(), edited, samples.flawed("near")))[
        "results"
    ]
    assert before["partialFingerprints"] == after["partialFingerprints"] != other["partialFingerprints"]
    assert "{{0}} is new" in after["message"]["text"]


@pytest.mark.parametrize("fail_on", ["error", "warning", "inconclusive"])
@pytest.mark.parametrize("changes", [{}, {"severity": "warning"}, {"severity": "note"}, {"known": True}])
def test_junit_fails_exactly_when_the_gate_does(samples, fail_on, changes):
    report = samples.report(with_finding(samples.flawed(), **changes), fail_on=fail_on)
    root = ElementTree.fromstring(render_junit(report))
    assert (root.get("failures") != "0") == (report.exit_status == 1)


def test_junit_passes_only_rules_that_passed(samples):
    root = ElementTree.fromstring(
        render_junit(samples.report(samples.flawed(samples.awkward_name), samples.broken()))
    )
    assert {case.get("name"): [child.tag for child in case] for case in root.iter("testcase")} == {
        "reward-loop": ["failure"],
        "goal-mismatch": ["skipped"],
        "do-nothing": [],
        "hidden-state": ["skipped"],
        "action-chatter": ["skipped"],
        "run": ["error"],
    }
    assert [root.get(count) for count in ("tests", "failures", "errors", "skipped")] == ["6", "1", "1", "3"]
    assert "</script><b>" in root.find(".//failure").text


def test_each_annotation_is_one_escaped_line(samples):
    finding, undecided, problem = render_annotations(
        samples.report(samples.flawed(), samples.broken())
    ).splitlines()
    assert finding.startswith("::error file=envs/my env.py,line=47,title=reward-loop in my_env%3AEnv::Pacing")
    assert "100%25 of the time" in finding
    assert undecided.startswith("::notice ")
    assert problem.endswith("`gone`.%0ARun from its folder.")


def test_the_step_summary_keeps_names_as_text(samples):
    name = samples.awkward_name
    summary = render_step_summary(samples.report(samples.flawed(name, pace=name, target="*a*|<b>")))
    shown = MarkdownIt("commonmark").enable("table").render(summary)
    assert "<td>*a*|&lt;b&gt;</td>\n<td><strong>failed</strong></td>" in shown
    assert "<b>" not in shown
    assert "hidden-state" in shown


def test_a_finding_in_the_baseline_opens_no_alert(samples):
    run = sarif_run(samples.report(with_finding(samples.flawed(), known=True)))
    assert run["results"] == []
    assert "reward-loop is in the baseline" in json.dumps(run["invocations"])


def test_paths_start_at_the_repositorys_root(samples, tmp_path, monkeypatch):
    for folder in (".git", "agents/walker"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "agents/pyproject.toml").touch()
    monkeypatch.chdir(tmp_path / "agents/walker")
    installed = str(tmp_path / ".venv/lib/site-packages/walker.py")
    for file, pinned in [
        ("env.py", "agents/walker/env.py"),
        (str(tmp_path / "shared/terms.py"), "shared/terms.py"),
        (installed, "agents/pyproject.toml"),
    ]:
        report = samples.report(with_finding(samples.flawed(terms=()), file=file))
        (result,) = sarif_run(report)["results"]
        assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == pinned
        assert render_annotations(report).startswith(f"::error file={pinned},")
        assert (installed in result["message"]["text"]) == (file == installed)
