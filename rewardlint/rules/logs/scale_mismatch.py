"""Warns when, late in the run, a term still differs between episodes by many times (`scale_ratio`) as much
as the task's terms do. A constant offset, an alive bonus, a rare goal bonus and a penalty that has shrunk
are quiet, and so is a run that learns the task all the same.
"""

from rewardlint.evidence.findings import Finding, Outcome, found, inconclusive, not_applicable, passed
from rewardlint.evidence.numbers import number
from rewardlint.verdict.training.study import Study
from rewardlint.verdict.training.telling import quoted


def check(study: Study) -> Outcome:
    log = study.log
    if len(log.terms) < 2:
        return not_applicable("It takes two terms to compare.")
    if study.learnt:
        return passed("The run learnt the task at these scales.")
    tasks = [name for name in study.with_role("goal", "task") if log.terms[name].size()]
    guides = [name for name in study.with_role("shaping", None) if log.terms[name].size()]
    if not tasks and not guides:
        return inconclusive("No term that pays is taken as the task's; --role TERM=task marks one.")
    findings = []
    for name in study.with_role("cost", "safety", "shaping", None):
        # Shaping speaks for the task against a cost, but not against other shaping.
        rivals = tasks if name in guides else tasks + guides
        swing, signal = _swing(study, name), max((_signal(study, each) for each in rivals), default=0.0)
        if signal and swing >= study.thresholds.scale_ratio * signal:
            findings.append(_finding(name, swing, rivals, signal))
    return found(*findings) if findings else passed("No term drowns out the task.")


def _swing(study: Study, name: str) -> float:
    """Logged means hide how episodes differ, so there the size of a term that moves stands in for it."""
    term = study.log.terms[name]
    if study.log.grain == "summary":
        return min(term.size(study.late), term.spread())
    return term.spread(study.late)


def _signal(study: Study, name: str) -> float:
    term = study.log.terms[name]
    return max(term.spread(), term.spread(study.late), term.size(study.late) * (study.roles[name] == "goal"))


def _finding(name: str, swing: float, rivals: list[str], signal: float) -> Finding:
    return Finding(
        rule="scale-mismatch",
        severity="warning",
        message=(
            f"`{name}` varies by {number(swing)} and {quoted(rivals)} by only {number(signal)}, "
            f"{number(swing / signal)} times less. To a learner the task is noise."
        ),
        advice=f"Divide `{name}` by about {number(float(f'{swing / signal:.1g}'))}, and check its units.",
        terms=(name, *rivals),
    )
