"""The behaviour that is best for the reward does far worse on the goal, or on your metric, than another.

The reward measures something other than what you want. Rankings that you assert with `prefer` are checked
here too.

## How it is measured

The reward, the goal and `--metric` are each searched for separately. The best-paid behaviour must give up
`goal_loss` of the successes, or of the metric's range. With a metric, it is an error from twice that. An
episode that does not report the metric is left out.

## Stays quiet on

A small trade against running costs.

## What to do

Compute the reward from the same quantity as the goal or the metric.
"""

from collections.abc import Iterator

from rewardlint.evidence.claims import Claim, ClaimKind
from rewardlint.evidence.findings import Finding, Outcome, found, inconclusive, passed
from rewardlint.search.objectives import Search
from rewardlint.verdict.advice import subject
from rewardlint.verdict.case import Case, Standing
from rewardlint.verdict.contest import exploit_of
from rewardlint.verdict.metric import beats, metric_of, metric_rivals
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.searches import objective
from rewardlint.verdict.training.collapse import collapse_outcome
from rewardlint.verdict.training.hacking import MIN_SUCCESS, find_hack
from rewardlint.verdict.training.study import Study
from rewardlint.verdict.training.telling import hack_outcome
from rewardlint.verdict.wording import amount, contest_finding, cure, finding, no_goal, nothing_found, versus

RULE = "goal-mismatch"
ADVICE = "Watch a late episode to see how {term} is earned without doing the task, then close that gap."


def check(case: Case) -> Outcome:
    asserted = case.measured.prefer
    if unplayed := [name for pair in asserted for name in pair if name not in case.standings]:
        return inconclusive(f"The behaviour '{unplayed[0]}' in `prefer` could not be played.")
    findings = [_reversed(case, case.standings[better], case.standings[worse]) for better, worse in asserted]
    findings.append(_on_metric(case))
    contest = exploit_of(case)
    if contest and contest.loss in ("goal", "delay"):
        advice = (
            f"Check that {subject(case, contest.culprit)} is computed from the same quantity as the goal, "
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


def searches(case: Case) -> Iterator[Search]:
    if case.measured.metric and not (case.optimum and case.aiming("metric")):
        yield Search("best for metric", "metric", "the metric", objective(case, reward=0.0, metric=1.0), 0.7)


def _on_metric(case: Case) -> Finding | None:
    if not (rivals := metric_rivals(case)):
        return None
    exploit, wanted, loss = rivals
    if not beats(wanted, exploit):
        return None
    key = str(case.measured.metric).removeprefix("last:")
    lead = (
        f"The best-paid behaviour scores {amount(metric_of(exploit))} on `{key}`, "
        f"where {amount(metric_of(wanted))} is possible."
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
    ground = ground if case.fresh_gap(exploit, wanted).certain else None
    term = max(gains, key=gains.__getitem__)
    message = f"{lead} {versus(case, exploit, wanted)}"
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
        cure=cure(case, wanted, [exploit], term),
        claim=Claim(kind, exploit.episodes, wanted.episodes),
    )


IN_LOGS = """
`review` compares the end of the run with every earlier stretch. It is an error if the task has lost a
quarter or more (`goal_loss`) while the reward rose, both beyond noise. The task is the success column, or
else the goal or task terms. The finding gives the step where the fall began and the term that gained most,
and goes under the rule that names the cause where that term's role shows one.

It is a warning if a logged curriculum level moved meanwhile, if the task only stalls while other terms take
over, or if reward and task collapse together for good. Quiet when the task is recovering from a dip.
"""


def check_log(study: Study) -> Outcome:
    outcome = hack_outcome(study, "goal-mismatch", ADVICE) or collapse_outcome(study, "goal-mismatch")
    if outcome := outcome or study.cannot_follow_task():
        return outcome
    assert study.task is not None
    floor = 0.0 if study.log.success is None else MIN_SUCCESS
    if study.task.series.size(study.late) <= floor:
        return inconclusive(
            "The run ends without doing the task, so it cannot show that the reward favours it."
        )
    if collapse_outcome(study, "early-exit"):
        return inconclusive(
            "Training collapsed, so the end of the run does not show what the reward favours."
        )
    if find_hack(study):
        return inconclusive(
            "The task has not got worse, but the reward rose without it. Train on, and review again."
        )
    return passed("The task did not get worse while the reward rose.")


register(Rule(RULE, __doc__, check, rank=170, searches=searches, check_log=check_log, log_page=IN_LOGS))
