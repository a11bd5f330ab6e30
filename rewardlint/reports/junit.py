"""JUnit XML: a suite for each target and a test for each rule. It fails exactly when the gate does."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rewardlint.evidence.findings import Finding
from rewardlint.evidence.report import (
    EXIT_STATUS,
    FailOn,
    ReportData,
    Result,
    exit_status,
    failing_findings,
    verdict_of,
)
from rewardlint.reports.wording import finding_text, place, printable, rule_reason, undecided_text

COUNTED_TAGS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render_junit(report: ReportData) -> str:
    root = Element("testsuites", name="rewardlint")
    root.extend([suite(result, report.fail_on) for result in report.results])
    for element in (root, *root):
        for attribute, tag in COUNTED_TAGS.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="us-ascii").decode()}\n'


def suite(result: Result, fail_on: FailOn) -> Element:
    target = printable(result.target)
    element = Element("testsuite", name=target, time=f"{result.seconds or 0:.3f}")
    SubElement(
        SubElement(element, "properties"), "property", name="verdict", value=verdict_of(result, fail_on)
    )
    if result.undecided:
        case = SubElement(element, "testcase", classname=target, name="undecided")
        tag = "failure" if exit_status(result, fail_on) == EXIT_STATUS["undecided"] else "skipped"
        add_outcome(case, tag, undecided_text(result.undecided))
    if result.problems:
        case = SubElement(element, "testcase", classname=target, name=result.kind)
        add_outcome(case, "error", "\n\n".join(result.problems))
    for rule in dict.fromkeys([*result.rules, *(finding.rule for finding in result.findings)]):
        judge(SubElement(element, "testcase", classname=target, name=printable(rule)), rule, result, fail_on)
    return element


def judge(case: Element, rule: str, result: Result, fail_on: FailOn) -> None:
    verdict = result.rules.get(rule)
    reason = f"{verdict}: {rule_reason(result, rule)}".rstrip(": ")
    failing = [finding for finding in failing_findings(result, fail_on) if finding.rule == rule]
    tolerated = [finding for finding in result.findings if finding.rule == rule and finding not in failing]
    if failing:
        add_outcome(case, "failure", "\n\n".join(map(describe, failing)))
    elif verdict == "inconclusive" == fail_on:
        add_outcome(case, "failure", reason)
    elif verdict != "passed" and not tolerated:
        add_outcome(case, "skipped", reason)
    if tolerated:
        SubElement(case, "system-out").text = "\n\n".join(map(describe, tolerated))


def add_outcome(case: Element, tag: str, text: str) -> None:
    text = printable(text)
    SubElement(case, tag, message=text.partition("\n")[0]).text = text


def describe(finding: Finding) -> str:
    return printable(
        f"{finding.severity}: {finding_text(finding)}\n{place(finding.file, finding.line)}".strip()
    )
