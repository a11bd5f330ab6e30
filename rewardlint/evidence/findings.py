"""What a rule concludes."""

from typing import Annotated, Any, Literal

from pydantic import Field

from rewardlint.evidence.base import Record, Related

Severity = Literal["note", "warning", "error"]
Verdict = Literal["passed", "failed", "inconclusive", "not-applicable", "ignored"]

SEVERITY_RANK: dict[Severity, int] = {"note": 0, "warning": 1, "error": 2}


class Cure(Record):
    """The factor on one term's present weight at which the exploit stops winning."""

    term: str
    factor: float


class Finding(Record):
    """A finding carries all its own text. Term names in that text stand in backticks."""

    rule: str
    severity: Severity
    message: str
    advice: str = ""
    terms: tuple[str, ...] = ()
    file: str | None = None
    line: int | None = None
    # The text of that line, so that a saved report needs no source.
    excerpt: str | None = None
    # Other lines that matter, such as a weight or a helper that is defined elsewhere.
    related: tuple[Related, ...] = ()
    symptoms: tuple[str, ...] = ()
    # Why an error is shown and not merely suspected.
    ground: str | None = None
    # Names of the two behaviours that it compares.
    exploit: str | None = None
    wanted: str | None = None
    cure: Cure | None = None
    # In a training log, the step at which it began.
    onset: float | None = None
    witness: str | None = None
    # It is in the baseline, so it does not fail the gate.
    known: bool = False
    # It is neither cause nor symptom of another: it rests on a name, or is too slight to explain anything.
    stands_alone: bool = Field(default=False, exclude=True)
    # What its witness is made from.
    claim: Annotated[Any, Field(exclude=True, repr=False)] = None

    def includes(self, part: "Finding") -> bool:
        """The same flaw, wherever its line has moved, and whether it is a cause or a symptom."""
        return part.rule in (self.rule, *self.symptoms) and set(part.terms) == set(self.terms)


class Outcome(Record):
    """One rule's verdict. Notes leave a rule passed."""

    verdict: Verdict
    reason: str = ""
    findings: tuple[Finding, ...] = ()


def passed(reason: str = "") -> Outcome:
    return Outcome(verdict="passed", reason=reason)


def not_applicable(reason: str) -> Outcome:
    return Outcome(verdict="not-applicable", reason=reason)


def inconclusive(reason: str) -> Outcome:
    """The reason says what evidence was missing and which option gets it."""
    return Outcome(verdict="inconclusive", reason=reason)


def found(*findings: Finding) -> Outcome:
    loud = any(finding.severity != "note" for finding in findings)
    return Outcome(verdict="failed" if loud else "passed", findings=findings)
