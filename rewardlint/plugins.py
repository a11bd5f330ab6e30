"""All that a team's own rule needs. docs/plugins.md shows one."""

from rewardlint.evidence.findings import (
    Finding,
    Outcome,
    Severity,
    found,
    inconclusive,
    not_applicable,
    passed,
)
from rewardlint.verdict import wording
from rewardlint.verdict.case import Case
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.summaries import summarise_terms
from rewardlint.verdict.training.study import Study

__all__ = [
    "Evidence",
    "Finding",
    "Outcome",
    "Rule",
    "finding",
    "found",
    "inconclusive",
    "not_applicable",
    "passed",
    "register",
    "shares",
]

# What a check is given: by `run` and `tune`, and by `review`. The functions here take either.
Evidence = Case | Study


def shares(evidence: Evidence) -> dict[str, float]:
    """Each term's part of the summed absolute contributions, as the report gives it."""
    if isinstance(evidence, Study):
        return evidence.log.shares()
    terms, _ = summarise_terms(evidence)
    return {term.name: term.share or 0.0 for term in terms}


def finding(
    evidence: Evidence, rule: str, severity: Severity, message: str, advice: str = "", term: str | None = None
) -> Finding:
    """Where there is source, it points at the term's line, or else at the line that returns the reward."""
    if isinstance(evidence, Study):
        terms = (term,) if term else ()
        return Finding(rule=rule, severity=severity, message=message, advice=advice, terms=terms)
    return wording.finding(evidence, rule, severity, message, advice, term)
