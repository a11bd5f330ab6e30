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

import numpy as np

from rewardlint.evidence.findings import Outcome, found, not_applicable
from rewardlint.rules.logs import early_exit as in_logs
from rewardlint.verdict.case import Case
from rewardlint.verdict.contest import exploit_of
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import amount, contest_finding, finding, no_goal, nothing_found

RULE = "early-exit"
# Random episodes this short, in a task this many times longer, teach little but how to fall.
FEW_STEPS = 5
MUCH_LONGER = 10


def check(case: Case) -> Outcome:
    if not any(map(case.failed, case.episodes)):
        if not case.goal.known and any(map(case.ends_early, case.episodes)):
            return no_goal(case)
        return not_applicable("No behaviour ended an episode in failure.")
    if len(set(map(len, case.episodes))) == 1:
        return not_applicable("Every episode has the same length.")
    contest = exploit_of(case)
    if contest and contest.loss in ("goal", "failure") and contest.exploit.failure_rate > 0.5:
        ending = np.mean([case.gamma ** (len(episode) - 1) for episode in contest.exploit.episodes])
        advice = f"Charge at least {amount(max(contest.gap.mean, 0) / ending)} more for failing"
        if contest.pays:
            lead = f"Failing on purpose pays: `{contest.culprit}` is collected on the way down."
            advice += f", or stop paying `{contest.culprit}` once failure is certain."
        else:
            lead = f"Failing on purpose pays: it ends the cost of `{contest.culprit}`."
            advice += ", or add a constant that makes ordinary steps pay."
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


register(Rule(RULE, __doc__, check, rank=140, check_log=in_logs.check, log_page=in_logs.__doc__))
