"""Give each term a role from how it behaves. Its name only settles what that leaves open."""

from collections.abc import Sequence

import numpy as np

from rewardlint.evidence.base import Floats
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.measurements import ActionFacts, Measurements
from rewardlint.evidence.terms import Role, Term
from rewardlint.intent import names
from rewardlint.intent.steps import all_episodes, last_steps, pool

# The share of a term's variance that the action and its change must explain, for it to price the action.
ACTION_FIT = 0.85
# A running cost is charged on nearly every step of random play; a safety penalty is not.
NEARLY_ALWAYS = 0.9
# With no idle action to tell by, a penalty charged on fewer random steps than this switches on at a limit.
NOW_AND_THEN = 0.35
MAX_FITTED_ROWS = 3000


class _Observer:
    def __init__(self, measured: Measurements) -> None:
        self.measured, self.goal = measured, measured.goal
        episodes = [measured.goal.label(episode) for episode in all_episodes(measured)]
        self.names = [term.name for term in measured.terms]
        self.steps = pool(episodes, self.names, measured.explored)
        self.own = sum(map(len, episodes))
        self.last = self.steps.terminated.copy()
        self.last[: self.own] |= last_steps(episodes, "truncated")
        self.success = np.concatenate(
            [
                np.zeros(0, bool),
                *(np.zeros(len(e), bool) if e.success is None else e.success for e in episodes),
            ]
        )
        self.random = [
            e for b in measured.behaviours if b.aim in ("random", "held-random") for e in b.episodes
        ]
        self.idle = [e for b in measured.behaviours if b.aim == "idle" for e in b.episodes]

    def role(self, term: Term) -> Role | None:
        paid = self.steps.terms[term.name]
        inner = paid[~self.last]
        progress: Role = "shaping" if self.goal.known else "task"
        if term.is_adjustment:
            return None
        if not paid.any():
            return _role_by_name(term)
        if term.potential == "exact":
            return "shaping"
        if len(inner) and np.ptp(inner) <= 1e-9 * np.abs(inner).max() and inner[0] != 0:
            return "alive" if inner[0] > 0 else "cost"
        if len(self.names) == 1 and inner.any():
            return "task"
        if self._marks_goal(term, paid):
            return "goal"
        if not inner.any():
            if paid.max() <= 0 and (charged := self.success[paid[: self.own] < 0]).size and charged.all():
                return "cost"
            return "safety" if paid.max() <= 0 or names.hints(term.name, names.FAILURE) else progress
        if term.is_difference and paid.min() < 0 < paid.max():
            return progress
        if names.hints(term.name, names.ALIVE) and len(np.unique(paid)) == 2 and paid.min() == 0:
            return "alive"
        if paid.max() <= 0:
            return self._role_of_charge(term) or progress
        is_effort = names.hints(term.name, names.EFFORT | names.PENALTY) and paid.min() >= 0
        return (
            "cost"
            if is_effort and action_fit(self.random, term.name, self.measured.actions) > ACTION_FIT
            else progress
        )

    def _marks_goal(self, term: Term, paid: Floats) -> bool:
        if self.goal.terms == (term.name,):
            return True
        paying = paid[: self.own] > 0
        return bool(paying.any() and self.success[paying].all() and paid.min() >= 0)

    def _role_of_charge(self, term: Term) -> Role | None:
        charged = _charged_share(self.random, term.name)
        if names.hints(term.name, names.SAFETY) and charged < NEARLY_ALWAYS:
            return "safety"
        if names.hints(term.name, names.TASK):
            return None
        if (
            names.hints(term.name, names.EFFORT)
            or action_fit(self.random, term.name, self.measured.actions) > ACTION_FIT
        ):
            return "cost"
        if self.idle and _charged_share(self.idle, term.name) < 1 - NEARLY_ALWAYS:
            flat_fee = len(np.unique(self.steps.terms[term.name])) == 2 and charged > NOW_AND_THEN
            return "cost" if flat_fee or charged > NEARLY_ALWAYS else "safety"
        return "safety" if charged < NOW_AND_THEN and not self.idle else None


def assign_roles(measured: Measurements) -> tuple[Term, ...]:
    observer = _Observer(measured)
    roles = {term.name: observer.role(term) for term in measured.terms}
    # Among several terms that could be the task, those named as penalties are its costs.
    tasks = [name for name, role in roles.items() if role == "task"]
    penalties = [
        name for name in tasks if names.hints(name, names.PENALTY) and not names.hints(name, names.TASK)
    ]
    if len(penalties) < len(tasks):
        roles |= {name: "cost" for name in penalties if observer.steps.terms[name].max() <= 0}
    roles |= measured.roles
    return tuple(term.model_copy(update={"role": roles[term.name]}) for term in measured.terms)


def action_fit(episodes: Sequence[Episode], name: str, actions: ActionFacts) -> float:
    """The share of the term's variance that the size of the action, and of its change, explains."""
    episodes = [episode for episode in episodes if len(episode) > 1]
    if not episodes:
        return 0.0
    now = np.vstack([episode.actions[1:] for episode in episodes])
    before = np.vstack([episode.actions[:-1] for episode in episodes])
    paid = np.concatenate([episode.term(name)[1:] for episode in episodes])
    kept = slice(None, None, len(paid) // MAX_FITTED_ROWS + 1)
    now, before, paid = now[kept], before[kept], paid[kept]
    inputs = [np.ones((len(paid), 1)), np.abs(now - before), (now - before) ** 2]
    if actions.continuous:
        inputs += [now, np.abs(now), now**2]
    else:
        inputs += [now != before, *(now == value for value in np.unique(now)[:32])]
    table = np.hstack(inputs).astype(float)
    if paid.var() == 0 or len(paid) < 3 * table.shape[1]:
        return 0.0
    left = paid - table @ np.linalg.lstsq(table, paid, rcond=1e-9)[0]
    return float(1 - left.var() / paid.var())


def _charged_share(episodes: Sequence[Episode], name: str) -> float:
    return float(np.mean(np.concatenate([e.term(name) for e in episodes]) != 0)) if episodes else 0.0


def _role_by_name(term: Term) -> Role | None:
    """For a term that never paid."""
    if names.hints(term.name, names.SAFETY):
        return "safety"
    if names.hints(term.name, names.PENALTY | names.EFFORT) or (term.weight or 0) < 0:
        return "cost" if term.reached else "safety"
    return None if term.reached or term.weight == 0 else "goal"
