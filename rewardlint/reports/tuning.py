"""The terminal's account of `tune`."""

from rich.console import Console
from rich.text import Text

from rewardlint.evidence.numbers import counted, number, percent
from rewardlint.evidence.tuning import Tuning
from rewardlint.reports.console_text import (
    INDENT,
    new_table,
    plain,
    print_heading,
    print_indented,
    print_paragraph,
    prose,
    status,
)
from rewardlint.reports.wording import place, short_place


def print_tuning(tuning: Tuning, console: Console) -> None:
    print_heading(console, tuning.target, f"({counted(tuning.rounds, 'round')})")
    for finding in tuning.before:
        terms = ", ".join(f"`{term}`" for term in finding.terms)
        print_paragraph(
            console, Text.assemble(status(finding.severity), " ", prose(f"{finding.rule} {terms}"))
        )
    _print_changes(console, tuning)
    _print_behaviours(console, tuning)
    _print_limits(console, tuning)
    for obstacle in tuning.obstacles:
        detail = " ".join(filter(None, [obstacle.rule, place(obstacle.file, obstacle.line)]))
        print_heading(console, "Weights cannot help", detail)
        print_paragraph(console, prose(obstacle.reason))
        if obstacle.remedy:
            print_paragraph(console, prose(obstacle.remedy), label="Fix: ")
    if tuning.changes and tuning.after:
        print_heading(console, "Still reported")
        for finding in tuning.after:
            print_paragraph(
                console, prose(f"{finding.rule}: {finding.message}"), status(finding.severity) + " "
            )
    _print_verdict(console, tuning)


def _print_changes(console: Console, tuning: Tuning) -> None:
    if not tuning.changes:
        return
    table = new_table("term", "factor", "weight", "new weight", "from", numeric=range(1, 4))
    for change in tuning.changes:
        new = None if change.weight is None else change.weight * change.factor
        cells = [
            f"{change.factor:g}",
            number(change.weight),
            number(new),
            short_place(change.file, change.line),
        ]
        table.add_row(plain(change.term, "cyan"), *map(plain, cells))
    print_heading(console, "Weights", "(multiply each term by its factor)")
    print_indented(console, table)


def _print_behaviours(console: Console, tuning: Tuning) -> None:
    if not tuning.behaviours:
        return
    table = new_table("", "behaviour", "goal", "before", "after", numeric=range(2, 5))
    for each in tuning.behaviours:
        figures = percent(each.success_rate), number(each.before), number(each.after)
        table.add_row(status(each.part), plain(each.name), *figures)
    print_heading(console, "Values", "(best: the best paid that a new search found)")
    print_indented(console, table)


def _print_limits(console: Console, tuning: Tuning) -> None:
    if not tuning.limits:
        return
    table = new_table("term", "limit", "before", "after", "episodes", numeric=range(1, 5))
    for limit in tuning.limits:
        rates = f"{100 * limit.allowed:g}%", percent(limit.before), percent(limit.after)
        table.add_row(plain(limit.term, "cyan"), *rates, str(limit.episodes))
    print_heading(console, "Violations", "(episodes of the best-paid behaviour)")
    print_indented(console, table)
    for limit in tuning.limits:
        # The rule of three: with no event in n trials, 3 / n bounds the rate at 95% confidence.
        if limit.allowed * limit.episodes < 3:
            doubt = f"So few episodes cannot show a rate this low. Watch `{limit.term}` in training."
            print_paragraph(console, prose(doubt, "dim"))


def _print_verdict(console: Console, tuning: Tuning) -> None:
    if not tuning.repaired:
        print_heading(console, "Not repaired.")
    elif not tuning.changes:
        print_heading(console, "No weight needs to change.")
    else:
        print_heading(console, "Repaired.", "Your code is unchanged. Confirmed on a fresh seed by:")
        console.print(plain(" " * INDENT + tuning.command), soft_wrap=True)
