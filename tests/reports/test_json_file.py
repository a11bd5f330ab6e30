import json
import math

import pytest

from rewardlint.evidence.errors import RewardlintError
from rewardlint.reports.html import render_html
from rewardlint.reports.json_file import load_report, render_json


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_what_is_written_loads_again(samples, tmp_path, encoding):
    text = render_json(samples.report(samples.flawed(closer="näher"), samples.review(), samples.broken()))
    file = tmp_path / "report.json"
    file.write_text(text, encoding=encoding, newline="\r\n")
    assert render_json(load_report(file)) == text
    assert json.loads(text)["schema"] == 1
    assert json.loads(text)["results"][0]["behaviours"][0]["return"] == pytest.approx(-10)


def test_figures_that_are_not_finite_are_null_and_load_again(samples, tmp_path):
    unknown = {
        "total": math.nan,
        "value": math.inf,
        "interval": (math.nan, 1.0),
        "term_values": {"time": math.nan},
    }
    first, *others = samples.flawed().behaviours
    text = render_json(samples.report(samples.flawed(behaviours=[first.model_copy(update=unknown), *others])))
    assert json.loads(text, parse_constant=pytest.fail)["results"][0]["behaviours"][0]["return"] is None
    file = tmp_path / "report.json"
    file.write_text(text)
    assert render_json(load_report(file)) == text
    assert "reward-loop" in render_html(load_report(file))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "Cannot read"),
        (b"", "is not JSON"),
        (b"\x80\x04pickle", "is not JSON"),
        (b"[]", "not a rewardlint report"),
        (b'{"results": []}', "not a rewardlint report"),
        (b'{"schema": 2}', "Upgrade rewardlint-gym"),
        (b'{"schema": 1, "results": [{}]}', "damaged at results.0.target"),
    ],
)
def test_a_bad_file_gets_one_clear_message(tmp_path, content, words):
    file = tmp_path / "old.json"
    if content is not None:
        file.write_bytes(content)
    with pytest.raises(RewardlintError, match=words):
        load_report(file)
