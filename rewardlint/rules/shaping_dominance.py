"""Terms that are not potential-based pay more for delaying or avoiding the goal than for reaching it.

Reaching the goal ends the stream of payments, so the agent hovers beside it.

## How it is measured

The behaviour that is best for the reward is set against the best-paid one that goes for the goal. It
must lose `goal_loss` of the successes, or take twice as long, and gain that through a term that pays.

## Stays quiet on

Exact shaping, however large. Shaping too small to change the ranking. Going slowly to save on costs.

## What to do

Make the term potential-based, turn it into a cost that is zero at the goal, or lower its weight.
"""

from rewardlint.evidence.findings import Outcome, found
from rewardlint.rules.logs import shaping_dominance as in_logs
from rewardlint.verdict.case import Case
from rewardlint.verdict.contest import exploit_of
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import amount, contest_finding, no_goal_to_put_off, nothing_found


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
            f"phi zero at the end. Or make `{term}` a cost that is zero at the goal."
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


register(
    Rule("shaping-dominance", __doc__, check, rank=110, check_log=in_logs.check, log_page=in_logs.__doc__)
)
