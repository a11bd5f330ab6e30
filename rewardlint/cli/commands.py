"""What each command does. Each returns its exit status."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from rewardlint.cli.formats import show_record, show_report, text_or_json
from rewardlint.cli.progress import show_progress
from rewardlint.commands import session
from rewardlint.commands.suite import report_settings
from rewardlint.config.project import Project, load_project
from rewardlint.config.settings import Settings
from rewardlint.reports.json_file import load_report

DEFAULT_OUT = Path("rewardlint-report")


def run(targets: list[str], given: dict[str, Any]) -> int:
    project, options = _configure(given)
    settings = report_settings(project.entries(targets, options))
    with show_progress() as progress:
        report = session.lint_targets(project, targets, options, progress)
    show_report(report, settings)
    return report.exit_status


def review(logs: list[str], given: dict[str, Any]) -> int:
    project, options = _configure(given)
    settings = project.review_settings(options)
    report = session.review_logs(project, logs, settings)
    show_report(report, settings)
    return report.exit_status


def solve(target: str, given: dict[str, Any]) -> int:
    from rewardlint.reports.solution import print_solved

    project, options = _configure(given)
    chosen = text_or_json(options, project.shared)
    show_record(session.solve_target(project, target, options), chosen, print_solved)
    return 0


def replay(witness: Path, gif: Path | None, given: dict[str, Any]) -> int:
    from rewardlint.reports.ledger import print_replay

    project, options = _configure(given)
    chosen = text_or_json(options, project.shared)
    replayed = session.replay_witness(project, witness, gif)
    show_record(replayed, chosen, print_replay)
    return 0 if replayed.holds else 1


def tune(target: str, given: dict[str, Any]) -> int:
    from rewardlint.reports.tuning import print_tuning

    project, options = _configure(given)
    chosen = text_or_json(options, project.shared)
    with show_progress() as progress:
        tuning = session.tune_target(project, target, options, progress)
    show_record(tuning, chosen, print_tuning)
    return 0 if tuning.repaired else 1


def diff(old: Path, new: Path, given: dict[str, Any]) -> int:
    from rewardlint.reports.diff import compare, print_difference

    project, options = _configure(given)
    chosen = text_or_json(options, project.shared)
    before, after = (load_report(path / "report.json" if path.is_dir() else path) for path in (old, new))
    show_record(compare(before, after), chosen, print_difference)
    return 0


def explain(rule: str | None, given: dict[str, Any]) -> int:
    from rewardlint.cli.explain import print_explanation

    project, options = _configure(given)
    targets = (entry.settings for entry in project.targets)
    with session.applying_rules(project, options, project.shared, project.logs, *targets):
        return print_explanation(rule)


def _configure(given: dict[str, Any]) -> tuple[Project, Settings]:
    config = given.pop("config", None)
    project = load_project(config is None if config in (None, "none") else Path(config))
    return replace(project, shared=Settings(out=DEFAULT_OUT).overlay(project.shared)), Settings.parse(given)
