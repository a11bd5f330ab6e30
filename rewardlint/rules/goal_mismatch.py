"""The behaviour that is best for the reward does far worse on the goal, or on your metric, than another.

The reward measures something other than what you want. Rankings that you assert with `prefer` are checked
here too.

## How it is measured

The reward, the goal and `--metric` are each searched for separately. The best-paid behaviour must give up
`goal_loss` of the successes, or of the metric's range. With a metric, it is an error from twice that.

## Stays quiet on

A small trade against running costs.

## What to do

Compute the reward from the same quantity as the goal or the metric.
"""

import numpy as np

from rewardlint.evidence.base import Floats
from rewardlint.evidence.claims import Claim, ClaimKind
from rewardlint.evidence.comparison import margin
from rewardlint.evidence.findings import Finding, Outcome, found, inconclusive
from rewardlint.rules.logs import goal_mismatch as in_logs
from rewardlint.verdict.case import Case, Standing, best_of
from rewardlint.verdict.contest import exploit_of
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import amount, contest_finding, cure, finding, no_goal, nothing_found

RULE = "goal-mismatch"


def check(case: Case) -> Outcome:
    asserted = case.measured.prefer
    if unplayed := [name for pair in asserted for name in pair if name not in case.standings]:
        return inconclusive(f"The behaviour '{unplayed[0]}' in `prefer` could not be played.")
    findings = [_reversed(case, case.standings[better], case.standings[worse]) for better, worse in asserted]
    findings.append(_on_metric(case))
    contest = exploit_of(case)
    if contest and contest.loss in ("goal", "delay"):
        advice = (
            f"Check that `{contest.culprit}` is computed from the same quantity as the goal, "
            "or pay more for the goal."
        )
        findings.append(
            contest_finding(case, contest, RULE, "The reward's best behaviour misses the goal.", advice)
        )
    if any(findings):
        return found(*filter(None, findings))
    if not (case.goal.known or case.measured.metric or asserted):
        return no_goal(case)
    return nothing_found(case, "The best-paid behaviour also does well on what is wanted.")


def metric_rivals(case: Case) -> tuple[Standing, Standing, float] | None:
    """The best-paid behaviour, one that is far better on the metric, and the share of its range lost."""
    scores = {name: float(_metrics(standing).mean()) for name, standing in case.standings.items()}
    if not case.measured.metric or not np.isfinite(list(scores.values())).all():
        return None
    poor = min(scores[standing.name] for standing in (case.best, *case.aiming("idle", "random")))
    # A lucky behaviour with the best mean must not hide one that is better for sure.
    sure = {name: score for name, score in scores.items() if _beats(case.standings[name], case.best)}
    scores = {**sure, case.best.name: scores[case.best.name]} if sure else scores
    top = max(scores.values())
    if top == poor or (loss := (top - scores[case.best.name]) / (top - poor)) < case.limits.goal_loss:
        return None
    return (
        case.best,
        best_of([case.standings[name] for name in scores if scores[name] >= top - 0.1 * (top - poor)]),
        loss,
    )


def _on_metric(case: Case) -> Finding | None:
    if not (rivals := metric_rivals(case)):
        return None
    exploit, wanted, loss = rivals
    shared = min(len(exploit.episodes), len(wanted.episodes))
    ours, theirs = _metrics(exploit)[:shared], _metrics(wanted)[:shared]
    if not _beats(wanted, exploit):
        return None
    key = str(case.measured.metric).removeprefix("last:")
    lead = (
        f"The best-paid behaviour scores {amount(ours.mean())} on `{key}`, "
        f"where {amount(theirs.mean())} is possible."
    )
    advice = f"Pay for the change in `{key}` itself, with every cost that it includes."
    ground = "a reversed metric" if loss >= min(2 * case.limits.goal_loss, 0.9) else None
    return _pair(case, exploit, wanted, lead, advice, "misses-metric", ground)


def _reversed(case: Case, better: Standing, worse: Standing) -> Finding | None:
    lead = f"You prefer '{better.name}' to '{worse.name}', and the reward does not."
    return _pair(
        case,
        worse,
        better,
        lead,
        "Change the weights, or add a term.",
        "earns-as-much",
        "a reversed `prefer`",
    )


def _pair(
    case: Case,
    exploit: Standing,
    wanted: Standing,
    lead: str,
    advice: str,
    kind: ClaimKind,
    ground: str | None,
) -> Finding | None:
    gap, gains = case.gap(exploit, wanted), case.gains(exploit, wanted)
    if gap.mean < -gap.rounding:
        return None
    ground = ground if gap.certain else None
    term = max(gains, key=gains.__getitem__)
    message = f"{lead} '{exploit.name}' earns {amount(gap.first)} and '{wanted.name}' {amount(gap.second)}."
    return finding(
        case,
        RULE,
        "error" if ground else "warning",
        message,
        advice,
        term,
        ground=ground,
        exploit=exploit.name,
        wanted=wanted.name,
        cure=cure(gains, term),
        claim=Claim(kind, exploit.episodes, wanted.episodes),
    )


def _beats(first: Standing, second: Standing) -> bool:
    """On the metric, beyond luck."""
    shared = min(len(first.episodes), len(second.episodes))
    leads = _metrics(first)[:shared] - _metrics(second)[:shared]
    return bool(leads.mean() > margin(leads))


def _metrics(standing: Standing) -> Floats:
    return np.array([episode.metric or 0.0 for episode in standing.episodes])


register(Rule(RULE, __doc__, check, rank=170, check_log=in_logs.check, log_page=in_logs.__doc__))
