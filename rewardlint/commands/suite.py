"""Several targets into one gated report."""

import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from rewardlint import __version__
from rewardlint.config.command_line import command_line
from rewardlint.config.project import Entry
from rewardlint.config.settings import Ignore, Settings
from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.report import ReportData, Result
from rewardlint.verdict import gate

# Takes the target's name, what is being done, and the part of that target's work that is finished.
Progress = Callable[[str, str, float], None]

# One report has one of each.
REPORT_SETTINGS = ("fail_on", "format", "out")


def report_settings(entries: Sequence[Entry]) -> Settings:
    """Settings whose `REPORT_SETTINGS` hold for all the entries."""
    for name in REPORT_SETTINGS:
        if len({getattr(entry.settings, name) for entry in entries}) > 1:
            raise RewardlintError(
                f"These targets share one report but differ in {name.replace('_', '-')}. "
                "Set it under [tool.rewardlint], or lint them one at a time."
            )
    return entries[0].settings


def audit_entry(entry: Entry, progress: Progress) -> Result:
    """Lint one target. Whatever goes wrong becomes a problem in its result, so the others still run."""
    from rewardlint.commands.curriculum import audit_stages
    from rewardlint.envs.target import target_name

    started = time.perf_counter()
    spelling = target_name(entry.target)
    name = entry.name or spelling
    try:
        result = audit_stages(entry.target, entry.settings, partial(progress, name))
    except RewardlintError as error:
        result = Result(target=name, problems=(str(error),))
    except Exception:
        result = Result(target=name, problems=(describe_bug(),))
    command = command_line("run", [spelling], entry.settings)
    return result.model_copy(update={"target": name, "command": command, "seconds": _since(started)})


def review_sources(sources: Sequence[Any], settings: Settings) -> Result:
    from rewardlint.commands.review import review_logs
    from rewardlint.logs.columns import Columns

    started = time.perf_counter()
    if callable(settings.success):
        raise RewardlintError("In a log, success is the name of a column, not a function.")
    columns = Columns(
        terms=settings.terms or None,
        total=settings.total,
        episode=settings.episode,
        step=settings.step,
        success=settings.success,
        length=settings.length,
    )
    result = review_logs(sources, columns, settings.thresholds, settings.roles, settings.encoding)
    on_disk = all(isinstance(source, str | Path) for source in sources)
    command = command_line("review", list(map(str, sources)), settings) if on_disk else ""
    return result.model_copy(update={"command": command, "seconds": _since(started)})


def gated_report(
    audited: Sequence[tuple[Result, Settings]],
    baselines: Mapping[Path, ReportData],
    whole_suite: bool = False,
) -> ReportData:
    """`whole_suite` says that every listed target ran, so an ignore for any other target is stale."""
    results = []
    used: set[Ignore] = set()
    replaced_baseline = False
    for found, settings in audited:
        result, needed = gate.apply_ignores(found, settings)
        used |= needed
        if settings.baseline is not None:
            baseline = baselines[settings.baseline]
            replaces = _replaces_baseline(settings)
            replaced_baseline |= replaces
            result = gate.mark_known(result, baseline, only_known=replaces and baseline.replaced_baseline)
        results.append(result)

    # A target that could not be linted may have needed its ignores.
    used |= {each for result, settings in audited if result.problems for each in _own(settings, result)}
    for index, (result, settings) in enumerate(audited):
        strays = [
            ignore
            for ignore in (settings.ignore if whole_suite else ())
            if not any(gate.applies_to(ignore, each.target) for each in results)
        ]
        unused = [each for each in _own(settings, result) + strays if each not in used]
        used.update(unused)
        results[index] = gate.report_unused(results[index], unused)

    return ReportData(
        version=__version__,
        fail_on=audited[0][1].fail_on,
        replaced_baseline=replaced_baseline,
        results=tuple(results),
    )


def describe_bug() -> str:
    """For the exception that is being handled."""
    return f"This is a bug in rewardlint {__version__}; please report it.\n{traceback.format_exc().rstrip()}"


def _own(settings: Settings, result: Result) -> list[Ignore]:
    """The ignores that had a chance to match: for this target, on a rule that was applied to it."""
    applied = [rule for rule in result.rules if not settings.select or rule in settings.select]
    return [
        ignore
        for ignore in settings.ignore
        if gate.applies_to(ignore, result.target) and (result.problems or ignore.rule in (None, *applied))
    ]


def _replaces_baseline(settings: Settings) -> bool:
    baseline, out = settings.baseline, settings.out
    return baseline is not None and out is not None and baseline.resolve() == (out / "report.json").resolve()


def _since(started: float) -> float:
    return round(time.perf_counter() - started, 3)
