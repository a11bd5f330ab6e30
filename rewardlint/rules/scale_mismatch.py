"""What the agent can change in one term is orders of magnitude larger than in the task term.

The task is then noise to a learner. The usual cause is units: torque squared in the thousands, against
a speed error of 0.1.

## How it is measured

Each term's return is compared across all behaviours, and the width of that range is what the agent can
change. A term that is `scale_ratio` times as wide as the task's is reported, unless the best-paid
behaviour does the task all the same. With no goal, the task is the terms named like one, or else those
that pay.

## Stays quiet on

A small regulariser beside a large task term. A rare goal bonus of 100 beside a step cost of 0.01.
Constant offsets, safety penalties and exact shaping.

## What to do

Put both terms in units of about one, and weight them from there. `rewardlint tune` finds weights.
"""

import numpy as np

from rewardlint.evidence.base import Floats
from rewardlint.evidence.findings import Outcome, found, inconclusive, not_applicable, passed
from rewardlint.intent import names
from rewardlint.rules.logs import scale_mismatch as in_logs
from rewardlint.verdict.case import Case
from rewardlint.verdict.contest import exploit_of
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import amount, contest_finding, finding

RULE = "scale-mismatch"
# The best-paid behaviour does the task if it gains this share of what can be gained on it.
DOES_THE_TASK = 0.8
# This many times past the limit, a learner could not follow it there.
HOPELESS = 10


def check(case: Case) -> Outcome:
    tasks = [term.name for term in case.with_role("task", "goal", "shaping")]
    rivals = [term.name for term in case.with_role("cost") if np.ptp(case.steps.terms[term.name]) > 0]
    # Names tell the task from the other state terms or, failing that, paying does. The rest are rivals too.
    named = [name for name in tasks if names.hints(name, names.TASK) or case.terms[name].role == "goal"]
    chosen = named or [name for name in tasks if case.steps.terms[name].max() > 0]
    if chosen and not case.goal.known:
        tasks, rivals = chosen, rivals + [name for name in tasks if name not in chosen]
    if not tasks or not rivals:
        return not_applicable("There is no varying cost to set against a task term.")
    if len(case.standings) < 3:
        return inconclusive("Too few behaviours were played. Give more time with --timeout.")

    def earned(*terms: str) -> Floats:
        return np.array([case.earned_by(standing, *terms) for standing in case.standings.values()])

    task = earned(*tasks)
    # An error could go to zero, even if no probe got it there.
    room = float(max(task.max(), 0) - task.min()) if not case.optimum else float(np.ptp(task))
    widths = {name: float(np.ptp(earned(name))) for name in rivals}
    term = max(widths, key=widths.__getitem__)
    ratio = widths[term] / max(room, 1e-300)
    if ratio < case.limits.scale_ratio:
        return passed(f"The widest cost, `{term}`, moves {amount(ratio)} times as much as the task does.")
    if case.missing_evidence and (case.goal.known or not np.ptp(task)):
        return inconclusive(case.missing_evidence)
    done = task[list(case.standings).index(case.best.name)] - task.min()
    may_be_the_task = not named and case.terms[term].role != "cost"
    hopeless = ratio >= HOPELESS * case.limits.scale_ratio and not may_be_the_task
    tolerable = done > DOES_THE_TASK * np.ptp(task) and not hopeless
    if tolerable or not np.ptp(task):
        return passed("The best-paid behaviour does the task, whatever the scales.")
    lead = (
        f"Behaviours differ by {amount(widths[term])} in `{term}` and by at most {amount(room)} in "
        f"{', '.join(f'`{name}`' for name in tasks)}: {amount(ratio)} times less, so the task is noise."
    )
    advice = f"Check the units of `{term}`. With --weight {term}={1 / ratio:.1g} the two are on one scale."
    contest = exploit_of(case)
    if contest and contest.culprit == term:
        return found(contest_finding(case, contest, RULE, lead, advice, at_most="warning"))
    return found(finding(case, RULE, "warning", lead, advice, term))


register(
    Rule(RULE, __doc__, check, rank=80, at_most="warning", check_log=in_logs.check, log_page=in_logs.__doc__)
)
