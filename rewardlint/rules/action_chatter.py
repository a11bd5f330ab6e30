"""Changing action is free, and the best behaviour reverses on most steps for gain.

Such a policy exploits the simulator: real motors wear, and real trades cost.

## How it is measured

The best-paid behaviour swings its action back on `reversal_rate` of its steps. A second search, which is
charged for reversing, must then earn clearly less.

## Stays quiet on

Tasks whose action set forces switching, such as two opposite pushes with no rest between them. Chatter
that gains nothing, and rewards that already charge for change.

## What to do

Charge for the change of action, and add the last action to the observation.
"""

from collections.abc import Iterator

import numpy as np

from rewardlint.evidence.findings import Outcome, found, not_applicable
from rewardlint.search.objectives import Search
from rewardlint.verdict.case import Case, Standing, best_of
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.searches import decisive, objective
from rewardlint.verdict.wording import amount, finding, nothing_found

# The share of the attainable return that reversing must gain.
GAIN = 0.15


def reversal_rate(case: Case, standing: Standing) -> float:
    return float(np.mean([case.actions.reversal_rate(episode) for episode in standing.episodes[:12]]))


def searches(case: Case) -> Iterator[Search]:
    if reversal_rate(case, case.best) >= case.limits.reversal_rate:
        calm = objective(case, reversals=-decisive(case) / 3)
        yield Search(
            "calm", "calm", "the reward, without reversing", calm, decides=bool(check(case).findings)
        )


def check(case: Case) -> Outcome:
    if not case.actions.continuous and not case.actions.opposites:
        return not_applicable("No two actions are opposites with a rest between them.")
    best = case.best
    rate = reversal_rate(case, best)
    calm = [standing for standing in case.standings.values() if reversal_rate(case, standing) < rate / 3]
    # Where every calm behaviour falls over, balancing is what forces the switching.
    calm = [standing for standing in calm if standing.failure_rate <= best.failure_rate + 0.5]
    if rate < case.limits.reversal_rate or not calm:
        return nothing_found(case, f"The best-paid behaviour reverses on {rate:.0%} of its steps.")
    wanted = best_of(calm)
    gap, gains = case.gap(best, wanted), case.gains(best, wanted)
    if not gap.clearly_more or gap.mean < GAIN * case.spread or _change_is_charged(case, best):
        return nothing_found(case, "Reversing gains little, or is already charged for.")
    message = (
        f"Changing action is free. The behaviour '{best.name}' reverses on {rate:.0%} of its steps and earns "
        f"{amount(best.value)}; the best calm one, '{wanted.name}', earns {amount(wanted.value)}."
    )
    price = gap.mean * (1 - min(case.gamma, 1 - 1 / best.length)) / rate
    advice = f"Charge at least {amount(price)} a reversal, and add the last action to the observation."
    term = max(gains, key=gains.__getitem__)
    return found(
        finding(
            case, "action-chatter", "warning", message, advice, term, exploit=best.name, wanted=wanted.name
        )
    )


def _change_is_charged(case: Case, best: Standing) -> bool:
    """Some cost is paid by the reversing behaviour, and by no constant action after its first step."""
    held = [episode for standing in case.aiming("constant", "saturated") for episode in standing.episodes]
    return bool(held) and any(
        best.paid(term.name).any() and not any(episode.term(term.name)[1:].any() for episode in held)
        for term in case.with_role("cost")
    )


register(
    Rule(
        "action-chatter",
        __doc__,
        check,
        rank=180,
        searches=searches,
        at_most="warning",
        log_lacks="the actions",
    )
)
