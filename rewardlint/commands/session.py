"""What the command line and the Python API share: from settings to a gated, saved report."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rewardlint.commands import suite
from rewardlint.commands.plugins import plugin_rules
from rewardlint.config.project import Entry, Project
from rewardlint.config.settings import Settings
from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.report import ReportData
from rewardlint.reports.folder import check_folder, write_folder
from rewardlint.reports.json_file import load_report
from rewardlint.runtime.registration import with_registration
from rewardlint.verdict import catalog

if TYPE_CHECKING:
    from rewardlint.commands.replay import Replay
    from rewardlint.commands.solve import Solved
    from rewardlint.commands.tune import Tuning


def lint_targets(
    project: Project, targets: list[Any], options: Settings, progress: suite.Progress
) -> ReportData:
    entries = project.entries(list(map(with_registration, targets)), options)
    out = suite.report_settings(entries).out
    every = [entry.settings for entry in entries]
    with applying_rules(project, *every):
        baselines = _prepare(every)
        audited = []
        for entry in entries:
            with applying_rules(project, entry.settings):
                audited.append((suite.audit_entry(entry, progress), entry.settings))
        return _saved(suite.gated_report(audited, baselines, whole_suite=not targets), out)


def review_logs(project: Project, sources: Sequence[Any], settings: Settings) -> ReportData:
    with applying_rules(project, settings):
        baselines = _prepare([settings])
        result = suite.review_sources(sources, settings)
        return _saved(suite.gated_report([(result, settings)], baselines), settings.out)


def solve_target(project: Project, target: Any, options: Settings) -> "Solved":
    from rewardlint.commands import solve

    entry = single_entry(project, target, options)
    with importable(project):
        return solve.solve_target(entry.target, entry.settings, entry.settings.method, entry.settings.horizon)


def tune_target(project: Project, target: Any, options: Settings, progress: suite.Progress) -> "Tuning":
    from rewardlint.commands import tune
    from rewardlint.envs.target import target_name

    entry = single_entry(project, target, options)
    name = entry.name or target_name(entry.target)
    with applying_rules(project, entry.settings):
        return tune.tune_target(entry.target, entry.settings, entry.settings.limits, partial(progress, name))


def replay_witness(project: Project, witness: Path, gif: Path | None) -> "Replay":
    from rewardlint.commands import replay

    with importable(project):
        return replay.replay_witness(witness, gif)


def single_entry(project: Project, target: Any, options: Settings) -> Entry:
    entry, *others = entries = project.entries([with_registration(target)], options)
    if others:
        names = ", ".join(str(each.name) for each in entries)
        raise RewardlintError(f"pyproject.toml lists {target} more than once. Name one of {names}.")
    return entry


def nothing_linted(report: ReportData) -> bool:
    return all(result.problems and not result.rules for result in report.results)


@contextmanager
def importable(project: Project) -> Iterator[None]:
    """Modules are found from the current folder, and then from pyproject.toml's."""
    added = [
        folder for folder in dict.fromkeys([str(Path.cwd()), str(project.root)]) if folder not in sys.path
    ]
    sys.path[:0] = added
    try:
        yield
    finally:
        for folder in set(added) & set(sys.path):
            sys.path.remove(folder)


@contextmanager
def applying_rules(project: Project, *every: Settings) -> Iterator[None]:
    """The project's modules can be imported, and the plugins of these settings apply."""
    plugins = [plugin for settings in every for plugin in settings.plugins]
    with importable(project), catalog.adding(plugin_rules(plugins, project.root)):
        yield


def _prepare(every: Sequence[Settings]) -> dict[Path, ReportData]:
    """Refuse a bad output folder or baseline before the work, not after it. Returns the baselines."""
    for settings in every:
        catalog.require_rules([*settings.select, *(each.rule for each in settings.ignore if each.rule)])
    if every[0].out is not None:
        check_folder(every[0].out)
    return {path: load_report(path) for path in {each.baseline for each in every} if path is not None}


def _saved(report: ReportData, out: Path | None) -> ReportData:
    # A mistyped target is not to cost the user their last good report.
    if out is not None and not nothing_linted(report):
        write_folder(report, out)
    return report
