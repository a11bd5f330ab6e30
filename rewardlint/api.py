"""The Python API. Keyword arguments are the settings in docs/settings.md, and win over pyproject.toml."""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from rewardlint.commands import session
from rewardlint.config.project import Project, load_project
from rewardlint.config.settings import Settings
from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.findings import Finding
from rewardlint.evidence.report import ReportData, Result
from rewardlint.reports.folder import write_folder
from rewardlint.reports.html import render_notebook
from rewardlint.reports.json_file import render_json
from rewardlint.reports.terminal import print_report

if TYPE_CHECKING:
    from rewardlint.commands.replay import Replay
    from rewardlint.commands.solve import Solved
    from rewardlint.commands.tune import Tuning

StrPath = str | PathLike[str]
TEXT_WIDTH = 110


@dataclass(frozen=True, repr=False)
class Report:
    """What `lint` and `review` found. It prints as text, and shows as a page in a notebook."""

    data: ReportData

    @property
    def results(self) -> tuple[Result, ...]:
        """One for each target."""
        return self.data.results

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(finding for result in self.results for finding in result.findings)

    @property
    def exit_status(self) -> int:
        """0 passed, 1 findings at or above `fail_on`, 2 could not do all of the job, 3 undecided."""
        return self.data.exit_status

    @property
    def ok(self) -> bool:
        return self.exit_status == 0

    def assert_ok(self) -> None:
        """Raise AssertionError, with the report as its message, unless the gate is passed."""
        __tracebackhide__ = True  # pytest then points at the caller
        if not self.ok:
            raise AssertionError(f"rewardlint did not pass.\n\n{self}")

    def as_json(self) -> dict[str, Any]:
        """What report.json holds."""
        return json.loads(render_json(self.data))  # type: ignore[no-any-return]

    def save(self, out: StrPath) -> Path:
        """Write report.html, report.json, the CSV files and the witnesses. Returns the page's path."""
        write_folder(self.data, Path(out))
        return Path(out, "report.html")

    def __bool__(self) -> bool:
        # Or `assert lint(...)` could never fail.
        return self.ok

    def __repr__(self) -> str:
        text = io.StringIO()
        console = Console(file=text, width=TEXT_WIDTH, color_system=None, force_jupyter=False)
        print_report(self.data, console)
        return text.getvalue()

    def _repr_html_(self) -> str:
        return render_notebook(self.data)


def lint(
    *targets: Any,
    config: StrPath | bool = True,
    progress: Callable[[str, str, float], None] | None = None,
    **settings: Any,
) -> Report:
    """Lint environments; with no target, those that pyproject.toml lists.

    A target is a string as on the command line, a class, a function that builds the environment, or an
    instance. `config` is a TOML file to read in place of the nearest pyproject.toml, or False for none.
    `progress` is called with the target's name, what is being done and the part that is finished.
    Nothing is written unless `out` is given. Raises RewardlintError if no target could be linted.
    """
    project = _project(config)
    data = session.lint_targets(project, _flat(targets), _options(settings), progress or _unwatched)
    if session.nothing_linted(data):
        raise RewardlintError("\n\n".join(problem for each in data.results for problem in each.problems))
    return Report(data)


def review(*logs: Any, config: StrPath | bool = True, **settings: Any) -> Report:
    """Audit per-term reward logs: files, folders or DataFrames."""
    if not _flat(logs):
        raise RewardlintError("Nothing to review. Pass a log file, a folder or a DataFrame.")
    project = _project(config)
    return Report(session.review_logs(project, _flat(logs), project.review_settings(_options(settings))))


def solve(target: Any, *, config: StrPath | bool = True, **settings: Any) -> "Solved":
    """The values and the best policy of a tabular environment. See the settings `method` and `horizon`."""
    return session.solve_target(_project(config), target, _options(settings))


def tune(target: Any, *, config: StrPath | bool = True, **settings: Any) -> "Tuning":
    """Factors on the terms' weights under which no exploit is found. See the setting `limit`."""
    return session.tune_target(_project(config), target, _options(settings), _unwatched)


def replay(witness: StrPath, gif: StrPath | None = None) -> "Replay":
    """Play a finding's episodes on today's code. The result's `holds` says whether the finding stands."""
    return session.replay_witness(_project(True), Path(witness), None if gif is None else Path(gif))


def _project(config: StrPath | bool) -> Project:
    return load_project(config if isinstance(config, bool) else Path(config))


def _options(settings: dict[str, Any]) -> Settings:
    # The project's `out` is the command's: a test is not to replace the report that is there.
    return Settings.parse({"out": None} | settings)


def _flat(items: tuple[Any, ...]) -> list[Any]:
    return [each for item in items for each in (item if isinstance(item, list | tuple) else [item])]


def _unwatched(target: str, stage: str, done: float) -> None:
    pass
