"""Terms that are not potential-based pay more for delaying or avoiding the goal than for reaching it.

Reaching the goal ends the stream of payments, so the agent hovers beside it.

## How it is measured

The behaviour that is best for the reward is set against the best-paid one that goes for the goal. It
must lose `goal_loss` of the successes, or take twice as long, and gain that through a term that pays. A
planner also branches off just short of the goal, to find what pays best from there without finishing.

## Stays quiet on

Exact shaping, however large. Shaping too small to change the ranking. Going slowly to save on costs.

## What to do

Make the term potential-based, turn it into a cost that is zero at the goal, or lower its weight.
"""

from collections.abc import Iterator

import numpy as np

from rewardlint.evidence.findings import Outcome, found, not_applicable, passed
from rewardlint.search.objectives import Search
from rewardlint.verdict.advice import subject
from rewardlint.verdict.case import Case
from rewardlint.verdict.contest import exploit_of, find_contests
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.searches import decisive, objective
from rewardlint.verdict.training.study import Study
from rewardlint.verdict.training.telling import hack_outcome
from rewardlint.verdict.wording import amount, contest_finding, no_goal_to_put_off, nothing_found

# Searches for a further exploit stop at this many.
MOST_EXPLOITS = 3
ADVICE = (
    "Make {term} a difference of potentials, gamma * phi(next) - phi(now), so that it cannot be farmed; "
    "or lower its weight until finishing pays more."
)


def searches(case: Case) -> Iterator[Search]:
    finisher, going_on = case.finisher, ~case.steps.terminated
    if case.optimum or not finisher:
        return
    avoiding, contests = objective(case, success=-decisive(case)), find_contests(case)
    paying = [name for name in case.counted if (case.steps.terms[name][going_on] > 0).any()]
    if np.max(sum(case.steps.terms[name][going_on] for name in case.counted), initial=0) <= 0:
        return
    if case.best.successes.any() or (contests and not contests[0].ground):
        yield Search("avoids goal", "avoid", "the reward, without the goal", avoiding)
    if any(map(case.ends_early, finisher.episodes)) and not (contests and contests[0].ground):
        yield Search("stall", "stall", "the reward, without finishing", avoiding, 0.7)
    culprits = [contest.culprit for contest in contests if contest.pays]
    if culprits and len(culprits) < MOST_EXPLOITS and set(paying) - set(culprits):
        others = objective(case, dict.fromkeys(culprits, -1.0), success=-decisive(case))
        yield Search(f"best without {culprits[-1]}", "avoid", f"the reward, without `{culprits[-1]}`", others)


def check(case: Case) -> Outcome:
    if not case.goal.known:
        return no_goal_to_put_off(case)
    contest = exploit_of(case)
    # With no prize to outweigh and no time gained, the reward simply measures something else.
    if (
        contest
        and contest.pays
        and (case.with_role("goal") or contest.exploit.length > contest.wanted.length)
    ):
        term = contest.culprit
        doing = "putting the goal off" if contest.loss == "delay" else "avoiding the goal"
        lead = f"`{term}` pays more for {doing} than reaching it does."
        advice = (
            f"Pay for the change instead of the level, as in `{case.gamma:g} * phi(next) - phi(now)` with "
            f"phi zero at the end. Or make {subject(case, term)} a cost that is zero at the goal."
        )
        return found(contest_finding(case, contest, "shaping-dominance", lead, advice))
    return nothing_found(
        case, " ".join(["The best-paid behaviour gains nothing by avoiding the goal.", *_room(case)])
    )


def _room(case: Case) -> list[str]:
    """The most that each shaping term was seen to gather, against what the goal pays."""

    def most(name: str) -> float:
        return max(case.earned_by(standing, name) for standing in case.standings.values())

    prize = sum(most(term.name) for term in case.with_role("goal"))
    return [
        f"`{term.name}` gathers at most {amount(most(term.name))}, against {amount(prize)} for the goal."
        for term in case.with_role("shaping", "alive")
        if most(term.name) > 0 < prize
    ]


IN_LOGS = """
Fires when a shaping term drives the reward up while the task does not follow: an error if the task
falls, a warning if it stalls or the goal is put off while the term grows to two thirds of the reward.
Shaping that rises along with success, or that a curriculum anneals, is quiet.
"""


def check_log(study: Study) -> Outcome:
    if not study.with_role("shaping"):
        return not_applicable("No logged term is taken as shaping; --role TERM=shaping marks one.")
    return (
        hack_outcome(study, "shaping-dominance", ADVICE)
        or study.cannot_follow_task()
        or passed("No shaping term grew at the task's expense.")
    )


register(
    Rule(
        "shaping-dominance",
        __doc__,
        check,
        rank=110,
        searches=searches,
        check_log=check_log,
        log_page=IN_LOGS,
    )
)
