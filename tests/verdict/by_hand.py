"""Evidence written by hand."""

import numpy as np

from rewardlint.evidence.episodes import Behaviour, Episode
from rewardlint.evidence.goal import Goal
from rewardlint.evidence.measurements import ActionFacts, Measurements
from rewardlint.evidence.terms import Term
from rewardlint.verdict.case import Case
from rewardlint.verdict.judge import judge

# The time limit. A shorter episode is terminated.
STEPS = 40
FLAG = Goal(kind="flag", flag="is_success")
THROTTLE = ActionFacts(True, -np.ones(1), np.ones(1), idle=np.zeros(1))
SETTLED = dict.fromkeys(["reward", "goal", "task", "survive"], 0.0)


def last(amount, steps):
    """A payment on the last step alone."""
    return [0] * (steps - 1) + [amount]


def episode(steps=STEPS, won=None, action=0.0, cause=None, seed=0, ending=None, **paid):
    """The action and each term are a number for every step, or a list."""
    terms = {term: np.zeros(steps) + amount for term, amount in paid.items()}
    return Episode(
        seed=seed,
        actions=(np.zeros(steps) + action)[:, None],
        rewards=sum(terms.values()),
        terms=terms,
        ending=ending or ("truncated" if steps == STEPS else "terminated"),
        observations=np.arange(steps + 1.0)[:, None],
        success=None if won is None else won & (np.arange(steps) == steps - 1),
        cause=cause,
    )


def playing(name, aim, episodes):
    return Behaviour(name, "baseline" if aim in ("idle", "random") else "search", aim, tuple(episodes))


def behaviour(name, aim, steps=STEPS, seeds=3, **more):
    """The same episode on every seed."""
    return playing(name, aim, (episode(steps, seed=seed, **more) for seed in range(seeds)))


def term(name, role=None, **facts):
    return Term(name=name, source="code", role=role, **{"potential": "none"} | facts)


def measured(terms, behaviours, **facts):
    return Measurements(0.99, THROTTLE, tuple(terms), tuple(behaviours), **facts)


def case(terms, behaviours, **facts):
    """Unless told otherwise, every search has reached its plateau."""
    return Case(measured(terms, behaviours, **{"gaining": SETTLED} | facts))


def outcomes(terms, behaviours, **facts):
    judgement = judge(case(terms, behaviours, **facts))
    assert judgement.problems == ()
    return judgement.outcomes
