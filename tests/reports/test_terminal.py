import io
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console

from rewardlint.evidence.findings import Cure
from rewardlint.evidence.numbers import number, percent
from rewardlint.reports.terminal import print_report
from rewardlint.reports.wording import cure_sentence


def printed(report, out=None):
    console = Console(width=80, file=io.StringIO())
    print_report(report, console, out)
    return console.file.getvalue()


def rows(text):
    return [line.split() for line in text.splitlines()]


def test_a_finding_shows_its_line_and_how_to_replay_it(samples):
    text = printed(samples.report(samples.flawed()), Path("my out"))
    assert "  --> envs/my env.py:47\n   |\n47 | reward += closer[0]\n   | ^^^^^^^^^^^^^^^^^^^\n" in text
    assert "= help: Charge for moving away." in text
    assert cure_sentence(samples.flawed().findings[0].cure) in " ".join(text.split())
    assert "rewardlint replay 'my out/witnesses/reward-loop.json'" in text
    assert "Failed my_env:Env: 1 error, 1 rule inconclusive" in text


def test_behaviours_are_ranked_and_split_by_term(samples):
    table = rows(printed(samples.report(samples.flawed())))
    start = table.index(["behaviour", "steps", "goal", "return", "value", "closer", "goal", "time"])
    assert [row[0] for row in table[start + 1 : start + 4]] == ["pace", "finish", "idle"]
    assert table[start + 2] == ["finish", "8", "100%", "17.2", "16.3", "7.73", "9.32", "-0.773"]


def test_every_rule_and_unreached_term_is_listed(samples):
    result = samples.flawed()
    text = printed(samples.report(result))
    assert all(rule in text.partition("\nRules")[2] for rule in result.rules)
    assert "hidden-state: No observation came twice" in text
    assert ["lava", "not", "reached", "envs/my", "env.py:52"] in rows(text)


def test_forty_terms_fit_in_80_columns_and_still_add_up(samples):
    text = printed(samples.report(samples.noisy(steps=20)))
    assert max(map(len, text.splitlines())) <= 80
    assert text.isascii()
    value, *parts = map(float, next(row for row in rows(text) if row[:2] == ["policy", "3"])[5:])
    assert len(parts) >= 3
    assert sum(parts) == pytest.approx(value, rel=0.01)


def test_names_are_not_markup_or_escape_codes(samples):
    text = printed(samples.report(samples.flawed(closer=samples.awkward_name, pace="[bold]:smile:")))
    assert "\x1b" not in text
    assert samples.awkward_name.replace("\x1b", r"\x1b") in text
    assert "[bold]:smile:" in text


def test_a_broken_target_is_not_a_pass(samples):
    text = printed(samples.report(samples.sound(), samples.broken()))
    assert "problem: There is no module `gone`." in text
    assert text.endswith("Passed my_env:Env: no findings\nIncomplete gone:Env: 1 problem\n")


def test_a_review_compares_early_with_late(samples):
    assert ["success", "100%", "97%", "9%"] in rows(printed(samples.report(samples.review())))


@pytest.mark.parametrize(
    ("factor", "words"),
    [
        (0.18, "less than 0.18."),
        (0.99999, "less than 0.999."),
        (1.0001, "more than 1.01."),
        (3, "more than 3."),
        (0, "removed"),
        (-2.001, "less than -2.01, which flips"),
    ],
)
def test_a_cure_says_which_way_to_go(factor, words):
    assert words in cure_sentence(Cure(term="x", factor=factor))


@settings(derandomize=True)
@given(st.floats(-1e300, 1e300, allow_subnormal=False))
def test_figures_are_short_and_keep_three_digits(value):
    assert len(number(value)) <= 10
    assert float(number(value).replace(",", "")) == pytest.approx(value, rel=0.00501, abs=0)


def test_rare_events_do_not_round_to_never():
    assert [percent(part) for part in (0, 0.001, 0.999, 1, None)] == ["0%", "<1%", ">99%", "100%", "-"]
