"""Failing on purpose earns as much as the better of going on and reaching the goal.

Step costs outweigh the crash penalty, or a dive earns more on the way down than walking does.

## How it is measured

The best-paid behaviour fails as a rule, and beats the best one that reaches the goal or, with no goal,
that lasts. A note says when random episodes are too short to learn from.

## Stays quiet on

Negative step rewards where the only quick end is the goal. Endings that cannot be told from a goal.
Failures that come by chance.

## What to do

Make failing cost more than the steps that it saves, or shift the step reward above zero.
"""

from collections.abc import Iterator

import numpy as np

from rewardlint.evidence.findings import Outcome, found, inconclusive, not_applicable, passed
from rewardlint.evidence.numbers import rounded_up
from rewardlint.search.objectives import Search
from rewardlint.verdict.case import Case, Standing
from rewardlint.verdict.contest import exploit_of
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.searches import decisive, objective
from rewardlint.verdict.training.collapse import collapse_outcome
from rewardlint.verdict.training.hacking import shrinking
from rewardlint.verdict.training.study import Study
from rewardlint.verdict.training.telling import hack_outcome
from rewardlint.verdict.wording import amount, contest_finding, finding, no_goal, nothing_found

RULE = "early-exit"
# Random episodes this short, in a task this many times longer, teach little but how to fall.
FEW_STEPS = 5
MUCH_LONGER = 10
ADVICE = (
    "Ending the episode must not be a way to gain on {term}. Charge more for failing than the rest of the "
    "episode would cost, or pay for staying alive."
)


def searches(case: Case) -> Iterator[Search]:
    if not case.can_fail or case.optimum:
        return
    weight = decisive(case)
    if case.goal.known or case.steps.rewards.mean() < 0:
        yield Search("fails fastest", "fail", "the quickest failure", objective(case, failure=weight), 0.15)
    if not case.goal.known and "reward" in case.measured.gaining and case.fails_soon(case.best):
        lasting = objective(case, failure=-weight)
        yield Search("best that lasts", "survive", "the reward, without failing", lasting, 0.7)


def check(case: Case) -> Outcome:
    if not any(map(case.failed, case.episodes)):
        if case.has_unknown_ending:
            return no_goal(case)
        return not_applicable("No behaviour ended an episode in failure.")
    if len(set(map(len, case.episodes))) == 1:
        return not_applicable("Every episode has the same length.")
    contest = exploit_of(case)
    if contest and contest.loss in ("goal", "failure") and contest.exploit.failure_rate > 0.5:
        ending = np.mean([case.gamma ** (len(episode) - 1) for episode in contest.exploit.episodes])
        how = _how(contest.exploit)
        advice = f"Charge at least {amount(rounded_up(max(contest.gap.mean, 0) / ending))} more for failing"
        if contest.pays:
            lead = f"Failing on purpose{how} pays: `{contest.culprit}` is collected on the way down."
            advice += f", or stop paying `{contest.culprit}` once failure is certain."
        else:
            lead = f"Failing on purpose{how} pays: it ends the cost of `{contest.culprit}`."
            wages = case.with_role("alive")
            constant = f"raise `{wages[0].name}` until" if wages else "add a constant so that"
            advice += f", or {constant} ordinary steps pay."
        return found(contest_finding(case, contest, RULE, lead, advice))
    random = case.one("random")
    if (
        random
        and random.failure_rate > 0.9
        and random.length < min(FEW_STEPS, case.best.length / MUCH_LONGER)
    ):
        message = (
            f"Random actions fail after {random.length:.1f} steps, so early training sees little of the task."
        )
        advice = "Start with looser failure conditions or smaller actions, and tighten them as a curriculum."
        return found(finding(case, RULE, "note", message, advice, at=case.landmarks.terminated))
    return nothing_found(case, "Failing earns less than going on.")


def _how(exploit: Standing) -> str:
    causes = {episode.cause for episode in exploit.episodes if episode.ending == "terminated"}
    return f" (`{cause}`)" if len(causes) == 1 and (cause := causes.pop()) else ""


IN_LOGS = """
Fires when episodes shrink to half their length or less while the reward rises, and the log shows that they
fail: success is low, the goal never pays, or crashes become more common. Reaching a goal sooner looks the
same in length alone, so with no sign either way the verdict is inconclusive. Also warns when episodes shrink
and the reward collapses with them, for good.
"""


def check_log(study: Study) -> Outcome:
    if study.length is None:
        return not_applicable("The log has no episode lengths; --length or --episode names a column.")
    if outcome := hack_outcome(study, "early-exit", ADVICE) or study.cannot_follow_learning():
        return outcome
    if collapse := collapse_outcome(study, "early-exit"):
        return collapse
    if not study.has_goal and shrinking(study):
        return inconclusive(
            "Episodes became far shorter while the reward rose, and the log does not say whether they "
            "succeed. Name a column with --success."
        )
    return passed("Episodes were not cut short for gain.")


register(Rule(RULE, __doc__, check, rank=140, searches=searches, check_log=check_log, log_page=IN_LOGS))
