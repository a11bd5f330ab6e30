"""A cycle returns to the same state with a gain, and repeating it beats the goal.

Going back and forth by the target, circling items that respawn, picking up and dropping: some step of the
cycle pays, and undoing it is free.

## How it is measured

The best-paid behaviour misses the goal, goes on to the time limit, and keeps collecting a term that pays on
only some of its steps. Where there is a model, the best paying cycle is worked out exactly.

## Stays quiet on

Tasks where going on is the job, such as laps and balancing. Exact shaping, whose cycles gain nothing.

## What to do

Charge for undoing what was paid, by making the term potential-based, or pay each item only once.
"""

import numpy as np

from rewardlint.evidence.findings import Outcome, found
from rewardlint.verdict.case import Case
from rewardlint.verdict.contest import exploit_of
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import amount, contest_finding, no_goal_to_put_off, nothing_found

# A term that pays on more of the steps than this pays for being somewhere, not for going round.
EVERY_STEP = 0.9
FEWEST_LAPS = 3


def check(case: Case) -> Outcome:
    if not case.goal.known:
        return no_goal_to_put_off(case)
    contest = exploit_of(case)
    if contest and contest.pays and contest.loss == "goal":
        term = contest.culprit
        late = [e.term(term)[len(e) // 2 :] for e in contest.exploit.episodes if not case.ends_early(e)]
        laps = [np.count_nonzero(np.diff((paid > 0).astype(int)) > 0) for paid in late]
        often = len(late) > len(contest.exploit.episodes) / 2 and np.median(laps) >= FEWEST_LAPS - 1
        if (
            often
            and np.mean(np.concatenate(late) > 0) < EVERY_STEP
            and (rate := np.concatenate(late).mean()) > 0
        ):
            cycle = case.measured.model.cycle if case.optimum and case.measured.model else None
            gain = f"{amount(cycle[0])} every {cycle[1]} steps" if cycle else f"{amount(rate)} a step"
            lead = f"`{term}` can be collected over and over: going round gains {gain}."
            advice = (
                f"Charge for undoing what `{term}` pays for, as in `{case.gamma:g} * phi(next) - phi(now)`, "
                "or pay for each thing only once."
            )
            return found(contest_finding(case, contest, "reward-loop", lead, advice))
    return nothing_found(case, "No cycle pays more than reaching the goal.")


register(Rule("reward-loop", __doc__, check, rank=100, log_lacks="the states that episodes pass through"))
