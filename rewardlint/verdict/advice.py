"""Keep advice to what can help: a weight that changes rankings, and a term that is not there already."""

import numpy as np

from rewardlint.evidence.episodes import MAX_GAMMA, discounted
from rewardlint.intent.roles import ACTION_FIT, action_fit
from rewardlint.verdict.case import Case
from rewardlint.verdict.contest import Contest

# An exploit hovers if it is paid on this share of its later steps.
HOVERING = 0.9


def can_scale(case: Case, name: str) -> bool:
    """Scaling the whole reward changes no ranking, and what is unexplained or a clip has no weight."""
    weighted = [term.name for term in case.terms.values() if not term.is_adjustment]
    return name in weighted and len(weighted) > 1


def subject(case: Case, name: str) -> str:
    """What to tell the user to change."""
    return f"`{name}`" if name in case.terms else "the reward"


def effort_cost(case: Case) -> str | None:
    """The term that already charges for the size of an action."""
    random = case.one("random")
    held = [standing for standing in case.aiming("saturated") if standing.length > 1]
    for term in case.with_role("cost", "safety") if random else ():
        # A charge on the change of action spares one that is held.
        charges_held = not held or any(e.term(term.name)[1:].any() for e in held[0].episodes)
        if random and charges_held and action_fit(random.episodes, term.name, case.actions) > ACTION_FIT:
            return term.name
    return None


def failure_fine(case: Case) -> str | None:
    """The term that already charges for failing."""
    failed = [episode for episode in case.episodes if case.failed(episode)]
    fines = (term.name for term in case.with_role("safety") if any(e.term(term.name)[-1] < 0 for e in failed))
    return next(fines, None)


def best_hover(case: Case, contest: Contest) -> list[dict[str, float]]:
    """By term, the gain of going the wanted way and stopping at the brink, where shaping pays its most.

    The exploit that was found may hover lower down. A weight that only beats that one leaves this one.
    """
    late = [episode.term(contest.culprit)[len(episode) // 2 :] for episode in contest.exploit.episodes]
    ways = [e for e in contest.wanted.episodes if e.succeeded and case.ends_early(e) and len(e) > 1]
    if contest.loss not in ("goal", "delay") or not ways or np.mean(np.concatenate(late) > 0) < HOVERING:
        return []
    # A model has steps right up to the brink. Elsewhere the goal's own step shows what can be had there.
    seen = ~case.steps.terminated if case.optimum else slice(None)
    gamma, gains = min(case.gamma, MAX_GAMMA), {}
    levels = [term.name for term in case.with_role("shaping", "alive") if not term.is_difference]
    for name in case.counted:
        at_brink = np.mean([way.term(name)[-2] for way in ways])
        paying = name in levels and at_brink > 0
        rate = case.steps.terms[name][seen].max() if paying else contest.exploit.paid(name).mean()
        rate = rate if paying or rate < 0 else 0.0
        leads = [
            discounted(np.append(way.term(name)[:-1], rate / (1 - gamma)) - way.term(name), gamma)
            for way in ways
        ]
        gains[name] = float(np.mean(leads))
    return [gains]
