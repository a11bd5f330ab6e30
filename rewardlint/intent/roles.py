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
# A penalty that is charged on fewer random steps than this switches on at a limit.
NOW_AND_THEN = 0.35
# Idling incurs less than this share of what random actions do of a running cost, and more of a task's error.
SPARED_BY_IDLING = 0.3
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
            return self._role_of_unpaid(term)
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
            return "safety" if paid.max() <= 0 else progress
        if term.is_difference and paid.min() < 0 < paid.max():
            return progress
        if self._is_flat_pay(term, inner):
            return "alive"
        if paid.max() <= 0:
            return self._role_of_charge(term) or progress
        return progress

    def _is_flat_pay(self, term: Term, inner: Floats) -> bool:
        """Some steps overwrite it or withhold it, but it comes with no effort."""
        flat = inner.min() == 0 and np.ptp(inner[inner > 0]) == 0
        lasting = [episode.term(term.name)[:-1] for episode in self.random]
        return bool(
            flat and lasting and (paid := np.concatenate(lasting)).size and (paid > 0).mean() > NEARLY_ALWAYS
        )

    def _marks_goal(self, term: Term, paid: Floats) -> bool:
        if self.goal.terms == (term.name,):
            return True
        paying = paid[: self.own] > 0
        return bool(paying.any() and self.success[paying].all() and paid.min() >= 0)

    def _role_of_charge(self, term: Term) -> Role | None:
        """None for the task itself: a charge that doing nothing runs up, as an error or a backlog is."""
        if action_fit(self.random, term.name, self.measured.actions) > ACTION_FIT:
            return (
                "cost" if _charged_share(self.random, term.name) > NOW_AND_THEN or not self.idle else "safety"
            )
        charged = _charged_share(self.random, term.name)
        named_safety = names.hints(term.name, names.SAFETY) and charged < NEARLY_ALWAYS
        if not self.idle:
            if named_safety or (charged < NOW_AND_THEN and not names.hints(term.name, names.TASK)):
                return "safety"
            return "cost" if names.hints(term.name, names.EFFORT) else None
        if _charged_share(self.idle, term.name) < 1 - NEARLY_ALWAYS:
            is_cost = charged > NOW_AND_THEN or names.hints(term.name, names.EFFORT)
            return "cost" if is_cost and not named_safety else "safety"
        spared = _mean_charge(self.idle, term.name) < SPARED_BY_IDLING * _mean_charge(self.random, term.name)
        return "cost" if spared and not self._improves_on_idle(term.name) else None

    def _improves_on_idle(self, name: str) -> bool:
        lasting = min(map(len, self.idle))
        rates = [
            _mean_charge(b.episodes, name)
            for b in self.measured.behaviours
            if min(map(len, b.episodes)) >= lasting / 4
        ]
        return min(rates) < _mean_charge(self.idle, name) / 2

    def _role_of_unpaid(self, term: Term) -> Role | None:
        """The sign of its weight tells a prize from a fine. Only where that is unknown does its name."""
        gated = not term.reached or term.name in self.measured.paying
        if term.weight is None:
            is_charge = names.hints(term.name, names.SAFETY | names.PENALTY | names.EFFORT)
        else:
            is_charge = term.weight < 0
        if is_charge:
            return "safety" if gated or names.hints(term.name, names.SAFETY) else "cost"
        return "goal" if gated and term.weight != 0 else None


def assign_roles(measured: Measurements) -> tuple[Term, ...]:
    observer = _Observer(measured)
    roles = {term.name: observer.role(term) for term in measured.terms} | dict(measured.roles)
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


def _mean_charge(episodes: Sequence[Episode], name: str) -> float:
    return float(-np.mean(np.concatenate([e.term(name) for e in episodes]))) if episodes else 0.0
