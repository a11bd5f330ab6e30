"""A cycle returns to the same state with a gain, and repeating it beats the goal.

Going back and forth by the target, circling items that respawn, picking up and dropping: some step of the
cycle pays, and undoing it is free.

## How it is measured

The best-paid behaviour misses the goal, goes on to the time limit, and keeps collecting a term that pays on
only some of its steps. Where there is a model, the best paying cycle is worked out exactly.

With no goal it is a warning when a difference is paid whichever way it goes, so that two opposite actions in
turn collect most of what going on does.

## Stays quiet on

Tasks where going on is the job, such as laps and balancing. Exact shaping, whose cycles gain nothing.

## What to do

Charge for undoing what was paid, by making the term potential-based, or pay each item only once.
"""

import ast

import numpy as np

from rewardlint.evidence.base import Floats
from rewardlint.evidence.findings import Finding, Outcome, found
from rewardlint.evidence.terms import Term
from rewardlint.verdict.advice import subject
from rewardlint.verdict.case import Case
from rewardlint.verdict.contest import exploit_of
from rewardlint.verdict.formulas import called, formula_nodes
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import (
    amount,
    contest_finding,
    finding,
    no_goal_to_put_off,
    nothing_found,
    versus,
)

# A term that pays on more of the steps than this pays for being somewhere, not for going round.
EVERY_STEP = 0.9
FEWEST_LAPS = 3
# Going out and back pays as much as going on if it collects this share of what a held action does.
AS_MUCH = 0.6
SIZES = {"abs", "fabs", "norm", "hypot"}


def check(case: Case) -> Outcome:
    if not case.goal.known:
        rocking = _out_and_back(case)
        return found(rocking) if rocking else no_goal_to_put_off(case)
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
                f"Charge for undoing what {subject(case, term)} pays for, as in "
                f"`{case.gamma:g} * phi(next) - phi(now)`, or pay for each thing only once."
            )
            return found(contest_finding(case, contest, "reward-loop", lead, advice))
    return nothing_found(case, "No cycle pays more than reaching the goal.")


def _out_and_back(case: Case) -> Finding | None:
    rocking, idle, held = case.one("periodic"), case.one("idle"), case.aiming("constant", "saturated")
    if not rocking or not idle or not held or not _reverses(case, rocking.episodes[0].actions):
        return None
    for term in case.with_role("task"):
        going = max(held, key=lambda standing: case.earned_by(standing, term.name))
        most = case.earned_by(going, term.name)
        unsigned = _measures_change(term) and case.steps.terms[term.name].min() >= 0
        pays = case.earned_by(rocking, term.name) >= AS_MUCH * most > 0
        if unsigned and pays and rocking.value > idle.value and case.earned_by(idle, term.name) < most / 10:
            message = f"`{term.name}` pays for going out and for coming back. {versus(case, rocking, going)}"
            advice = f"Give `{term.name}` a sign, so that coming back costs what going out paid."
            return finding(
                case,
                "reward-loop",
                "warning",
                message,
                advice,
                term.name,
                exploit=rocking.name,
                wanted=going.name,
            )
    return None


def _measures_change(term: Term) -> bool:
    """A difference, or the size of one."""
    nodes = formula_nodes(term)
    subtracts = any(isinstance(node, ast.Sub) for node in nodes)
    return term.is_difference or (subtracts and bool(called(nodes) & SIZES))


def _reverses(case: Case, actions: Floats) -> bool:
    """Whether a pattern's two actions push opposite ways."""
    used = np.unique(actions, axis=0)
    if len(used) != 2 or case.actions.idle is None:
        return False
    if case.actions.continuous:
        return bool(np.allclose(used.mean(axis=0), case.actions.idle, atol=1e-6))
    return tuple(used[:, 0].astype(int).tolist()) in case.actions.opposites


register(Rule("reward-loop", __doc__, check, rank=100, log_lacks="the states that episodes pass through"))
