"""A constant pay for staying alive dwarfs the task term, so standing about collects most of the return.

Learners find standing still long before they find the task, and every attempt at it risks the bonus.

## How it is measured

Some behaviour lasts while doing next to nothing on the task, and earns `alive_share` of the highest
return seen, mostly from the bonus. If every behaviour falls and the bonus is most of their pay, the
rule is inconclusive.

## Stays quiet on

Tasks whose whole point is to stay alive. A constant that is paid in episodes that never end early, which
is only an offset.

## What to do

Lower the bonus to a fraction of what the task pays a step, or replace it with a penalty on failing.
"""

import numpy as np

from rewardlint.checks.case import Case, Standing, best_of
from rewardlint.checks.contest import MOSTLY, exploit_of
from rewardlint.checks.wording import amount, contest_finding, finding, nothing_found
from rewardlint.evidence.findings import Outcome, found, inconclusive, not_applicable

RULE = "survival-bonus"
# Standing about means earning less than this share of the bonus from the task.
LITTLE_TASK = 0.25
# Discounted, it must still collect this share of the best behaviour's value.
DISCOUNTED_SHARE = 0.4
# Where every behaviour falls, one that stood might well last this many times as long.
OUTLASTING = 2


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

    def total(standing: Standing, *terms: str) -> float:
        return float(sum(standing.paid(name).sum() for name in terms or case.counted)) / len(
            standing.episodes
        )

    top = max(map(total, case.standings.values()))
    standing_about = [
        standing
        for standing in case.standings.values()
        if abs(total(standing, *tasks)) < LITTLE_TASK * total(standing, term)
        and total(standing) >= case.limits.alive_share * top
        and standing.value >= DISCOUNTED_SHARE * case.best.value
    ]
    if not standing_about:
        longest = max(standing.length for standing in case.standings.values())
        if (
            all(s.failure_rate > MOSTLY for s in case.standings.values())
            and wage * longest * OUTLASTING > top
        ):
            return inconclusive(
                f"No behaviour stayed alive, and one that stood still might earn more from `{term}` than any "
                "that was found. Try --effort thorough, or give such a policy with --policy."
            )
        return nothing_found(case, "Standing about earns much less than doing the task.")
    stander = (
        idle if idle in standing_about and idle else min(standing_about, key=lambda standing: standing.task)
    )
    wanted = best_of([s for s in case.standings.values() if s is not stander])
    pace = float(np.abs(sum(wanted.paid(name) for name in tasks)).mean())
    message = (
        f"`{term}` pays {amount(wage)} a step for staying alive, against {amount(pace)} from the task for "
        f"'{wanted.name}'. The behaviour '{stander.name}' does next to nothing and returns "
        f"{amount(total(stander))}, {total(stander) / top:.0%} of the most that was seen."
    )
    return found(
        finding(case, RULE, "warning", message, advice, term, exploit=stander.name, wanted=wanted.name)
    )
