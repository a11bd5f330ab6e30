"""Build findings: where they point, and the sentences that they share."""

import math
from collections.abc import Sequence
from typing import Any

from rewardlint.evidence.base import Location
from rewardlint.evidence.claims import Claim
from rewardlint.evidence.findings import Cure, Finding, Outcome, Severity, inconclusive, passed
from rewardlint.evidence.numbers import number, rounded_down, rounded_up
from rewardlint.verdict.advice import best_hover, can_scale
from rewardlint.verdict.case import Case, Standing
from rewardlint.verdict.competence import shortfall
from rewardlint.verdict.contest import Contest

amount = number
# A lead that changes by more than this share on further seeds is worth a sentence.
NOTABLE = 0.2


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
    message = f"{lead} {versus(case, exploit, wanted)}"
    if len(case.terms) > 1 and term in case.terms and contest.gains.get(term, 0) > 0:
        message += f" `{term}` makes a difference of {amount(contest.gains[term])}."
    shown = contest.ground is not None and at_most == "error"
    remedy = cure(case, wanted, _unwanted(case, contest), term, best_hover(case, contest))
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
        cure=remedy if contest.loss != "limit" else None,
        claim=Claim(kind, exploit.episodes, wanted.episodes),  # type: ignore[arg-type]
    )


def versus(case: Case, exploit: Standing, wanted: Standing) -> str:
    """Each behaviour's one value and, where the two were played on more seeds, the lead there."""
    gap = case.gap(exploit, wanted)
    text = (
        f"The behaviour '{exploit.name}' {outcome(case, exploit)} and earns {amount(exploit.value)}; "
        f"'{wanted.name}' {outcome(case, wanted)} and earns {amount(wanted.value)}."
    )
    surprise = abs(gap.mean - (exploit.value - wanted.value)) > NOTABLE * abs(gap.mean) + gap.rounding
    return text + f" Over {gap.count} seeds the first leads by {amount(gap.mean)}." * surprise


def _unwanted(case: Case, contest: Contest) -> list[Standing]:
    poor = (1 - case.limits.goal_loss) * contest.wanted.success_rate
    return [contest.exploit, *(s for s in case.standings.values() if s.success_rate < poor)]


def cure(
    case: Case,
    wanted: Standing,
    unwanted: Sequence[Standing],
    term: str,
    unseen: Sequence[dict[str, float]] = (),
) -> Cure | None:
    """A weight that puts the wanted behaviour ahead of all the others: less of this term, or more of one
    lost.
    """
    gains = [case.gains(standing, wanted) for standing in unwanted] + list(unseen)
    for name in (term, min(gains[0], key=gains[0].__getitem__)):
        if not can_scale(case, name):
            continue
        # With the factor f, each leads by its other terms' gain plus f times this one's.
        limits = [(each[name], 1 - sum(each.values()) / each[name]) for each in gains if each[name]]
        highest = min((factor for slope, factor in limits if slope > 0), default=math.inf)
        lowest = max([0.0, *(factor for slope, factor in limits if slope < 0)])
        if lowest < highest and not any(sum(each.values()) > 0 for each in gains if not each[name]):
            if highest < 1:
                return Cure(term=name, factor=rounded_down(highest))
            if lowest > 1:
                return Cure(term=name, factor=rounded_up(lowest))
    return None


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
    return (
        "never reaches the goal"
        if case.goal.known
        else "keeps going"
        if all(e.has_tail for e in standing.episodes)
        else f"lasts {steps}"
    )


def nothing_found(case: Case, reason: str) -> Outcome:
    """A pass, if the search was good enough for finding nothing to mean something."""
    return unshown(case) or passed(reason)


def unshown(case: Case) -> Outcome | None:
    missing = shortfall(case)
    return inconclusive(f"{missing.reason} {missing.advice}") if missing else None


def no_goal(case: Case) -> Outcome:
    """For the rules that need a goal, where none is known."""
    if missing := unshown(case):
        return missing
    if case.has_unknown_ending:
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
