"""Where a CI service pins a finding."""

from rewardlint.evidence.findings import Finding
from rewardlint.evidence.report import Result

# Where targets are listed, so the nearest thing to a source that a target without one has.
SETTINGS_FILE = "pyproject.toml"


def anchor(result: Result, finding: Finding) -> tuple[str, int]:
    """The finding's own line, else a term's. GitHub hides a result that has no place."""
    if finding.file:
        return finding.file, finding.line or 1
    for term in sorted(result.terms, key=lambda term: term.name not in finding.terms):
        if term.file:
            return term.file, term.line or 1
    return SETTINGS_FILE, 1
