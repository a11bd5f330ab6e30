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
from rewardlint.evidence.findings import Finding, Outcome, found, inconclusive, not_applicable, passed
from rewardlint.evidence.numbers import number
from rewardlint.intent import names
from rewardlint.verdict.case import Case
from rewardlint.verdict.contest import exploit_of
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.training.study import Study
from rewardlint.verdict.training.telling import quoted
from rewardlint.verdict.wording import amount, contest_finding, finding, unshown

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
    if (case.goal.known or not np.ptp(task)) and (missing := unshown(case)):
        return missing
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


IN_LOGS = """
Warns when, late in the run, a term still differs between episodes by many times (`scale_ratio`) as much
as the task's terms do. A constant offset, an alive bonus, a rare goal bonus and a penalty that has shrunk
are quiet, and so is a run that learns the task all the same.
"""


def check_log(study: Study) -> Outcome:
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


register(Rule(RULE, __doc__, check, rank=80, at_most="warning", check_log=check_log, log_page=IN_LOGS))
