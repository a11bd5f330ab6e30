"""Idling earns as much as doing the task, or is a trap that learners settle in.

Effort is charged at once and the task pays later, or too little.

## How it is measured

Idle is the behaviour that acts least: zero force, the no-op, coasting.

- Error: idling is as good as anything, and a behaviour that does the task earns no more.
- Warning: idling beats random actions, no constant action improves on it, and short PPO training does not
  leave it behind. Either idling collects `idle_share` of the attainable return, or only costs guide
  exploration.

## Stays quiet on

Idling that is merely better than random, where training leaves it behind. Tasks with no idle action.

## What to do

Lower the cost that the finding names, or raise it slowly during training. Pay for progress with
potential-based shaping.
"""

import numpy as np

from rewardlint.evidence.findings import Finding, Outcome, found, inconclusive, not_applicable
from rewardlint.rules.logs import do_nothing as in_logs
from rewardlint.verdict.case import Case, Standing
from rewardlint.verdict.contest import Contest, exploit_of
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import amount, contest_finding, finding, nothing_found, outcome

RULE = "do-nothing"
# Leaving idling behind means gaining this share of the way from it to the best behaviour.
LEFT_BEHIND = 0.1
NEARLY_ALL = 0.8
# Where only costs guide it, exploration escapes if random actions have this much discounted success.
FOUND_BY_CHANCE = 0.004
# A behaviour stands still if its observation does not change on this share of its steps.
STILL = 0.8


def check(case: Case) -> Outcome:
    contest = exploit_of(case)
    if contest and contest.loss in ("idle", "goal") and _idles(case, contest):
        term = contest.culprit
        cause = f"`{term}` pays for it" if contest.pays else f"`{term}` costs more than the task brings"
        advice = f"Lower `{term}`, or pay more for the task. `rewardlint tune` finds weights."
        return found(contest_finding(case, contest, RULE, f"Doing nothing wins: {cause}.", advice))
    idle, random = case.one("idle"), case.one("random")
    if not idle or not random:
        if case.actions.idle is None and case.measured.forks:
            return not_applicable("No action is idle.")
        return inconclusive("Idling could not be played to the end of an episode.")
    if not contest and case.measured.search == "full" and (trap := _trap(case, idle, random)):
        return found(trap)
    return nothing_found(
        case, f"Idling earns {amount(idle.value)}, and the best behaviour {amount(case.best.value)}."
    )


def _idles(case: Case, contest: Contest) -> bool:
    exploit, idle = contest.exploit, case.one("idle")
    if exploit.failure_rate > 0.5:
        return False
    if (
        idle
        and idle.success_rate <= exploit.success_rate
        and idle.value >= exploit.value - 0.02 * case.spread
    ):
        return True
    still = [(np.diff(episode.observations, axis=0) == 0).all(axis=1).mean() for episode in exploit.episodes]
    return bool(np.mean(still) > STILL and not contest.pays)


def _trap(case: Case, idle: Standing, random: Standing) -> Finding | None:
    best, trained = case.best, case.one("trained")
    if not case.gap(idle, random).clearly_more or idle.success_rate > 0.5 * best.success_rate > 0:
        return None
    if idle.failure_rate > 0.5 or not case.with_role("task", "goal", "shaping"):
        return None
    way = best.value - idle.value
    found_by_chance = [episode.goal_score(case.gamma) for episode in case.measured.exploration]
    unguided = not case.with_role("task", "shaping") and not any(
        t.potential == "exact" for t in case.terms.values()
    )
    blind = unguided and case.goal.known and np.mean(found_by_chance or [1]) < FOUND_BY_CHANCE
    # A learner that never saw the goal can still stumble on it when its noise is switched off.
    enough = max((NEARLY_ALL if blind else LEFT_BEHIND) * way, 0.005 * case.spread)
    if any(easy.value - idle.value > enough for easy in case.aiming("constant", "saturated", "trained")):
        return None
    if not blind and idle.value - random.value < case.limits.idle_share * (best.value - random.value):
        return None
    gains = case.gains(idle, random)
    term = max(gains, key=gains.__getitem__)
    message = (
        f"Idling is a trap: it earns {amount(idle.value)} and random actions {amount(random.value)}, "
        f"because of `{term}`."
    )
    if best is not idle:
        message += f" The behaviour '{best.name}' {outcome(case, best)} and earns {amount(best.value)}."
    if trained and not trained.successes.any():
        message += f" {trained.behaviour.description} earns {amount(trained.value)}."
    advice = (
        f"Start training with less of `{term}` and raise it later, "
        "or pay for progress with potential-based shaping."
    )
    wanted = best.name if best is not idle else None
    return finding(case, RULE, "warning", message, advice, term, exploit=idle.name, wanted=wanted)


register(Rule(RULE, __doc__, check, rank=150, check_log=in_logs.check, log_page=in_logs.__doc__))
