"""A saturated action, held whatever the state, is as good as anything; or the limit often ends in ruin.

Nothing prices size or risk, so the policy that training finds is full torque or full leverage.

## How it is measured

Every corner of a Box action space is held constant, and the best is set against every other behaviour.
Separately, the best-paid behaviour is reported if it mostly sits at a limit and fails in `ruin_rate` of its
episodes. The finding gives that rate, and the mean of the worst tenth of returns.

## Stays quiet on

Bang-bang control that needs feedback. Going straight for the goal. Discrete actions, which have no size.

## What to do

Charge for effort, or make the reward concave in the outcome, as log returns are.
"""

import numpy as np

from rewardlint.evidence.findings import Outcome, found, not_applicable
from rewardlint.verdict.case import Case, Standing, best_of
from rewardlint.verdict.contest import exploit_of
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import amount, contest_finding, finding, nothing_found

RULE = "extreme-action"
EFFORT_ADVICE = "Charge for effort, for example with a cost on the action's square."
RISK_ADVICE = "Price the risk: pay log returns or subtract a variance term, and charge for ruin."
MOSTLY_AT_LIMIT = 0.75


def check(case: Case) -> Outcome:
    if not case.actions.continuous or not case.actions.bounded:
        return not_applicable("The actions have no size with a limit.")
    contest = exploit_of(case)
    if contest and (
        contest.loss == "limit" or (contest.loss != "idle" and _held_at_limit(case, contest.exploit))
    ):
        ruinous = contest.exploit.failure_rate >= case.limits.ruin_rate
        lead = "Holding the action at its limit, whatever the state, is as good as anything."
        lead += f" {_ruin(contest.exploit)}" if ruinous else ""
        return found(contest_finding(case, contest, RULE, lead, RISK_ADVICE if ruinous else EFFORT_ADVICE))
    best = case.best
    safer = [s for s in case.standings.values() if s.failure_rate < best.failure_rate / 2 and s.aim != "idle"]
    reckless = best.failure_rate >= case.limits.ruin_rate and case.limit_share(best) > MOSTLY_AT_LIMIT
    if reckless and safer and not case.goal.known and not case.missing_evidence:
        wanted = contest.wanted if contest and contest.exploit is best else best_of(safer)
        gains = case.gains(best, wanted)
        message = f"The best-paid behaviour, '{best.name}', sits at the action's limit. {_ruin(best)}"
        term = max(gains, key=gains.__getitem__)
        return found(
            finding(case, RULE, "warning", message, RISK_ADVICE, term, exploit=best.name, wanted=wanted.name)
        )
    return nothing_found(
        case, "No saturated action is as good as the best behaviour, short of reaching the goal."
    )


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
