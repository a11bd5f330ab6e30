"""SARIF 2.1.0, for code scanning."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rewardlint.evidence.findings import Finding
from rewardlint.evidence.report import ReportData, Result
from rewardlint.reports.anchors import anchor
from rewardlint.reports.wording import finding_text, open_rules, printable

SCHEMA_URI = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def render_sarif(report: ReportData, pages: Mapping[str, str]) -> str:
    """`pages` holds each rule's Markdown page: a title, a blank line, a one-line summary, the rest."""
    findings = [(result, finding) for result in report.results for finding in result.findings]
    rules = list(dict.fromkeys([*pages, *(finding.rule for _, finding in findings)]))
    driver = {
        "name": "rewardlint",
        "version": report.version,
        "rules": [describe_rule(rule, pages.get(rule, "")) for rule in rules],
    }
    invocation = {
        "executionSuccessful": not any(result.problems for result in report.results),
        "toolExecutionNotifications": [note for result in report.results for note in notifications(result)],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "results": [describe_finding(result, each, rules.index(each.rule)) for result, each in findings],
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
    described = {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": message(f"{result.target}: {finding_text(finding)}"),
        "locations": [{"physicalLocation": physical_location(result, finding)}],
        "partialFingerprints": {"rewardlint/v1": hashlib.sha256(fingerprint.encode()).hexdigest()},
        "properties": {"target": result.target, "terms": finding.terms, "witness": finding.witness},
    }
    if finding.known:
        described["suppressions"] = [{"kind": "external", "justification": "It is in the baseline."}]
    return described


def physical_location(result: Result, finding: Finding) -> dict[str, Any]:
    file, line = anchor(result, finding)
    path = Path(file)
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")
    return {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}


def notifications(result: Result) -> list[dict[str, Any]]:
    """What was not checked, so that an empty list of results is not taken for a pass."""
    notes = [("error", problem) for problem in result.problems]
    notes += [("warning", f"{rule} is inconclusive. {reason}") for rule, reason in open_rules(result).items()]
    return [{"level": level, "message": message(f"{result.target}: {text}")} for level, text in notes]


def message(text: str) -> dict[str, str]:
    # SARIF reads {0} as a placeholder and [text](target) as a link.
    return {"text": printable(text).replace("{", "{{").replace("}", "}}").replace("](", r"\](")}
