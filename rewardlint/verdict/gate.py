"""What counts at the gate: selected rules, ignores, the baseline, and whether undecided will do."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from rewardlint.config.settings import Ignore, Settings
from rewardlint.evidence.findings import SEVERITY_RANK, Finding
from rewardlint.evidence.report import ReportData, Result
from rewardlint.verdict.catalog import rules as registered_rules


def applies_to(ignore: Ignore, target: str) -> bool:
    return ignore.target in (None, target) or fnmatchcase(target, str(ignore.target))


def apply_ignores(result: Result, settings: Settings) -> tuple[Result, set[Ignore]]:
    """The result without what is unselected or ignored, and the ignores that made a difference."""
    result = _accepted(result) if settings.allow_undecided else result
    sieve = _Sieve(settings, result.target)
    findings = [kept for finding in result.findings if (kept := sieve.sift(finding))]
    for rule, verdict in result.rules.items():
        sieve.stops(rule, (), matters=verdict in ("failed", "inconclusive"))

    standing = {rule for finding in findings for rule in (finding.rule, *finding.symptoms)}
    reasons = {rule: why for rule, why in sieve.reasons.items() if rule in result.rules.keys() - standing}
    changes = {
        "findings": tuple(findings),
        "rules": result.rules | dict.fromkeys(reasons, "ignored"),
        "reasons": result.reasons | reasons,
        "remarks": (*result.remarks, *sieve.remarks),
    }
    return result.model_copy(update=changes), sieve.used


class _Sieve:
    """Applies `select` and `ignore`, and keeps a record of what they took out."""

    def __init__(self, settings: Settings, target: str) -> None:
        self._selected = settings.select or registered_rules()
        self._ignores = [ignore for ignore in settings.ignore if applies_to(ignore, target)]
        self.used: set[Ignore] = set()
        # By rule: why it was left out.
        self.reasons: dict[str, str] = {}
        self.remarks: list[str] = []

    def stops(self, rule: str, terms: Sequence[str], matters: bool = True) -> bool:
        matches = [
            each for each in self._ignores if each.rule in (None, rule) and each.term in (None, *terms)
        ]
        if matches:
            self.used.update(matches if matters else ())
            self.reasons[rule] = matches[0].reason or "No reason was given."
        elif rule not in self._selected:
            self.reasons[rule] = "Not selected."
        return bool(matches) or rule not in self._selected

    def sift(self, finding: Finding) -> Finding | None:
        cause = finding.rule
        left = [rule for rule in (cause, *finding.symptoms) if not self.stops(rule, finding.terms)]
        if cause in left:
            return finding.model_copy(update={"symptoms": tuple(left[1:])})
        # To ignore a cause is to accept its symptoms, unless one is graver than the cause can be alone.
        outgrown = finding.severity == "error" and registered_rules()[cause].at_most != "error"
        if left and (outgrown or cause not in self._selected):
            return _under_symptoms(finding, left)
        if cause in self._selected:
            terms = " on " + ", ".join(f"`{term}`" for term in finding.terms) if finding.terms else ""
            symptoms = f", and with it {', '.join(left)}" if left else ""
            self.remarks.append(
                f"Ignored: {finding.severity} {cause}{terms}{symptoms}. {self.reasons[cause]}"
            )
            self.reasons |= dict.fromkeys(left, f"It fails as a symptom of {cause}, which is ignored.")
        return None


def _under_symptoms(finding: Finding, rules: Sequence[str]) -> Finding:
    head, *symptoms = rules
    why = f"Its cause, {finding.rule}, is left out, but this also fails {', '.join(rules)}."
    severity = (
        finding.severity if any(registered_rules()[rule].at_most == "error" for rule in rules) else "warning"
    )
    return finding.model_copy(
        update={
            "rule": head,
            "symptoms": tuple(symptoms),
            "severity": severity,
            "message": f"{finding.message} {why}",
        }
    )


def report_unused(result: Result, unused: Sequence[Ignore]) -> Result:
    remarks = [f"Unused ignore: {ignore} matched nothing in this run." for ignore in unused]
    return result.model_copy(update={"remarks": (*result.remarks, *remarks)})


def mark_known(result: Result, baseline: ReportData, only_known: bool = False) -> Result:
    """Mark the findings that the baseline holds at the same severity or worse, on whatever line.

    A target that was undecided in the baseline may stay so.
    """
    earlier = [each for each in baseline.results if each.target == result.target]
    if not earlier and result.kind == "review":
        # Each training run logs to a new place.
        earlier = [each for each in baseline.results if each.kind == "review"]
    if not earlier:
        remark = "The baseline does not hold this target, so every finding is new."
        return result.model_copy(update={"remarks": (*result.remarks, remark)})

    if any(each.undecided and (each.undecided.accepted or not only_known) for each in earlier):
        result = _accepted(result)
    unmatched = [finding for each in earlier for finding in each.findings if finding.known or not only_known]
    unmatched.sort(key=lambda finding: SEVERITY_RANK[finding.severity])
    findings = []
    for finding in result.findings:
        match = next((old for old in unmatched if _covers(old, finding)), None)
        if match is not None:
            unmatched.remove(match)
        findings.append(finding.model_copy(update={"known": match is not None}))
    return result.model_copy(update={"findings": tuple(findings)})


def _accepted(result: Result) -> Result:
    if result.undecided is None:
        return result
    return result.model_copy(update={"undecided": result.undecided.model_copy(update={"accepted": True})})


def _covers(old: Finding, new: Finding) -> bool:
    return old.includes(new) and SEVERITY_RANK[new.severity] <= SEVERITY_RANK[old.severity]
