"""Warns when every episode of the run earned exactly the same and none is known to succeed: the learner has
met no signal at all.
"""

import numpy as np

from rewardlint.evidence.findings import Finding, Outcome, found, passed
from rewardlint.evidence.numbers import number
from rewardlint.verdict.training.study import Study


def check(study: Study) -> Outcome:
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
