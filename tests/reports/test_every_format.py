"""What every format must say."""

import gzip
import io
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from rich.console import Console

from rewardlint.api import Report
from rewardlint.evidence.base import Related
from rewardlint.evidence.conduct import Conduct, Portrait
from rewardlint.evidence.report import Undecided
from rewardlint.reports.csv_files import render_csv_files
from rewardlint.reports.diff import compare, print_difference
from rewardlint.reports.github import render_annotations, render_step_summary
from rewardlint.reports.html import render_html
from rewardlint.reports.json_file import load_report, render_json
from rewardlint.reports.junit import render_junit
from rewardlint.reports.sarif import render_sarif
from rewardlint.verdict.summaries import relocated

UNDECIDED = Undecided(reason="Nothing reached the goal.", advice="Give a policy that does.")


def render_diff(report):
    console = Console(width=100, file=io.StringIO())
    before = [each.model_copy(update={"findings": (), "undecided": None}) for each in report.results]
    print_difference(compare(type(report)(results=before), report), console)
    return console.file.getvalue()


FORMATS = {
    "text": lambda report: str(Report(report)),
    "json": render_json,
    "html": render_html,
    "sarif": lambda report: render_sarif(report, {}),
    "junit": render_junit,
    "annotations": render_annotations,
    "step summary": render_step_summary,
    "diff": render_diff,
}


@pytest.mark.parametrize("name", FORMATS)
def test_undecided_is_said_with_its_reason(samples, name):
    text = FORMATS[name](samples.report(samples.sound(undecided=UNDECIDED)))
    assert "undecided" in text.lower()
    assert UNDECIDED.reason in text
    assert name == "diff" or UNDECIDED.advice in text


@pytest.mark.parametrize("accepted", [False, True])
def test_undecided_stops_the_gate_unless_it_is_accepted(samples, accepted):
    report = samples.report(samples.sound(undecided=UNDECIDED.model_copy(update={"accepted": accepted})))
    assert json.loads(render_json(report))["results"][0]["verdict"] == "undecided"
    assert render_csv_files(report)["summary.csv"].splitlines()[1].endswith(",undecided")
    assert ElementTree.fromstring(render_junit(report)).get("failures") == ("0" if accepted else "1")
    assert render_annotations(report).startswith("::notice" if accepted else "::error")
    if accepted:
        Report(report).assert_ok()
    else:
        with pytest.raises(AssertionError, match=UNDECIDED.reason):
            Report(report).assert_ok()


@pytest.mark.parametrize("name", FORMATS)
def test_a_weight_that_is_defined_elsewhere_is_shown(samples, name):
    weight = Related(file="config.py", line=112, label="the weight", excerpt="    PAY = 7.25")
    finding = samples.flawed().findings[0].model_copy(update={"related": (weight,)})
    text = FORMATS[name](samples.report(samples.flawed(findings=(finding,))))
    assert all(part in text for part in ("config.py", "112", "the weight", "PAY = 7.25"))


def test_a_related_line_is_placed_from_the_current_folder(samples):
    weight = Related(file=str(Path("config.py").resolve()), line=112, label="the weight")
    finding = relocated(samples.flawed().findings[0].model_copy(update={"related": (weight,)}))
    assert finding.related[0].file == "config.py"


@pytest.mark.parametrize("name", ["text", "json", "html", "step summary"])
def test_what_the_best_paid_behaviour_does_comes_before_the_findings(samples, name):
    best, contrast = Portrait(behaviour="pace", does="paces."), Portrait(behaviour="finish", does="arrives.")
    conduct = Conduct(best=best, contrast=contrast, metrics=("last:laps",))
    text = FORMATS[name](samples.report(samples.flawed(conduct=conduct)))
    assert (
        text.index("paces.") < text.index("arrives.") < text.index("last:laps") < text.index("Pacing earns")
    )


def holds(new, old):
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return all(holds(*pair) for pair in zip(new, old, strict=True))
    return new == old


def test_a_report_of_the_first_release_opens_whole(tmp_path):
    stored = gzip.decompress((Path(__file__).parent / "data" / "report-0.1.0.json.gz").read_bytes())
    (tmp_path / "report.json").write_bytes(stored)
    report = load_report(tmp_path / "report.json")
    assert holds(json.loads(render_json(report)), json.loads(stored))
    assert [each.verdict for each in report.results] == ["failed", "passed"]
    assert all("reward-loop" in render(report) for render in FORMATS.values())
