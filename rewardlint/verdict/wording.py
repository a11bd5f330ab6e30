"""Build findings: where they point, and the sentences that they share."""

from typing import Any

from rewardlint.evidence.base import Location
from rewardlint.evidence.claims import Claim
from rewardlint.evidence.findings import Cure, Finding, Outcome, Severity, inconclusive, passed
from rewardlint.evidence.numbers import number
from rewardlint.verdict.case import Case, Standing
from rewardlint.verdict.contest import Contest

amount = number


def finding(
    case: Case,
    rule: str,
    severity: Severity,
    message: str,
    advice: str,
    term: str | None = None,
    at: Location | None = None,
    **more: Any,
) -> Finding:
    """It points at the given place, else at its term, else at where the reward is returned."""
    known = case.terms.get(term or "")
    if at is None and known and known.file and known.line:
        at = Location(file=known.file, line=known.line)
    at = at or case.landmarks.reward or case.landmarks.step
    place = {"file": at.file, "line": at.line} if at else {}
    terms = (known.name,) if known else ()
    return Finding(
        rule=rule,
        severity=severity,
        message=message,
        advice=advice,
        terms=terms,
        related=known.related if known else (),
        **place,
        **more,
    )


def contest_finding(
    case: Case,
    contest: Contest,
    rule: str,
    lead: str,
    advice: str,
    term: str | None = None,
    at_most: Severity = "error",
) -> Finding:
    """The lead says what is wrong; the measurement follows it."""
    exploit, wanted, term = contest.exploit, contest.wanted, term or contest.culprit
    message = (
        f"{lead} The behaviour '{exploit.name}' {outcome(case, exploit)} and earns "
        f"{amount(contest.gap.first)}; '{wanted.name}' {outcome(case, wanted)} and earns "
        f"{amount(contest.gap.second)}."
    )
    if len(case.terms) > 1 and contest.gains.get(term, 0) > 0:
        message += f" `{term}` makes a difference of {amount(contest.gains[term])}."
    shown = contest.ground is not None and at_most == "error"
    kind = "misses-goal" if contest.loss in ("goal", "delay") else "earns-as-much"
    return finding(
        case,
        rule,
        "error" if shown else "warning",
        message,
        advice,
        term,
        ground=contest.ground if shown else None,
        exploit=exploit.name,
        wanted=wanted.name,
        cure=cure(contest.gains, term) if contest.loss != "limit" else None,
        claim=Claim(kind, exploit.episodes, wanted.episodes),  # type: ignore[arg-type]
    )


def cure(gains: dict[str, float], term: str) -> Cure | None:
    """The weight at which the two earn the same: less of this term or, failing that, more of what is lost."""
    gap = sum(gains.values())
    if gains.get(term, 0) > gap > 0:
        return Cure(term=term, factor=1 - gap / gains[term])
    lost = min(gains, key=gains.__getitem__)
    return Cure(term=lost, factor=1 - gap / gains[lost]) if gains[lost] < 0 < gap else None


def outcome(case: Case, standing: Standing) -> str:
    steps = f"{standing.length:.0f} step{'s' * (round(standing.length) != 1)}"
    if standing.success_rate == 1:
        return (
            f"reaches the goal in {steps}"
            if all(map(case.ends_early, standing.episodes))
            else "reaches the goal"
        )
    if standing.success_rate > 0:
        return f"reaches the goal in {standing.success_rate:.0%} of episodes"
    if standing.failure_rate == 1:
        return f"fails after {steps}"
    if standing.failure_rate > 0.2:
        return f"fails in {standing.failure_rate:.0%} of episodes"
    return "never reaches the goal" if case.goal.known else f"lasts {steps}"


def nothing_found(case: Case, reason: str) -> Outcome:
    """A pass, if the search was good enough for finding nothing to mean something."""
    return inconclusive(case.missing_evidence) if case.missing_evidence else passed(reason)


def no_goal(case: Case) -> Outcome:
    """For the rules that need a goal, where none is known."""
    if case.missing_evidence:
        return inconclusive(case.missing_evidence)
    if not case.endings_are_failures and any(map(case.ends_early, case.episodes)):
        return inconclusive(
            "Episodes end, but the reward does not tell whether that is the goal. Say with --success."
        )
    return Outcome(verdict="not-applicable", reason="The task has no goal event.")


def no_goal_to_put_off(case: Case) -> Outcome:
    """Whichever ending is the goal, delaying it collects nothing if every step before it only costs."""
    outcome, going_on = no_goal(case), ~case.steps.terminated
    pays = any((case.steps.terms[name][going_on] > 0).any() for name in case.counted)
    if outcome.verdict == "inconclusive" and not pays and all(term.reached for term in case.terms.values()):
        return nothing_found(case, "No step pays anything before the end.")
    return outcome
