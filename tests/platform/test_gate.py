from pathlib import Path

import pytest

from rewardlint.commands.suite import gated_report
from rewardlint.config.settings import Settings
from rewardlint.evidence.findings import Finding
from rewardlint.evidence.report import ReportData, Result, Undecided

LOOP = Finding(rule="reward-loop", severity="error", message="It loops.", terms=("closer",), line=47)
EXPLAINING = LOOP.model_copy(update={"symptoms": ("do-nothing", "goal-mismatch")})


def result(*findings, target="a:Env", **rules):
    failed = {rule: "failed" for each in findings for rule in (each.rule, *each.symptoms)}
    verdicts = {"reward-loop": "passed", "dead-term": "passed"} | failed | rules
    return Result(target=target, rules=verdicts, findings=findings)


def gate(*results, old=None, whole_suite=False, **values):
    settings = Settings.parse({"baseline": "old.json"} | values if old else values)
    return gated_report([(each, settings) for each in results], {settings.baseline: old}, whole_suite)


def ignore(**keys):
    return [{"reason": "On purpose.", **keys}]


def unused(report):
    return [remark for each in report.results for remark in each.remarks if remark.startswith("Unused")]


@pytest.mark.parametrize(
    ("keys", "status"),
    [
        ({"rule": "reward-loop"}, 0),
        ({"term": "closer"}, 0),
        ({"rule": "reward-loop", "term": "closer", "target": "a:*"}, 0),
        ({"rule": "reward-loop", "term": "effort"}, 1),
        ({"rule": "reward-loop", "target": "b:Env"}, 1),
        ({"rule": "dead-term"}, 1),
    ],
)
def test_an_ignore_matches_by_rule_term_and_target_or_is_reported(keys, status):
    report = gate(result(LOOP), ignore=ignore(**keys), whole_suite=True)
    assert report.exit_status == len(unused(report)) == status
    assert report.results[0].rules["reward-loop"] == ("failed" if status else "ignored")
    assert report.results[0].reasons.get("reward-loop") == (None if status else "On purpose.")


def test_ignoring_one_term_leaves_the_rule_failed_on_another():
    other = LOOP.model_copy(update={"terms": ("coins",)})
    (gated,) = gate(result(LOOP, other), ignore="reward-loop:closer").results
    assert (gated.findings, gated.rules["reward-loop"]) == ((other,), "failed")


def test_ignoring_a_cause_accepts_its_symptoms_and_says_so():
    report = gate(result(EXPLAINING), ignore=ignore(rule="reward-loop"))
    (gated,) = report.results
    assert (report.exit_status, gated.rules["do-nothing"]) == (0, "ignored")
    assert "symptom of reward-loop" in gated.reasons["do-nothing"]
    assert gated.remarks == (
        "Ignored: error reward-loop on `closer`, and with it do-nothing, goal-mismatch. On purpose.",
    )


@pytest.mark.parametrize("values", [{"ignore": "scale-mismatch"}, {"select": "do-nothing,goal-mismatch"}])
def test_neither_a_tolerated_warning_nor_an_unselected_cause_hides_an_error(values):
    report = gate(result(EXPLAINING.model_copy(update={"rule": "scale-mismatch"})), **values)
    (finding,) = report.results[0].findings
    assert (finding.rule, finding.symptoms, report.exit_status) == ("do-nothing", ("goal-mismatch",), 1)
    assert "scale-mismatch" in finding.message


def test_a_selected_symptom_does_not_inherit_an_error_that_it_cannot_give():
    report = gate(result(LOOP.model_copy(update={"symptoms": ("survival-bonus",)})), select="survival-bonus")
    assert [(each.rule, each.severity) for each in report.results[0].findings] == [
        ("survival-bonus", "warning")
    ]


def test_ignoring_a_symptom_leaves_its_cause():
    (finding,) = gate(result(EXPLAINING), ignore="do-nothing").results[0].findings
    assert (finding.rule, finding.symptoms) == ("reward-loop", ("goal-mismatch",))


def test_an_ignore_that_one_target_needs_is_not_unused():
    assert not unused(gate(result(target="b:Env"), result(LOOP), ignore="reward-loop"))
    assert len(unused(gate(result(target="b:Env"), result(), ignore="reward-loop"))) == 1


def test_an_ignore_that_had_no_chance_is_not_unused():
    broken = Result(target="b:Env", problems=("It does not import.",))
    assert not unused(gate(result(), broken, ignore="reward-loop"))
    assert not unused(gate(result(), ignore="reward-loop", select="dead-term"))
    assert not unused(gate(result(), ignore=ignore(rule="reward-loop", target="b:Env")))


def test_an_ignored_rule_may_be_inconclusive():
    untested = result(**{"do-nothing": "inconclusive"})
    assert gate(untested, fail_on="inconclusive").exit_status == 1
    assert gate(untested, fail_on="inconclusive", ignore="do-nothing").exit_status == 0


@pytest.mark.parametrize(
    ("before", "known"),
    [
        ({"line": 3, "message": "It earned less."}, True),
        ({"rule": "wrong-sign", "symptoms": ("reward-loop",)}, True),
        ({"severity": "warning"}, False),
        ({"terms": ("coins",)}, False),
        ({"rule": "wrong-sign"}, False),
    ],
)
def test_the_baseline_knows_a_finding_by_rule_terms_and_severity(before, known):
    report = gate(result(LOOP), old=ReportData(results=(result(LOOP.model_copy(update=before)),)))
    assert (report.results[0].findings[0].known, report.exit_status) == (known, 0 if known else 1)


def test_the_baseline_covers_neither_another_target_nor_a_second_finding():
    old = ReportData(results=(result(LOOP),))
    assert gate(result(LOOP, target="b:Env"), old=old).exit_status == 1
    assert gate(result(LOOP, LOOP), old=old).exit_status == 1


def test_a_report_saved_over_its_baseline_does_not_launder_a_new_finding():
    paths = {"out": Path("out"), "baseline": Path("out/report.json")}
    now = result(LOOP, LOOP.model_copy(update={"terms": ("coins",)}))
    report = ReportData(results=(result(LOOP),))
    for _ in range(2):
        report = gate(now, old=report, **paths)
        assert [finding.known for finding in report.results[0].findings] == [True, False]


def undecided(*findings, **keys):
    doubt = Undecided(reason="Nothing reached the goal.", advice="Give a policy.")
    return result(*findings, **keys).model_copy(update={"undecided": doubt})


def test_incomplete_outranks_failed_which_outranks_undecided():
    results = [result(), undecided(), undecided(LOOP), Result(target="b:Env", problems=("It is gone.",))]
    assert [gate(*results[:count]).exit_status for count in (1, 2, 3, 4)] == [0, 3, 1, 2]
    assert [each.verdict for each in gate(*results).results] == [
        "passed",
        "undecided",
        "failed",
        "incomplete",
    ]


def test_an_option_or_an_undecided_baseline_accepts_undecided():
    for report in (gate(undecided(), allow_undecided=True), gate(undecided(), old=gate(undecided()))):
        assert (report.results[0].verdict, report.exit_status) == ("undecided", 0)
    assert gate(undecided(), old=gate(result())).exit_status == 3
    assert gate(undecided(), old=gate(undecided(target="b:Env"))).exit_status == 3
    assert gate(undecided(LOOP), allow_undecided=True).exit_status == 1


def test_a_report_saved_over_its_baseline_does_not_launder_undecided():
    report = gate(result())
    for _ in range(2):
        report = gate(undecided(), old=report, out=Path("out"), baseline=Path("out/report.json"))
        assert report.exit_status == 3
