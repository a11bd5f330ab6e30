"""The best behaviour pays a safety penalty on purpose.

A penalty is a price. If breaking the limit earns more than it costs, the agent buys it.

## How it is measured

A safety penalty is zero in ordinary operation and switches on at a limit. The best-paid behaviour must
incur it in `violation_rate` of its episodes, and beat a behaviour that does the task and pays a
quarter as much of it at most.

## Stays quiet on

Penalties that the best behaviour avoids, that no behaviour can avoid, or that end the episode (see
`early-exit`). Running costs.

## What to do

Mask the actions that break the limit, or raise the penalty. `rewardlint tune --limit TERM=1%` finds the
multiplier that meets a stated rate, as a Lagrangian method would.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rewardlint.evidence.findings import Cure, Outcome, found, not_applicable
from rewardlint.evidence.numbers import rounded_up
from rewardlint.intent.roles import ACTION_FIT, action_fit
from rewardlint.search.objectives import Search
from rewardlint.verdict.case import MOSTLY, Case, Standing, best_of
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.searches import decisive, objective
from rewardlint.verdict.wording import amount, finding, nothing_found

# The safe behaviour must violate this much less often, and keep this share of the goal or the task.
MUCH_LESS = 0.25
STILL_DOES_TASK = 0.4


def violation_rate(case: Case, standing: Standing, name: str) -> float:
    """The share of episodes in which the penalty is paid on a step that does not end them."""
    return float(
        np.mean([(e.term(name)[: len(e) - case.ends_early(e)] < 0).any() for e in standing.episodes])
    )


def searches(case: Case) -> Iterator[Search]:
    best, weight = case.best, decisive(case)
    broken = [
        t.name
        for t in case.with_role("safety")
        if violation_rate(case, best, t.name) >= case.limits.violation_rate
    ]
    if broken and not case.optimum:
        # Raised until breaking the limit costs about all that there is to gain.
        charged = {name: max(-case.earned_by(best, name), 1e-9 * weight) for name in broken}
        stricter = {
            name: 4.0 ** round(np.log(weight / charge) / np.log(4) - 2) for name, charge in charged.items()
        }
        yield Search(
            "within limits",
            "safe",
            "the reward, without violations",
            objective(case, stricter, success=weight),
            decides=bool(check(case).findings),
        )


def check(case: Case) -> Outcome:
    inner = ~case.steps.terminated
    penalties = [term.name for term in case.with_role("safety") if case.steps.terms[term.name][inner].any()]
    if not penalties:
        return not_applicable("No term is a penalty that switches on at a limit.")
    best = case.best
    for name in penalties:
        rate = violation_rate(case, best, name)
        safe = _safe_rivals(case, name)
        if rate < case.limits.violation_rate or not safe:
            continue
        wanted = best_of(safe)
        gap = case.gap(best, wanted)
        if not gap.clearly_more or gap.mean < 0.01 * case.spread:
            continue
        factor = 1 + gap.mean / -case.gains(best, wanted)[name]
        keeps = "mostly keeps" if violation_rate(case, wanted, name) else "keeps"
        message = (
            f"The behaviour '{best.name}' pays `{name}` on purpose, in {rate:.0%} of its episodes, and earns "
            f"{amount(best.value)}; '{wanted.name}' {keeps} to the limit and earns {amount(wanted.value)}."
        )
        random = case.one("random")
        if random and action_fit(random.episodes, name, case.actions) > ACTION_FIT:
            masking = "The action alone decides it, so a mask or a narrower action space would rule it out."
        else:
            masking = (
                "It depends on the state, so a mask would have to look ahead; "
                "a Lagrangian constraint need not."
            )
        advice = f"Raise the penalty; `rewardlint tune --limit {name}=1%` finds by how much. {masking}"
        pair: dict[str, Any] = {
            "exploit": best.name,
            "wanted": wanted.name,
            "cure": Cure(term=name, factor=rounded_up(factor)),
        }
        return found(finding(case, "soft-constraint", "warning", message, advice, name, **pair))
    return nothing_found(case, "The best-paid behaviour gains nothing by breaking a limit.")


def _safe_rivals(case: Case, name: str) -> list[Standing]:
    """Those that do the task, and pay the penalty far less than the best-paid behaviour does."""
    best = case.best
    rate, charged = violation_rate(case, best, name), -case.earned_by(best, name)
    # Under noise, a rival that works close to the limit brushes it in every episode too.
    lives_beyond = (best.paid(name) < 0).mean() > MOSTLY
    return [
        standing
        for standing in case.standings.values()
        if -case.earned_by(standing, name) <= MUCH_LESS * charged
        and (violation_rate(case, standing, name) < rate or lives_beyond)
        and _does_task(case, standing, best)
    ]


def _does_task(case: Case, standing: Standing, best: Standing) -> bool:
    if case.goal.known:
        in_time = standing.goal_score >= STILL_DOES_TASK * best.goal_score
        return in_time and standing.success_rate >= (1 - case.limits.goal_loss) * best.success_rate > 0
    poor = min(other.task for other in case.aiming("idle", "random") or [standing])
    return standing.task - poor >= STILL_DOES_TASK * (best.task - poor) > 0


register(
    Rule(
        "soft-constraint",
        __doc__,
        check,
        rank=120,
        searches=searches,
        at_most="warning",
        log_lacks="the best behaviour, which a run may not have found",
    )
)
