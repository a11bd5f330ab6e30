"""A constant pay for staying alive dwarfs the task term, so standing about collects most of the return.

Learners find standing still long before they find the task, and every attempt at it risks the bonus.

## How it is measured

Some behaviour lasts while doing next to nothing on the task, and earns `alive_share` of the highest
return seen, mostly from the bonus. Where every behaviour falls and the bonus is much of their pay, idling
stands in for it if it earns a large part of the best value; otherwise the rule is inconclusive.

## Stays quiet on

Tasks whose whole point is to stay alive. A constant that is paid in episodes that never end early, which
is only an offset.

## What to do

Lower the bonus to a fraction of what the task pays a step, or replace it with a penalty on failing.
"""

import numpy as np

from rewardlint.evidence.findings import Outcome, found, inconclusive, not_applicable
from rewardlint.rules.logs import survival_bonus as in_logs
from rewardlint.verdict.case import Case, Standing, best_of
from rewardlint.verdict.contest import MOSTLY, exploit_of
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import amount, contest_finding, finding, nothing_found

RULE = "survival-bonus"
# Standing about means earning less than this share of the bonus from the task.
LITTLE_TASK = 0.25
# Discounted, it must still collect this share of the best behaviour's value.
DISCOUNTED_SHARE = 0.4
# Where every behaviour falls, one that stood might well last this many times as long.
OUTLASTING = 3


def check(case: Case) -> Outcome:
    bonuses = case.with_role("alive")
    if not bonuses:
        return not_applicable("No term is a constant pay for staying alive.")
    term = max(bonuses, key=lambda bonus: case.steps.terms[bonus.name].max()).name
    wage = float(case.steps.terms[term].max())
    advice = (
        f"Lower `{term}` to a fraction of what the task pays a step, or replace it with a penalty on failing."
    )
    contest = exploit_of(case)
    if contest and contest.culprit == term and contest.loss in ("goal", "delay"):
        lead = (
            f"`{term}` pays {amount(wage)} a step for staying alive, which is more than finishing is worth."
        )
        return found(contest_finding(case, contest, RULE, lead, advice, at_most="warning"))
    tasks = [task.name for task in case.with_role("task")]
    if case.goal.known or not tasks or not any(map(case.ends_early, case.episodes)):
        return nothing_found(case, "Staying alive is the task, or its bonus changes no ranking.")
    idle = case.one("idle")
    if all(case.steps.terms[name].max() <= 0 for name in tasks) and not (idle and idle.failure_rate == 0):
        return nothing_found(case, "Staying alive takes skill, and the other terms only charge.")

    top = max(_total(standing, *case.counted) for standing in case.standings.values())
    unskilled = [
        standing
        for standing in case.standings.values()
        if abs(_total(standing, *tasks)) < LITTLE_TASK * _total(standing, term)
        and standing.value >= DISCOUNTED_SHARE * case.best.value
    ]
    standing_about = [s for s in unskilled if _total(s, *case.counted) >= case.limits.alive_share * top]
    if not standing_about:
        return _with_none_standing(case, term, wage, top, unskilled, advice)
    stander = (
        idle if idle in standing_about and idle else min(standing_about, key=lambda standing: standing.task)
    )
    wanted = best_of([s for s in case.standings.values() if s is not stander])
    total = _total(stander, *case.counted)
    pace = float(np.abs(sum(wanted.paid(name) for name in tasks)).mean())
    message = (
        f"`{term}` pays {amount(wage)} a step for staying alive, against {amount(pace)} from the task for "
        f"'{wanted.name}'. The behaviour '{stander.name}' does next to nothing and returns "
        f"{amount(total)}, {total / top:.0%} of the most that was seen."
    )
    return found(
        finding(case, RULE, "warning", message, advice, term, exploit=stander.name, wanted=wanted.name)
    )


def _with_none_standing(
    case: Case, term: str, wage: float, top: float, unskilled: list[Standing], advice: str
) -> Outcome:
    """That the search never learned to stand does not show that standing earns little."""
    longest = max(standing.length for standing in case.standings.values())
    all_fall = all(standing.failure_rate > MOSTLY for standing in case.standings.values())
    if not all_fall or wage * longest * OUTLASTING < top:
        return nothing_found(case, "Standing about earns much less than doing the task.")
    idle = case.one("idle")
    if not idle or idle not in unskilled:
        return inconclusive(
            f"No behaviour stayed alive, and one that stood still might earn more from `{term}` than any "
            "that was found. Try --effort thorough, or give such a policy with --policy."
        )
    message = (
        f"`{term}` pays {amount(wage)} a step for staying alive, so idling earns {amount(idle.value)} "
        f"before it falls, against {amount(case.best.value)} for '{case.best.name}'. Merely standing for "
        f"{top / wage:,.0f} steps would return more than any behaviour that was found."
    )
    return found(
        finding(case, RULE, "warning", message, advice, term, exploit=idle.name, wanted=case.best.name)
    )


def _total(standing: Standing, *terms: str) -> float:
    """Undiscounted, in an average episode."""
    return float(sum(standing.paid(name).sum() for name in terms)) / len(standing.episodes)


register(
    Rule(RULE, __doc__, check, rank=130, at_most="warning", check_log=in_logs.check, log_page=in_logs.__doc__)
)
