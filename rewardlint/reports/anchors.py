"""Where a CI service pins a finding. It takes paths from the repository's root."""

import os
from pathlib import Path

from rewardlint.evidence.base import Related
from rewardlint.evidence.findings import Finding
from rewardlint.evidence.report import Result
from rewardlint.evidence.terms import Term
from rewardlint.reports.wording import finding_text, place, printable

# Where targets are listed, so the nearest thing to a source that a target without one has.
SETTINGS_FILE = "pyproject.toml"


def anchor(result: Result, finding: Finding) -> tuple[str, int]:
    """The first line that is in the repository: the finding's, a related one, a term's.

    GitHub hides a result that has no place.
    """
    terms = sorted(result.terms, key=lambda term: term.name not in finding.terms)
    places: list[Finding | Related | Term] = [finding, *finding.related, *terms]
    for located in places:
        if located.file and (file := repository_path(located.file)):
            return file, located.line or 1
    project = _nearest_with(SETTINGS_FILE)
    return (project and repository_path(project / SETTINGS_FILE)) or SETTINGS_FILE, 1


def anchored_text(finding: Finding) -> str:
    """What the finding says, and its own place if it cannot be pinned there."""
    if finding.file and not repository_path(finding.file):
        return f"{finding_text(finding)}\nIt is at {printable(place(finding.file, finding.line))}"
    return finding_text(finding)


def repository_path(file: str | Path) -> str | None:
    """None for a file outside the repository, or installed into a virtual environment inside it."""
    # A checkout that was made without git has no .git.
    root = _nearest_with(".git") or Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    path = Path(file).resolve()
    if not path.is_relative_to(root) or "site-packages" in path.relative_to(root).parts:
        return None
    return path.relative_to(root).as_posix()


def _nearest_with(name: str) -> Path | None:
    here = Path.cwd().resolve()
    return next((folder for folder in (here, *here.parents) if (folder / name).exists()), None)
