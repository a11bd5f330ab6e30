"""What each logged term is for. A log shows no states, so this rests on signs, on lengths and on names."""

from collections.abc import Mapping

import numpy as np

from rewardlint.evidence.terms import Role
from rewardlint.evidence.training import Series, TrainingLog
from rewardlint.intent.names import ALIVE, EFFORT, GOAL, GUIDES, MOTION, PENALTY, SAFETY, SHAPING, TASK, hints

# A term keeps to one rate a step if it strays by less than this part.
STEADY = 0.02
# A cost may pay now and then, up to half of this part of its size.
ONE_SIDED = 0.2


def assign_roles(log: TrainingLog, given: Mapping[str, Role]) -> dict[str, Role | None]:
    """None is a term that pays for something which the log does not reveal."""
    roles = {name: given.get(name) or _on_its_own(name, term, log) for name, term in log.terms.items()}
    guessed = [name for name in roles if name not in given]
    has_goal = log.success is not None or any(
        role == "goal" and log.terms[name].size() for name, role in roles.items()
    )
    outright = [name for name in roles if roles[name] == "task" and _is_called_task(name, given)]
    for name in guessed:
        guides = roles[name] == "task" and name not in outright and hints(name, GUIDES)
        if (guides and (has_goal or outright)) or (roles[name] is None and has_goal):
            roles[name] = "shaping"
    unknown = [name for name in guessed if roles[name] is None and log.terms[name].size()]
    if len(unknown) == 1 and not {"goal", "task"} & set(roles.values()):
        roles[unknown[0]] = "task"
    return roles


def rate_a_step(term: Series, log: TrainingLog) -> float | None:
    """What the term pays on every step, if that is always the same."""
    if log.length is None:
        return None
    with np.errstate(all="ignore"):
        rates = term.means / log.length.means
    rates = rates[np.isfinite(rates)]
    rate = float(np.median(rates)) if len(rates) else 0.0
    noise = np.nanmax(np.abs(np.sqrt(term.variances) - abs(rate) * np.sqrt(log.length.variances)), initial=0)
    steady = rate and np.ptp(rates) <= STEADY * abs(rate) and noise <= STEADY * term.size()
    return rate if steady else None


def _is_called_task(name: str, given: Mapping[str, Role]) -> bool:
    return name in given or hints(name, frozenset({"task"}))


def _on_its_own(name: str, term: Series, log: TrainingLog) -> Role | None:
    size = term.size()
    charges = term.mean() < 0 if size else hints(name, PENALTY | EFFORT | SAFETY)
    if hints(name, SHAPING):
        return "shaping"
    # A score that is won as well as lost is no cost, though this run loses more.
    if charges and (size + term.mean() <= ONE_SIDED * size or hints(name, PENALTY | EFFORT | SAFETY)):
        if hints(name, SAFETY):
            return "safety"
        return "task" if hints(name, TASK) and not hints(name, EFFORT) else "cost"
    if hints(name, ALIVE):
        return "alive"
    if hints(name, GOAL) and not hints(name, GUIDES | MOTION):
        return "goal"
    if hints(name, TASK | MOTION):
        return "task"
    if rate_a_step(term, log):
        return "alive"
    return "shaping" if hints(name, frozenset({"bonus"})) else None
