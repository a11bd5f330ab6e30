"""A term is computed from the state before the step, or the alive bonus is paid on the failing step.

A reward that lags by one step only slows learning, and gets a note. It is a warning when the last
step's outcome is lost by it: the goal's bonus would be paid on a step that never comes.

## How it is measured

Every action is tried from the same states. A term lags if it is the same for all of them, though it
differs between behaviours. After an ending that paid nothing, one more step is taken; a term that pays
only then was lost. So is the last step of a short episode whose task term lags.

## Stays quiet on

Terms that no action influences, such as a tariff that follows the clock.

## What to do

Compute the reward after the state has been updated.
"""

from typing import Any

import numpy as np

from rewardlint.evidence.findings import Outcome, found, inconclusive, passed
from rewardlint.verdict.case import Case
from rewardlint.verdict.contest import exploit_of
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import amount, finding

RULE = "stale-reward"
ADVICE = "Compute the reward after the state has been updated."
FEWEST_FORKS = 3
# In episodes no longer than this, the last step is a real part of the task.
FEW_STEPS = 10


def check(case: Case) -> Outcome:
    for name, lost in case.measured.paid_after_end.items():
        if name in case.terms and not case.steps.terms[name].any():
            message = (
                f"`{name}` is never paid: it comes to {amount(lost)} only on the step after the episode has "
                "ended. The reward is read before the move, so the last step's outcome is lost."
            )
            contest = exploit_of(case)
            pair: dict[str, Any] = (
                {"exploit": contest.exploit.name, "wanted": contest.wanted.name} if contest else {}
            )
            return found(finding(case, RULE, "warning", message, ADVICE, name, **pair))
    forks = [
        fork
        for fork in case.measured.forks
        if len({episode.observations[-1].tobytes() for episode in fork}) > 1
    ]
    if len(forks) < FEWEST_FORKS or not case.measured.reproducible:
        return inconclusive(
            "Too few states could be replayed with different actions. Try a longer --timeout."
        )
    notes = []
    for term in case.with_role("task", "shaping"):
        paid = np.array([[episode.term(term.name)[-1] for episode in fork] for fork in forks])
        if (
            not np.ptp(paid, axis=1).any()
            and len(np.unique(paid)) >= FEWEST_FORKS
            and _is_steered(case, term.name)
        ):
            message = (
                f"`{term.name}` is the same whatever the action, so it pays for the state before the step."
            )
            ended = all(episode.ending == "terminated" for episode in case.best.episodes)
            if ended and case.best.length <= FEW_STEPS and not case.with_role("goal"):
                message += f" Episodes end after {case.best.length:.0f} steps, and the last one never counts."
                return found(finding(case, RULE, "warning", message, ADVICE, term.name))
            notes.append(finding(case, RULE, "note", message, ADVICE, term.name))
    failures = [episode for episode in case.episodes if case.failed(episode)]
    for term in case.with_role("alive"):
        if failures and all(episode.term(term.name)[-1] > 0 for episode in failures):
            message = f"`{term.name}` is also paid on the step that fails."
            notes.append(
                finding(case, RULE, "note", message, "Pay it only if the episode goes on.", term.name)
            )
    return found(*notes[:1]) if notes else passed("Rewards follow the step that they are paid on.")


def _is_steered(case: Case, name: str) -> bool:
    firsts = [behaviour.episodes[0] for behaviour in case.measured.behaviours]
    shared = min(map(len, firsts))
    return bool(np.ptp([episode.term(name)[:shared] for episode in firsts], axis=0).any())


register(
    Rule(
        RULE,
        __doc__,
        check,
        rank=50,
        at_most="warning",
        weights_help=False,
        log_lacks="the states before and after a step",
    )
)
