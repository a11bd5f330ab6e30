"""The report as a terminal shows it."""

from pathlib import Path

from rich.console import Console
from rich.text import Text

from rewardlint.evidence.findings import Finding
from rewardlint.evidence.report import ReportData, Result, Undecided, verdict_of
from rewardlint.reports.console_text import STYLES, plain, print_heading, print_paragraph, prose, status
from rewardlint.reports.ranking import VERDICT_ORDER
from rewardlint.reports.terminal_tables import print_behaviours, print_runs, print_terms
from rewardlint.reports.wording import (
    acceptance,
    conduct_lines,
    cure_sentence,
    place,
    replay_command,
    rules_by_reason,
    run_facts,
    search_so_far,
    status_tone,
    tally,
    worst_first,
)

GUTTER_STYLE = "bold blue"


def print_report(report: ReportData, console: Console, out: Path | None = None) -> None:
    """`out` is the folder that the report's files were written to."""
    with console:
        for result in report.results:
            print_result(console, result, out)
            console.print()
        for result in report.results:
            word = verdict_of(result, report.fail_on)
            label = Text(f"{word.capitalize()} ", STYLES[status_tone(result, report.fail_on)])
            print_paragraph(console, plain(f"{result.target}: {tally(result)}"), label, indent=0)
        if out is not None:
            console.print(plain(f"Report: {out / 'report.html'}"), soft_wrap=True)


def print_result(console: Console, result: Result, out: Path | None) -> None:
    title = Text.assemble(plain(result.target, "bold"), "  ", plain(", ".join(run_facts(result)), "dim"))
    print_paragraph(console, title, indent=0)
    facts = [
        *conduct_lines(result),
        ("Reward", result.reading),
        ("Goal", result.goal),
        *(("Remark", each) for each in result.remarks),
    ]
    label_width = max(len(label) for label, _ in facts) + 2
    for label, text in facts:
        if text:
            print_paragraph(console, prose(text), Text(label.ljust(label_width), "dim"))
    for problem in result.problems:
        console.print()
        # Unwrapped, since it may hold a traceback.
        console.print(Text("problem: ", STYLES["error"]) + prose(problem), soft_wrap=True)
    for finding in worst_first(result):
        console.print()
        print_finding(console, finding, out)
    if result.undecided:
        console.print()
        print_undecided(console, result.undecided)
    print_behaviours(console, result)
    print_runs(console, result)
    print_terms(console, result)
    print_rules(console, result)


def print_finding(console: Console, finding: Finding, out: Path | None) -> None:
    style = STYLES[finding.severity]
    title = plain(f"{finding.severity}[{finding.rule}]{' (in the baseline)' if finding.known else ''}", style)
    print_paragraph(console, Text.assemble(title, ": ", prose(finding.message)), indent=0)
    margin = len(str(max([finding.line or 0, *(each.line for each in finding.related)])))
    if finding.file:
        print_pointer(console, "-->", plain(place(finding.file, finding.line)), margin)
    if finding.excerpt:
        print_excerpt(console, finding.excerpt, finding.line, margin, style)
    for related in finding.related:
        print_pointer(console, ":::", prose(f"{place(related.file, related.line)}: {related.label}"), margin)
        if related.excerpt:
            print_excerpt(console, related.excerpt, related.line, margin)
    notes = {
        "evidence": finding.ground,
        "explains": ", ".join(finding.symptoms),
        "help": finding.advice,
        "cure": cure_sentence(finding.cure) if finding.cure else "",
    }
    for label, note in notes.items():
        if note:
            print_paragraph(console, prose(note), note_label(label), indent=margin + 1)
    if command := replay_command(finding, out):
        # Unwrapped, so that it can be copied.
        console.print(Text(" " * (margin + 1)) + note_label("replay") + plain(command), soft_wrap=True)


def print_undecided(console: Console, undecided: Undecided) -> None:
    print_paragraph(console, Text.assemble(status("undecided"), ": ", prose(undecided.reason)), indent=0)
    if undecided.progress:
        print_paragraph(console, plain(search_so_far(undecided)), note_label("search"))
    print_paragraph(console, prose(undecided.advice), note_label("help"))
    print_paragraph(console, prose(acceptance(undecided)), note_label("gate"))


def print_pointer(console: Console, arrow: str, where: Text, margin: int) -> None:
    console.print(Text.assemble((f"{'':{margin}}{arrow} ", GUTTER_STYLE), where), soft_wrap=True)


def note_label(label: str) -> Text:
    return Text.assemble(("= ", GUTTER_STYLE), (f"{label}: ", "bold"))


def print_excerpt(console: Console, excerpt: str, line: int | None, margin: int, style: str = "") -> None:
    """The source line in a gutter. With a style, it is underlined."""
    blank = Text(f"{'':{margin}} |", GUTTER_STYLE)
    pieces = plain(excerpt.strip()).wrap(console, max(console.width - blank.cell_len - 1, 20))
    if style:
        console.print(blank)
    for index, piece in enumerate(pieces):
        piece.rstrip()
        gutter = Text(f"{line:{margin}} |", GUTTER_STYLE) if line and index == 0 else blank
        console.print(Text.assemble(gutter, " ", piece), soft_wrap=True)
    if style:
        carets = "^" * max(piece.cell_len for piece in pieces)
        console.print(Text.assemble(blank, " ", (carets, style)), soft_wrap=True)


def print_rules(console: Console, result: Result) -> None:
    if not result.rules:
        return
    print_heading(console, "Rules")
    for verdict in VERDICT_ORDER:
        label = status(verdict)
        label.align("left", len("not-applicable") + 2)
        for reason, rules in rules_by_reason(result, verdict).items():
            names = plain(", ".join(rules))
            print_paragraph(console, names + prose(f": {reason}", "dim") if reason else names, label)
