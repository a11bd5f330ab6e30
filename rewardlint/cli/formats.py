"""Standard output in the format that was asked for."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from rich.console import Console

from rewardlint.cli.streams import complain, output, write
from rewardlint.commands.session import nothing_linted
from rewardlint.config.settings import Format, Settings
from rewardlint.evidence.base import Record
from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.report import ReportData
from rewardlint.reports import github, json_file, junit, sarif, terminal
from rewardlint.verdict import catalog

R = TypeVar("R", bound=Record)


def show_report(report: ReportData, settings: Settings) -> None:
    # The text report lists its own problems, unless they are all that it has.
    if settings.format != "text" or nothing_linted(report):
        for result in report.results:
            for problem in result.problems:
                complain(problem if len(report.results) == 1 else f"{result.target}: {problem}")
    match settings.format:
        case "text" if not nothing_linted(report):
            _print(lambda console: terminal.print_report(report, console, settings.out))
        case "json":
            write(json_file.render_json(report))
        case "sarif":
            applied = (rule for result in report.results for rule in result.rules)
            write(sarif.render_sarif(report, catalog.pages(applied)))
        case "junit":
            write(junit.render_junit(report))
        case "github":
            write(github.render_annotations(report))
            _add_step_summary(report)


def text_or_json(options: Settings, project: Settings) -> Format:
    """For the commands that have only these two. A project's CI format means text to them."""
    if options.format not in ("text", "json"):
        raise RewardlintError(f"This command prints text or json, not {options.format}.")
    return "json" if project.overlay(options).format == "json" else "text"


def show_record(record: R, chosen: Format, print_text: Callable[[R, Console], None]) -> None:
    if chosen == "json":
        write(
            json.dumps(json_file.nulls_for_nan(record.model_dump(mode="json", by_alias=True)), indent=2)
            + "\n"
        )
    else:
        _print(lambda console: print_text(record, console))


def _print(draw: Callable[[Console], None]) -> None:
    console = Console(file=output(), highlight=False)
    with console.capture() as captured:
        draw(console)
    write(captured.get())


def _add_step_summary(report: ReportData) -> None:
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with Path(path).open("a", encoding="utf-8") as summary:
                summary.write(github.render_step_summary(report))
        except OSError as error:
            raise RewardlintError(f"Cannot write the step summary to {path}: {error.strerror}.") from None
