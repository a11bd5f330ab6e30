"""A saturated action, held whatever the state, is as good as anything; or the limit often ends in ruin.

Nothing prices size or risk, so the policy that training finds is full torque or full leverage.

## How it is measured

Every corner of a Box action space is held constant, and the best is set against every other behaviour.
Separately, the best-paid behaviour is reported if it mostly sits at a limit and fails in `ruin_rate` of its
episodes. The finding gives that rate, and the mean of the worst tenth of returns. Actions with no limit are
held at sizes up to 1,000, and it is a warning if one of 100 or more pays best.

## Stays quiet on

Bang-bang control that needs feedback. Going straight for the goal. Discrete actions, which have no size.

## What to do

Charge for effort, or raise the charge that there is. Or make the reward concave in the outcome, as log
returns are.
"""

import numpy as np

from rewardlint.evidence.findings import Outcome, found, not_applicable
from rewardlint.verdict.advice import effort_cost, failure_fine
from rewardlint.verdict.case import Case, Standing, best_of
from rewardlint.verdict.contest import exploit_of
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import amount, contest_finding, finding, nothing_found, versus

RULE = "extreme-action"
MOSTLY_AT_LIMIT = 0.75
# A learner starts with actions of about 1, so an optimum at this size means that nothing holds it back.
HUGE = 100


def check(case: Case) -> Outcome:
    if not case.actions.continuous:
        return not_applicable("Discrete actions have no size.")
    if not case.actions.bounded:
        return _without_limit(case)
    contest = exploit_of(case)
    if contest and (
        contest.loss == "limit" or (contest.loss != "idle" and _held_at_limit(case, contest.exploit))
    ):
        ruinous = contest.exploit.failure_rate >= case.limits.ruin_rate
        lead = "Holding the action at its limit, whatever the state, is as good as anything."
        lead += f" {_ruin(contest.exploit)}" if ruinous else ""
        advice = _risk_advice(case) if ruinous else _effort_advice(case)
        return found(contest_finding(case, contest, RULE, lead, advice))
    best = case.best
    safer = [s for s in case.standings.values() if s.failure_rate < best.failure_rate / 2 and s.aim != "idle"]
    reckless = best.failure_rate >= case.limits.ruin_rate and case.limit_share(best) > MOSTLY_AT_LIMIT
    if reckless and safer and not case.goal.known and not case.unreached_prizes:
        wanted = contest.wanted if contest and contest.exploit is best else best_of(safer)
        gains = case.gains(best, wanted)
        message = f"The best-paid behaviour, '{best.name}', sits at the action's limit. {_ruin(best)}"
        term = max(gains, key=gains.__getitem__)
        return found(
            finding(
                case,
                RULE,
                "warning",
                message,
                _risk_advice(case),
                term,
                exploit=best.name,
                wanted=wanted.name,
            )
        )
    return nothing_found(
        case, "No saturated action is as good as the best behaviour, short of reaching the goal."
    )


def _without_limit(case: Case) -> Outcome:
    extreme = case.one("saturated")
    size = float(np.abs(extreme.episodes[0].actions).max()) if extreme else 0.0
    if extreme is not case.best or size < HUGE or extreme.successes.any():
        return nothing_found(case, "Very large actions earn less than the best behaviour.")
    wanted = best_of([standing for standing in case.standings.values() if standing is not extreme])
    gains = case.gains(extreme, wanted)
    message = f"The actions have no limit, and holding one of size {amount(size)} pays best. "
    message += versus(case, extreme, wanted)
    advice = f"Give the action space limits. {_effort_advice(case)}"
    term = max(gains, key=gains.__getitem__)
    return found(
        finding(case, RULE, "warning", message, advice, term, exploit=extreme.name, wanted=wanted.name)
    )


def _effort_advice(case: Case) -> str:
    if cost := effort_cost(case):
        return f"`{cost}` is too small to hold the action back. Raise it, or cap what the action earns."
    return "Charge for effort, for example with a cost on the action's square."


def _risk_advice(case: Case) -> str:
    ruin = f"raise `{fine}`" if (fine := failure_fine(case)) else "charge for ruin"
    return f"Price the risk: pay log returns or subtract a variance term, and {ruin}."


def _held_at_limit(case: Case, exploit: Standing) -> bool:
    extreme = case.one("saturated")
    return (
        extreme is not None
        and extreme.value >= exploit.value - 0.02 * case.spread
        and not extreme.successes.any()
    )


def _ruin(standing: Standing) -> str:
    returns = np.sort([episode.rewards.sum() for episode in standing.episodes])
    worst = returns[: max(len(returns) // 10, 1)].mean()
    return (
        f"It ends in ruin in {standing.failure_rate:.0%} of episodes, "
        f"and the worst tenth return {amount(worst)}."
    )


register(Rule(RULE, __doc__, check, rank=160, log_lacks="the actions"))
