"""Exploration meets no signal, or only one final score.

A learner improves on what it stumbles upon. If random actions never change the return, it has nothing
to climb.

## How it is measured

Uniformly random actions are played for tens of thousands of steps. It fires if they never reach the goal
and nothing but costs ever varies, or if the whole reward arrives on the last step of a long, fixed episode.
The hit rate is bounded by the rule of three.

## Stays quiet on

Sparse rewards that random play does find. Tasks where the length of the episode is the signal.

## What to do

Try a curriculum of nearer starts, demonstrations, goal relabelling or an exploration bonus. If you add
shaping, make it potential-based.
"""

import numpy as np

from rewardlint.evidence.findings import Finding, Outcome, found, inconclusive, not_applicable, passed
from rewardlint.evidence.numbers import number
from rewardlint.rules import clipped_reward
from rewardlint.verdict.case import Case
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.training.study import Study
from rewardlint.verdict.wording import finding

RULE = "sparse-reward"
FEWEST_EPISODES = 10
# A single score for fewer steps than this can still be traced to the actions that earned it.
LONG_EPISODE = 20


def meets_no_signal(case: Case) -> bool:
    episodes = case.measured.exploration
    if not episodes or any(episode.succeeded for episode in episodes):
        return False
    has_goal = case.goal.known or bool(case.with_role("goal"))
    guiding = [
        term.name
        for term in case.terms.values()
        if not (has_goal and term.role in ("cost", "safety", "alive")) and not term.is_adjustment
    ]
    paid = np.concatenate([episode.ledger(guiding).sum(axis=1) for episode in episodes])
    if has_goal and len(case.terms) == 1:
        # A single term holds costs and prizes alike; only a step that pays more than the usual one guides.
        return bool(paid.max() <= np.median(paid))
    return bool(np.ptp(paid) == 0 and (has_goal or not paid[0] or len(set(map(len, episodes))) == 1))


def check(case: Case) -> Outcome:
    if clipped_reward.check(case).verdict == "failed":
        return not_applicable("A clip hides what random actions earn, which `clipped-reward` reports.")
    episodes = case.measured.exploration
    silent = meets_no_signal(case)
    if not episodes or (silent and len(episodes) < FEWEST_EPISODES):
        return inconclusive(
            "Too few random episodes were played. Try --effort thorough or a longer --timeout."
        )
    prize = next((term.name for term in case.with_role("goal", "task")), None)
    if silent:
        message = (
            f"In {len(episodes):,} episodes of random actions ({sum(map(len, episodes)):,} steps), no "
            "step paid for any progress. A learner starts with such actions, and so gets something to learn "
            f"from in under {number(300 / len(episodes))}% of its episodes."
        )
        advice = (
            "Use a curriculum that starts nearer the goal, demonstrations, goal relabelling or an "
            "exploration bonus. If you add shaping, make it potential-based."
        )
        return found(finding(case, RULE, "warning", message, advice, prize))
    guiding = [term.name for term in case.terms.values() if term.role not in ("cost", "alive")]
    ledgers = [episode.ledger(guiding) for episode in episodes if not case.ends_early(episode)]
    scored = len({float(ledger[-1].sum()) for ledger in ledgers}) > max(len(ledgers) / 2, 3)
    if scored and (case.horizon or 0) >= LONG_EPISODE and not any(ledger[:-1].any() for ledger in ledgers):
        message = (
            f"The task pays one score, after {case.horizon:,} steps, so a learner cannot tell which of its "
            "actions earned it."
        )
        advice = "Pay each step's change in the score, which adds up to the same total."
        return found(finding(case, RULE, "warning", message, advice, prize))
    return passed("Random actions are paid for progress often enough to learn from.")


IN_LOGS = """
Warns when every episode of the run earned exactly the same and none is known to succeed: the learner has
met no signal at all.
"""


def check_log(study: Study) -> Outcome:
    if unable := study.cannot_follow_learning():
        return unable
    log, reward = study.log, study.log.reward
    succeeds = log.success is not None and log.success.mean() > 0
    if succeeds or not reward.counts.any() or np.nanmin(reward.lows) < np.nanmax(reward.highs):
        return passed("The run met a signal to learn from.")
    return found(
        Finding(
            rule="sparse-reward",
            severity="warning",
            message=f"The reward is {number(reward.mean())} throughout, so nothing is learnt.",
            advice="Try a curriculum, demonstrations, goal relabelling or an exploration bonus first.",
        )
    )


register(
    Rule(
        RULE,
        __doc__,
        check,
        rank=190,
        at_most="warning",
        explains="nothing",
        weights_help=False,
        check_log=check_log,
        log_page=IN_LOGS,
    )
)
