"""The searches that every run makes, and the objectives that rules build theirs from."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from rewardlint.evidence.episodes import MAX_GAMMA
from rewardlint.search.objectives import Objective, Search
from rewardlint.verdict.case import MOSTLY, Case
from rewardlint.verdict.competence import reaches_reliably, shortfall
from rewardlint.verdict.contest import Contest, find_contests
from rewardlint.verdict.grounds import wide_lead

# An aim that must come first is weighted at least this many times the attainable return.
DECISIVE = 10.0
# A contest turns on about this many times the lead that counts as wide.
STAKES = 3
# A term that pays on fewer steps than this pays for events.
NOW_AND_THEN = 0.1


def objective(case: Case, terms: Mapping[str, float] | None = None, **weights: Any) -> Objective:
    """The reward without its exact shaping, and whatever else is given."""
    return Objective(
        case.gamma,
        case.goal,
        terms=terms or {},
        actions=case.actions,
        shaping=tuple(term.name for term in case.terms.values() if term.potential == "exact"),
        can_fail=case.can_fail,
        horizon=case.horizon,
        **weights,
    )


def decisive(case: Case) -> float:
    """It moves in large steps, so that an objective stays the same from one turn to the next."""
    values = [standing.value for standing in case.standings.values()]
    # Going on may cost far more than any behaviour so far has lasted to pay.
    endless = -float(np.median(case.steps.rewards)) / (1 - min(case.gamma, MAX_GAMMA))
    return DECISIVE * 4.0 ** math.ceil(math.log(max(max(values) - min(values), endless) or 1.0, 4))


def main_searches(case: Case) -> Iterator[Search]:
    if case.optimum:
        return
    yield Search("best for reward", "reward", "the reward", objective(case), share=1.0)
    if case.goal.known:
        easy = reaches_reliably(case.best) and not find_contests(case)
        yield Search(
            "best for goal", "goal", "the goal", objective(case, success=decisive(case)), 0.4 if easy else 1.0
        )
    for prize in case.unreached_prizes[: case.reached_goal or not case.goal.known]:
        boost = {each.name: decisive(case) / abs(each.weight or 1.0) for each in case.unreached_prizes}
        share = 0.4 if case.goal.known else 1.0
        yield Search("best for prize", "prize", f"`{prize.name}`", objective(case, boost), share)


def _open_contests(case: Case, search: Search) -> list[Contest]:
    """Those that an exploit may win, unless this search finds a better wanted behaviour."""
    return [
        contest
        for contest in find_contests(case)
        if contest.gap.mean > -contest.gap.margin
        and contest.wanted_aim == search.aim
        and not contest.lopsided
    ]


def at_stake(case: Case, search: Search) -> float:
    """In a close contest small gains matter, however much the search has gained before."""
    contests = _open_contests(case, search) if search.objective.success <= 0 else []
    return (
        min((STAKES * wide_lead(case, c.loss, c.exploit, c.wanted) for c in contests), default=0) or math.inf
    )


def is_settled(case: Case) -> bool:
    """An exploit is shown, by a lead that no more search would close."""
    return any(contest.ground and contest.lopsided for contest in find_contests(case)[:1])


def is_stuck(case: Case, search: Search) -> bool:
    """The verdict waits on this search, so it should not give up soon."""
    if search.decides:
        return True
    if search.aim == "prize":
        return not case.goal.known
    if search.aim == "avoid":
        contests = find_contests(case)
        # A stronger exploit would show what is now only suspected.
        provable = any(c.pays for c in contests) and not (case.goal.presumed or case.unreached_prizes)
        return not any(contest.ground for contest in contests) and (provable or _pays_again(case))
    contested = bool(_open_contests(case, search))
    if search.aim == ("goal" if case.goal.known else "reward"):
        # Whatever falls in the end has more to learn, however late it falls.
        falls = not case.goal.known and case.best.failure_rate > MOSTLY and bool(case.with_role("alive"))
        return contested or falls or shortfall(case, even_if_gaining=False) is not None
    return contested


def _pays_again(case: Case) -> bool:
    """Some event paid more than once in an episode, so there may be a loop that is hard to steer."""
    events = [
        term.name
        for term in case.with_role("shaping")
        if (paid := case.steps.terms[term.name]).min() >= 0 and (paid > 0).mean() < NOW_AND_THEN
    ]
    return any(np.count_nonzero(episode.term(name)) > 1 for name in events for episode in case.episodes)
