"""GitHub Actions: annotations for standard output, and Markdown for the step summary."""

import re

from rewardlint.evidence.findings import Finding
from rewardlint.evidence.numbers import number, percent
from rewardlint.evidence.report import EXIT_STATUS, FailOn, ReportData, Result, exit_status, verdict_of
from rewardlint.reports.anchors import anchor, anchored_text
from rewardlint.reports.ranking import ranked_behaviours
from rewardlint.reports.wording import (
    code_spans,
    conduct_lines,
    finding_text,
    open_rules,
    place,
    printable,
    tally,
    undecided_text,
    worst_first,
)

COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})
PROPERTY_ESCAPES = MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})
MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|~&#$@!]|:(?=\S)")


def render_annotations(report: ReportData) -> str:
    return "".join(line for result in report.results for line in annotations(result, report.fail_on))


def annotations(result: Result, fail_on: FailOn) -> list[str]:
    lines = [command("error", problem, title=f"rewardlint: {result.target}") for problem in result.problems]
    for finding in worst_first(result):
        file, line = anchor(result, finding)
        lines.append(
            command(
                "notice" if finding.known else COMMANDS[finding.severity],
                anchored_text(finding),
                file=file,
                line=str(line),
                title=f"{finding.rule} in {result.target}{' (in the baseline)' if finding.known else ''}",
            )
        )
    if result.undecided:
        level = "error" if exit_status(result, fail_on) == EXIT_STATUS["undecided"] else "notice"
        lines.append(command(level, undecided_text(result.undecided), title=f"{result.target} is undecided"))
    # One annotation for them all, since GitHub shows only ten of each level for a step.
    if inconclusive := open_rules(result):
        text = "\n".join(f"{rule}: {reason}" for rule, reason in inconclusive.items())
        level = "error" if fail_on == "inconclusive" else "notice"
        lines.append(command(level, text, title=f"Inconclusive rules in {result.target}"))
    return lines


def command(level: str, text: str, **properties: str) -> str:
    listed = (f"{key}={printable(value).translate(PROPERTY_ESCAPES)}" for key, value in properties.items())
    return f"::{level} {','.join(listed)}::{printable(text).translate(MESSAGE_ESCAPES)}\n"


def render_step_summary(report: ReportData) -> str:
    overview = table(
        ["Target", "Verdict", "Found"],
        [
            [literal(result.target), f"**{verdict_of(result, report.fail_on)}**", tally(result)]
            for result in report.results
        ],
    )
    blocks = ["## rewardlint", overview, *(block for result in report.results for block in section(result))]
    return "\n\n".join(filter(None, blocks)) + "\n"


def section(result: Result) -> list[str]:
    return [
        f"### {literal(result.target)}",
        *(f"**{label}{':' * label[-1].isalpha()}** {prose(text)}" for label, text in conduct_lines(result)),
        f"**Reward:** {prose(result.reading)}" if result.reading else "",
        f"**Goal:** {prose(result.goal)}" if result.goal else "",
        *(f"**Problem:** {prose(problem)}" for problem in result.problems),
        *map(describe, worst_first(result)),
        f"**Undecided:** {prose(undecided_text(result.undecided))}" if result.undecided else "",
        "\n".join(f"- **inconclusive** {rule}: {prose(why)}" for rule, why in open_rules(result).items()),
        behaviour_table(result) if result.behaviours else "",
    ]


def describe(finding: Finding) -> str:
    where = f" at {literal(place(finding.file, finding.line))}" if finding.file else ""
    known = " (in the baseline)" if finding.known else ""
    return f"**{finding.severity}: {finding.rule}**{where}{known}<br>{prose(finding_text(finding))}"


def behaviour_table(result: Result) -> str:
    rows = [
        [literal(each.name), number(each.value), number(each.total), literal(percent(each.success_rate))]
        for each in ranked_behaviours(result)
    ]
    listed = table(["Behaviour", "Value", "Return", "Goal reached"], rows)
    return f"<details><summary>Behaviours</summary>\n\n{listed}\n\n</details>"


def table(headers: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headers, ["---"] * len(headers), *rows])


def literal(text: str) -> str:
    return MARKDOWN_SYNTAX.sub(r"\\\g<0>", printable(text)).replace("\n", "<br>")


def prose(text: str) -> str:
    return "".join(
        f"`{piece}`" if is_code else literal(piece) for piece, is_code in code_spans(printable(text))
    )
