"""At this `gamma` the goal is too far to matter, or `gamma` is 1 and returns are unbounded.

A learner looks about `1 / (1 - gamma)` steps ahead. A small prize nearby then beats a large one beyond.

## How it is measured

An unwanted behaviour wins at this `gamma` and loses at a higher one. The `gamma` at which that flips comes
from dynamic programming where there is a model, and otherwise from scoring the two behaviours again.

## Stays quiet on

Exploits that win at every `gamma`, and goals that are near enough for the discount not to be the cause.

## What to do

Train with a `gamma` above the one given, or shorten the way with an action repeat.
"""

import numpy as np

from rewardlint.evidence.claims import Claim
from rewardlint.evidence.comparison import compare
from rewardlint.evidence.episodes import MAX_GAMMA, tail
from rewardlint.evidence.findings import Finding, Outcome, found
from rewardlint.evidence.numbers import rounded_down
from rewardlint.verdict.case import Case
from rewardlint.verdict.contest import Contest, exploit_of
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import amount, contest_finding, finding, nothing_found

RULE = "discount-horizon"
# The discount is the cause only if it takes at least this share of the goal's worth.
DISCOUNTED_AWAY = 0.35


def check(case: Case) -> Outcome:
    contest = exploit_of(case)
    if case.gamma == 1 and (unbounded := _unbounded(case, contest)):
        return found(unbounded)
    if contest and (flip := _flip_gamma(case, contest)):
        flip = 1 - rounded_down(1 - flip)
        lead = (
            f"At gamma {case.gamma:g} the better behaviour pays too late to matter; "
            f"it wins from gamma {flip:g}."
        )
        advice = f"Train with a gamma above {flip:g}, or bring the reward nearer with an action repeat."
        return found(contest_finding(case, contest, RULE, lead, advice))
    return nothing_found(case, "No unwanted behaviour wins through the discount.")


def _flip_gamma(case: Case, contest: Contest) -> float | None:
    exploit, wanted = contest.exploit, contest.wanted
    if contest.loss == "goal":
        if wanted.goal_score > (1 - DISCOUNTED_AWAY) * wanted.success_rate:
            return None
        if case.optimum and case.measured.model:
            return case.measured.model.summary.flip_gamma
    elif contest.loss == "limit" or not contest.ground or wanted.length * (1 - case.gamma) < 4:
        return None
    # Without the discount the wanted behaviour must win within its own episodes, not in a guessed tail.
    if np.mean([e.rewards.sum() for e in wanted.episodes]) <= np.mean(
        [e.rewards.sum() for e in exploit.episodes]
    ):
        return None
    higher = 1 - np.geomspace(1 - min(case.gamma, MAX_GAMMA), 1 - MAX_GAMMA, 60)[1:]
    loses = (
        g
        for g in higher.tolist()
        if compare(exploit.episodes[:16], wanted.episodes, case.counted, g).mean < 0
    )
    return next(loses, None)


def _unbounded(case: Case, contest: Contest | None) -> Finding | None:
    best = contest.exploit if contest else case.best
    going = [episode for episode in best.episodes if episode.has_tail]
    if len(going) <= len(best.episodes) / 2:
        return None
    rate = float(np.mean([tail(episode.rewards, 1.0) for episode in going])) * (1 - MAX_GAMMA)
    if abs(rate) <= 1e-3 * np.abs(case.steps.rewards).max():
        return None
    lead = f"With gamma 1, '{best.name}' gets {amount(rate)} a step for ever, so its value has no bound."
    advice = "Train with a gamma below 1, or end episodes with `terminated` at a time that is observed."
    if contest:
        return contest_finding(case, contest, RULE, lead, advice)
    if case.horizon:
        return finding(case, RULE, "warning", f"{lead} Learners bootstrap past the time limit.", advice)
    claim = Claim("unbounded", (going[0],))
    return finding(case, RULE, "error", lead, advice, ground="an episode that never ends", claim=claim)


register(Rule(RULE, __doc__, check, rank=90, log_lacks="the best behaviour at each discount"))
