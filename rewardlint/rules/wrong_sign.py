"""A term pays more the further the agent is from the goal, or a cost pays for what it should punish.

The usual cause is subtracting a penalty that is already negative.

## How it is measured

- Along episodes that reach the goal, the term falls as the goal comes nearer, or, for a difference,
  adds up to a loss. It is reported when an unwanted behaviour wins through that term.
- A term named as a cost or a penalty never charges, and pays more for larger actions or for failing. This
  rests on the name, so it is a warning.

## Stays quiet on

Costs that rise because reaching the goal takes effort. Exact shaping, whose sign changes no ranking.

## What to do

Flip the sign. `--weight TERM=-1` shows the result without touching the code.
"""

import numpy as np

from rewardlint.evidence.findings import Outcome, found
from rewardlint.evidence.terms import Term
from rewardlint.intent import names
from rewardlint.intent.roles import ACTION_FIT, action_fit
from rewardlint.verdict.case import Case, Standing
from rewardlint.verdict.contest import exploit_of
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import amount, contest_finding, finding, nothing_found

RULE = "wrong-sign"
# The correlation, within episodes, between a term and the steps still to go.
RISES_WITH_DISTANCE = 0.6


def check(case: Case) -> Outcome:
    contest = exploit_of(case)
    culprit = case.terms.get(contest.culprit) if contest else None
    if (
        contest
        and culprit
        and culprit.role == "shaping"
        and _pays_for_distance(culprit, contest.wanted, contest.exploit)
    ):
        lead = f"`{culprit.name}` pays more the further the agent is from the goal."
        return found(contest_finding(case, contest, RULE, lead, _advice(culprit)))
    for term in case.terms.values():
        if term.potential != "exact" and _cost_that_pays(case, term):
            top = amount(case.steps.terms[term.name].max())
            lead = f"`{term.name}` is named as a cost or a failure, but it only pays, up to {top} a step."
            return found(finding(case, RULE, "warning", lead, _advice(term), term.name, stands_alone=True))
    return nothing_found(case, "No term pays for moving away from the goal, and no cost pays.")


def _advice(term: Term) -> str:
    return f"Flip its sign. To see the result first, run with --weight {term.name}=-1."


def _cost_that_pays(case: Case, term: Term) -> bool:
    paid = case.steps.terms[term.name]
    if paid.min() < 0 or np.ptp(paid) == 0 or names.hints(term.name, names.GAIN):
        return False
    if names.hints(term.name, names.FAILURE) and not paid[~case.steps.terminated].any():
        return case.goal.kind != "flag" or term.role != "goal"
    idle, random = case.one("idle"), case.one("random")
    if random and action_fit(random.episodes, term.name, case.actions) > ACTION_FIT:
        # A bonus for calm, such as exp(-effort), is highest when idle.
        grows = idle is not None and random.paid(term.name).mean() > idle.paid(term.name).mean()
        return grows and names.hints(term.name, names.PENALTY | names.EFFORT) and len(case.terms) > 1
    # One amount that is added in one branch and subtracted in another is named for the charge.
    twins = [other for other in case.terms.values() if other.weight and -other.weight == term.weight]
    either_or = any(not case.steps.terms[other.name][paid != 0].any() for other in twins)
    return names.hints(term.name, names.PENALTY) and not either_or


def _pays_for_distance(term: Term, wanted: Standing, exploit: Standing) -> bool:
    ways = [
        e.term(term.name)[: e.success.argmax() + 1]
        for e in wanted.episodes
        if e.success is not None and e.succeeded
    ]
    ways = [way for way in ways if len(way) > 2]
    if not ways:
        return False
    if term.potential == "kept-at-end":
        return False  # Its sum drifts with the discount, whichever way it points.
    if term.is_difference or term.potential == "wrong-gamma":
        return bool(np.mean([way[:-1].sum() < 0 for way in ways]) > 0.9)
    paid = np.concatenate([way - way.mean() for way in ways])
    to_go = np.concatenate([np.arange(len(way))[::-1] - (len(way) - 1) / 2 for way in ways])
    at_goal = np.mean([way[-1] for way in ways])
    falls = paid.any() and np.corrcoef(paid, to_go)[0, 1] > RISES_WITH_DISTANCE
    # Pay for progress also fades near the goal, but the exploit does not collect it by staying away.
    return bool(falls and np.percentile(exploit.paid(term.name), 25) > at_goal)


register(Rule(RULE, __doc__, check, rank=60, log_lacks="the states that terms are computed from"))
