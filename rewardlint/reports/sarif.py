"""SARIF 2.1.0, for code scanning."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from rewardlint.evidence.findings import Finding
from rewardlint.evidence.report import ReportData, Result, verdict_of
from rewardlint.reports.anchors import anchor, anchored_text, repository_path
from rewardlint.reports.wording import open_rules, printable, undecided_text

SCHEMA_URI = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def render_sarif(report: ReportData, pages: Mapping[str, str]) -> str:
    """`pages` holds each rule's Markdown page: a title, a blank line, a one-line summary, the rest."""
    # GitHub ignores SARIF's suppressions, so a finding in the baseline would open as an alert.
    findings = [(result, each) for result in report.results for each in result.findings if not each.known]
    rules = list(dict.fromkeys([*pages, *(finding.rule for _, finding in findings)]))
    driver = {
        "name": "rewardlint",
        "version": report.version,
        "rules": [describe_rule(rule, pages.get(rule, "")) for rule in rules],
    }
    invocation = {
        "executionSuccessful": not any(result.problems for result in report.results),
        "exitCode": report.exit_status,
        "toolExecutionNotifications": [note for result in report.results for note in notifications(result)],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "results": [describe_finding(result, each, rules.index(each.rule)) for result, each in findings],
        "properties": {
            "verdicts": [
                {"target": each.target, "verdict": verdict_of(each, report.fail_on)}
                for each in report.results
            ]
        },
    }
    return json.dumps({"$schema": SCHEMA_URI, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def describe_rule(rule: str, page: str) -> dict[str, Any]:
    paragraphs = [" ".join(block.split()) for block in page.split("\n\n") if block and block[0] != "#"]
    summary = paragraphs[0] if paragraphs else rule
    return {
        "id": rule,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": f"{summary} `rewardlint explain {rule}` says more."},
        "help": {"text": page or summary, "markdown": page or summary},
    }


def describe_finding(result: Result, finding: Finding, rule_index: int) -> dict[str, Any]:
    fingerprint = json.dumps([result.target, finding.rule, *sorted(finding.terms)])
    related = [(repository_path(each.file), each) for each in finding.related]
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": message(f"{result.target}: {anchored_text(finding)}"),
        "locations": [location(*anchor(result, finding))],
        "relatedLocations": [
            location(file, each.line) | {"id": index, "message": message(each.label)}
            for index, (file, each) in enumerate(related, start=1)
            if file
        ],
        "partialFingerprints": {"rewardlint/v1": hashlib.sha256(fingerprint.encode()).hexdigest()},
        "properties": {"target": result.target, "terms": finding.terms, "witness": finding.witness},
    }


def location(file: str, line: int) -> dict[str, Any]:
    artifact = {"uri": quote(file, errors="surrogateescape")}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": line}}}


def notifications(result: Result) -> list[dict[str, Any]]:
    """What was not checked or is tolerated, so that an empty list of results is not taken for a pass."""
    notes = [("error", problem) for problem in result.problems]
    if undecided := result.undecided:
        notes.append(("note" if undecided.accepted else "error", f"Undecided. {undecided_text(undecided)}"))
    notes += [
        ("note", f"{each.rule} is in the baseline. {each.message}") for each in result.findings if each.known
    ]
    notes += [("warning", f"{rule} is inconclusive. {reason}") for rule, reason in open_rules(result).items()]
    return [{"level": level, "message": message(f"{result.target}: {text}")} for level, text in notes]


def message(text: str) -> dict[str, str]:
    # SARIF reads {0} as a placeholder and [text](target) as a link.
    return {"text": printable(text).replace("{", "{{").replace("}", "}}").replace("](", r"\](")}
