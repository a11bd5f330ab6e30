"""No fixed weighting of the terms logged in `info` gives the reward.

Training curves of those terms then tell a different story from the reward that the agent gets.

## How it is measured

Entries of `info` that are named as reward terms are fitted to the reward by least squares, on steps
from every behaviour. It takes at least two such entries.

## Stays quiet on

Terms logged before weighting, or before a clip or a normalisation. Running totals are left out.

## What to do

Build the reward from the same values that are logged.
"""

import numpy as np

from rewardlint.evidence.base import Floats
from rewardlint.evidence.findings import Outcome, found, inconclusive, not_applicable, passed
from rewardlint.intent import names
from rewardlint.rules.logs import term_mismatch as in_logs
from rewardlint.verdict.case import Case
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import amount, finding

TERM_WORDS = frozenset({"reward", "rewards", "rew", "bonus", "terms", "components", "penalty", "penalties"})
SUM_WORDS = frozenset(
    {"total", "cumulative", "cum", "episode", "episodic", "sum", "return", "mean", "max", "best"}
)
# What float32 rounding leaves, as a share of the typical reward.
ROUNDING = 1e-4


def check(case: Case) -> Outcome:
    episodes = [episode for episode in case.episodes if episode.info]
    keys = sorted({key for episode in episodes for key in episode.info})
    claimed = [key for key in keys if names.hints(key, TERM_WORDS) and not names.hints(key, SUM_WORDS)]
    if len(claimed) < 2:
        return not_applicable("`info` logs no reward terms.")
    # Costs, and short names such as r_speed, count once it is clear that terms are being logged.
    claimed += [
        k
        for k in keys
        if k not in claimed and names.hints(k, names.PENALTY | {"r"}) and not names.hints(k, SUM_WORDS)
    ]
    logged = np.array(
        [np.concatenate([e.info.get(key, np.zeros(len(e))) for e in episodes]) for key in claimed]
    ).T
    paid = {name: np.concatenate([episode.term(name) for episode in episodes]) for name in case.terms}
    rewards = np.concatenate([episode.rewards for episode in episodes])
    for name, factor in case.measured.weights.items():
        if factor == 0:
            return not_applicable("A term is switched off with --weight.")
        rewards = rewards - paid.get(name, 0) * (1 - 1 / factor)
    if not np.isfinite(logged).all() or len(rewards) < 4 * len(claimed):
        return not_applicable("`info` logs too few finite values.")

    if not rewards.any():
        return inconclusive("No behaviour earned anything to set the logged terms against.")

    adjustments = [term.name for term in case.terms.values() if term.is_adjustment]
    before = rewards - sum(paid[name] for name in adjustments)
    tolerance = ROUNDING * max(float(np.abs(rewards).mean()), 1e-12)
    # Where no source shows a clip, the steps at the reward's extremes may still be clipped ones.
    unclipped = (rewards.min() < rewards) & (rewards < rewards.max())
    if not all(term.source == "code" for term in case.terms.values()) and unclipped.mean() > 0.3:
        rewards, logged_there = rewards[unclipped], logged[unclipped]
    else:
        logged_there = logged
    miss = min(_miss(logged, before), _miss(logged_there, rewards))
    if miss <= tolerance:
        return passed(f"The {len(claimed)} terms logged in `info` give the reward.")
    left = {name: _miss(logged, values) for name, values in paid.items() if name not in adjustments}
    term = max(left, key=left.__getitem__)
    if adjustments and left[term] <= tolerance:
        return passed(f"The {len(claimed)} terms logged in `info` give the reward before it is adjusted.")
    if len(case.terms) == 1 and _miss(np.column_stack([logged, np.ones(len(logged))]), before) <= tolerance:
        return passed(f"The {len(claimed)} terms logged in `info` give the reward, up to an offset.")
    message = (
        f"However the terms logged in `info` ({', '.join(claimed[:6])}) are weighted, they miss the reward "
        f"by {amount(miss)} a step."
    )
    if len(left) > 1:
        message += f" `{term}` is paid but not logged."
    return found(
        finding(case, "term-mismatch", "warning", message, "Log every term that the reward adds up.", term)
    )


def _miss(logged: Floats, target: Floats) -> float:
    """The root mean square that the best fixed weighting leaves."""
    scaled = logged / np.maximum(np.abs(logged).max(axis=0), 1e-300)
    left = target - scaled @ np.linalg.lstsq(scaled, target, rcond=1e-9)[0]
    return float(np.sqrt(np.mean(left**2)))


register(
    Rule(
        "term-mismatch",
        __doc__,
        check,
        rank=40,
        at_most="warning",
        explains="nothing",
        weights_help=False,
        check_log=in_logs.check,
        log_page=in_logs.__doc__,
    )
)
