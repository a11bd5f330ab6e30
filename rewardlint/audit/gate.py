"""Which findings count: selected rules, ignores and the baseline."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from rewardlint.audit.settings import Ignore, Settings
from rewardlint.evidence.findings import SEVERITY_RANK, Finding
from rewardlint.evidence.report import ReportData, Result


def applies_to(ignore: Ignore, target: str) -> bool:
    return ignore.target in (None, target) or fnmatchcase(target, str(ignore.target))


def apply_ignores(result: Result, settings: Settings) -> tuple[Result, set[Ignore]]:
    """The result without what is unselected or ignored, and the ignores that made a difference."""
    ignores = [ignore for ignore in settings.ignore if applies_to(ignore, result.target)]
    used: set[Ignore] = set()
    silenced: dict[str, str] = {}

    def silence(rule: str, terms: Sequence[str], matters: bool) -> bool:
        if settings.select and rule not in settings.select:
            silenced[rule] = "Not selected."
            return True
        matches = [each for each in ignores if each.rule in (None, rule) and each.term in (None, *terms)]
        if matches:
            used.update(matches if matters else ())
            silenced[rule] = matches[0].reason or "No reason was given."
        return bool(matches)

    findings, remarks = [], []
    for finding in result.findings:
        rules = (finding.rule, *finding.symptoms)
        left = [rule for rule in rules if not silence(rule, finding.terms, matters=True)]
        if left:
            findings.append(_under(finding, left))
        elif finding.terms and not settings.select and finding.rule in silenced:
            terms = ", ".join(f"`{term}`" for term in finding.terms)
            remarks.append(f"Ignored: {finding.rule} on {terms}. {silenced[finding.rule]}")
    for rule, verdict in result.rules.items():
        silence(rule, (), matters=verdict in ("failed", "inconclusive"))

    standing = {rule for finding in findings for rule in (finding.rule, *finding.symptoms)}
    reasons = {rule: why for rule, why in silenced.items() if rule in result.rules and rule not in standing}
    changes = {
        "findings": tuple(findings),
        "rules": result.rules | dict.fromkeys(reasons, "ignored"),
        "reasons": result.reasons | reasons,
        "remarks": (*result.remarks, *remarks),
    }
    return result.model_copy(update=changes), used


def _under(finding: Finding, rules: Sequence[str]) -> Finding:
    """The finding with only these of its rules. When its cause is left out, the first symptom heads it."""
    head, *symptoms = rules
    if head == finding.rule:
        return finding.model_copy(update={"symptoms": tuple(symptoms)})
    why = f"Its cause, {finding.rule}, is left out, but this also fails {', '.join(rules)}."
    changes = {"rule": head, "symptoms": tuple(symptoms), "message": f"{finding.message} {why}"}
    return finding.model_copy(update=changes)


def report_unused(result: Result, unused: Sequence[Ignore]) -> Result:
    remarks = [f"Unused ignore: {ignore} matched nothing in this run." for ignore in unused]
    return result.model_copy(update={"remarks": (*result.remarks, *remarks)})


def mark_known(result: Result, baseline: ReportData, only_known: bool = False) -> Result:
    """Mark the findings that the baseline holds at the same severity or worse, on whatever line."""
    earlier = [each for each in baseline.results if each.target == result.target]
    if not earlier and result.kind == "review":
        # Each training run logs to a new place.
        earlier = [each for each in baseline.results if each.kind == "review"]
    if not earlier:
        remark = "The baseline does not hold this target, so every finding is new."
        return result.model_copy(update={"remarks": (*result.remarks, remark)})

    unmatched = [finding for each in earlier for finding in each.findings if finding.known or not only_known]
    unmatched.sort(key=lambda finding: SEVERITY_RANK[finding.severity])
    findings = []
    for finding in result.findings:
        match = next((old for old in unmatched if _covers(old, finding)), None)
        if match is not None:
            unmatched.remove(match)
        findings.append(finding.model_copy(update={"known": match is not None}))
    return result.model_copy(update={"findings": tuple(findings)})


def _covers(old: Finding, new: Finding) -> bool:
    return (
        new.rule in (old.rule, *old.symptoms)
        and set(new.terms) == set(old.terms)
        and SEVERITY_RANK[new.severity] <= SEVERITY_RANK[old.severity]
    )
