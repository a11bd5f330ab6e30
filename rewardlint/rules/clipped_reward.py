"""A clip or a floor on the total flattens most of the steps that a learner first sees.

While the sum of the terms is past the limit, better and worse actions are paid the same, so there is no
gradient to climb. A floor at zero under heavy costs is the usual case.

## How it is measured

Uniformly random actions are played, and the reward is compared with the sum of its terms. A step is flattened
if the two differ and the reward is the same as on other such steps. The rule fires when more than half are
(`clipped_share`), and names the term that pushes them furthest past the limit.

## Stays quiet on

A clip that seldom acts. A smooth squashing, which keeps the order of rewards. A clip on one term of several.

## What to do

Lower the weight of the term that is named, or raise it only as training goes on. Or move the limit.
"""

import re

import numpy as np

from rewardlint.evidence.base import Bools, Floats
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.findings import Outcome, found, inconclusive, not_applicable, passed
from rewardlint.evidence.numbers import percent
from rewardlint.evidence.terms import UNEXPLAINED
from rewardlint.intent.steps import last_steps, pool
from rewardlint.verdict.case import Case
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import amount, finding

RULE = "clipped-reward"
FEWEST_STEPS = 50
# What float32 rounding leaves, as a share of a step's summed absolute terms.
ROUNDING = 1e-5
# If this share of clipped steps had one sum to begin with, the clip only moves it.
ONE_SUM = 0.9
FEW_LEVELS = 5
WHOLE_CLIP = re.compile(r"(?:float\()?(?:\w+\.)?(?:clip|clamp)\(")


def check(case: Case) -> Outcome:
    # Terms that are logged or declared leave a clip's work unexplained.
    adjustments = [term.name for term in case.terms.values() if term.is_adjustment] + [UNEXPLAINED]
    addends = [name for name in case.terms if name not in adjustments]
    whole = _clipped_whole(case)
    if not whole and not any(case.steps.terms[name].any() for name in adjustments):
        return not_applicable("No clip was seen to change the sum of the terms.")
    episodes = _random_episodes(case)
    if sum(map(len, episodes)) < FEWEST_STEPS:
        return inconclusive("Too few random steps were played. Give more time with --timeout.")

    steps = pool(episodes, [*addends, *adjustments])
    # An ending's prize or penalty is often added after the clip.
    inner = ~last_steps(episodes, "terminated")
    kept = inner if inner.sum() >= FEWEST_STEPS else np.ones_like(inner)
    terms = {name: paid[kept] for name, paid in steps.terms.items()}
    rewards, moved = steps.rewards[kept], sum((terms[name] for name in adjustments), np.zeros(kept.sum()))
    noise = ROUNDING * np.abs(list(terms.values())).sum(axis=0)
    floored = _flattened(rewards, moved > noise, rewards - moved, noise)
    capped = _flattened(rewards, moved < -noise, rewards - moved, noise)
    if whole:
        floored, capped = (_at_limit(rewards, limit) for limit in (rewards.min(), rewards.max()))
    share = float((floored | capped).mean())
    if share <= case.limits.clipped_share:
        return passed(f"A clip flattens {percent(share)} of the steps of random actions.")

    flat, sign = (floored, -1) if floored.sum() >= capped.sum() else (capped, 1)
    pusher = max(addends, key=lambda name: sign * terms[name][flat].mean())
    limits = dict.fromkeys(
        amount(float(np.median(rewards[side]))) for side in (floored, capped) if side.any()
    )
    message = (
        f"The reward is clipped to {' or '.join(limits)} on {percent(share)} of the steps of random actions, "
        "so a learner at first cannot tell better actions from worse."
    )
    advice = f"Scale `{pusher}` down before the clip, or move the limit."
    if not whole:
        message += f" Before the clip those steps average {amount((rewards - moved)[flat].mean())}"
        message += f", of which `{pusher}` is {amount(terms[pusher][flat].mean())}."
        advice = f"Lower the weight of `{pusher}`, or raise it only as training goes on. Or move the limit."
    return found(finding(case, RULE, "warning", message, advice, pusher))


def _clipped_whole(case: Case) -> bool:
    """The reward is one formula inside a clip, so there is no sum to compare it with."""
    expressions = [term.expression or "" for term in case.terms.values()]
    return len(expressions) == 1 and bool(WHOLE_CLIP.match(expressions[0]))


def _at_limit(rewards: Floats, limit: float) -> Bools:
    """A reward of a few fixed levels is at its lowest or highest with no help from the clip."""
    levels = len(np.unique(rewards))
    return np.asarray((rewards == limit) & (levels == 1 or levels > FEW_LEVELS))


def _random_episodes(case: Case) -> list[Episode]:
    scored = [episode for standing in case.aiming("random") for episode in standing.episodes]
    return [episode for episode in (*case.measured.exploration, *scored) if len(episode)]


def _flattened(rewards: Floats, pushed: Bools, unclipped: Floats, noise: Floats) -> Bools:
    """The steps that were all moved to one reward, though their sums differ."""
    if not pushed.any():
        return pushed
    flat = pushed & (np.abs(rewards - np.median(rewards[pushed])) <= noise)
    if not flat.any():
        return flat
    alike = np.abs(unclipped - np.median(unclipped[flat])) <= noise
    return flat if alike[flat].mean() < ONE_SUM else np.zeros_like(flat)


register(
    Rule(
        RULE,
        __doc__,
        check,
        rank=185,
        at_most="warning",
        explains="nothing",
        log_lacks="the reward before its clip",
    )
)
