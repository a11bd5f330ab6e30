"""Keep the books of one search: which behaviour leads, and which optimisers are worth another turn."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from rewardlint.evidence.base import Floats
from rewardlint.evidence.comparison import margin
from rewardlint.probes.lab import Trial
from rewardlint.probes.policies import plans_ahead
from rewardlint.search.objectives import UNREPORTED, Search
from rewardlint.search.optimiser import Optimiser, Problem, Turn, optimisers

# A gain below this share of all that the search has gained is a plateau.
PLATEAU = 0.06
# A plan covers few seeds, and every behaviour is then ranked on those. It must add this share to be worth
# that.
PLAN_ADDS = 0.05
MOST_GUIDES = 4
TELLING_SEEDS = 6
# An optimiser keeps its turns while this many more like its last would take it to the lead.
CATCHING_UP = 3
# A stuck search also gives turns to this many of those that have rested longest.
STUCK_EXTRA = 2
MOST_MISSES = 2


@dataclass(eq=False)
class Entrant:
    optimiser: Optimiser
    best: Trial | None = None
    partner: Trial | None = None
    # What its last turn added to its own best, and when that was.
    gain: float = 0.0
    last_turn: int = -1
    # Its turns in a row that ended well behind the leader.
    misses: int = 0


class Portfolio:
    def __init__(self, search: Search, cap: int) -> None:
        self.search, self.cap = search, cap
        self.entrants: dict[type[Optimiser], Entrant] = {}
        self.turn = 0
        # Turns since the lead last grew, and the share by which the last turn grew it.
        self.quiet = 0
        self.gaining = 1.0
        self.ranked: list[Trial] = []
        self.scale = 0.0
        self._scores: dict[Trial, list[float]] = {}

    @property
    def leader(self) -> Trial:
        return self.ranked[0]

    @property
    def baseline(self) -> Trial:
        return next((t for t in self.ranked if t.behaviour.probe == "baseline"), self.ranked[-1])

    @property
    def busy(self) -> bool:
        return any(entrant.optimiser.busy for entrant in self.entrants.values())

    def aim_at(self, search: Search) -> None:
        """What is known of the goal and the terms changes as behaviours are found."""
        if search.objective != self.search.objective:
            self._scores.clear()
        if search.objective.goal.known != self.search.objective.goal.known:
            self.quiet, self.gaining = 0, 1.0
        self.search = search

    def lead(self, first: Trial, second: Trial) -> float:
        """How much better the first does, on the seeds that they share."""
        return float(self._leads(first, second).mean())

    def sure_lead(self, first: Trial, second: Trial) -> float:
        """Less what luck could explain, where there are enough seeds to tell."""
        leads = self._leads(first, second)
        return float(leads.mean()) - (margin(leads) / 2 if len(leads) >= TELLING_SEEDS else 0.0)

    def _leads(self, first: Trial, second: Trial) -> Floats:
        return np.array([a - b for a, b in zip(self._of(first), self._of(second), strict=False)])

    def rank(self, trials: Sequence[Trial], spread: float, at_stake: float) -> None:
        """Of behaviours that tie, the earlier leads.

        `spread` is that of the reward. Gains are measured against no more than `at_stake`.
        """
        means = {trial: float(np.mean(self._of(trial))) for trial in trials}
        policies = sorted((t for t in trials if not plans_ahead(t.policy)), key=lambda trial: -means[trial])
        plans = sorted((t for t in trials if plans_ahead(t.policy)), key=lambda t: -self.lead(t, policies[0]))
        objective = self.search.objective
        poor = [
            means[t] for t in trials if t.behaviour.aim in ("idle", "random") and means[t] > UNREPORTED / 1e6
        ]
        top = means[policies[0]] + max([0.0, *(self.lead(plan, policies[0]) for plan in plans[:1])])
        # A penalty that only rules behaviours out says nothing of how much there is to gain.
        ruled = objective.reward and (objective.success < 0 or objective.failure or objective.reversals)
        gained = max(
            top - max(poor, default=top), (top - min(poor, default=top)) / 4, 1e-9 * abs(top), 1e-300
        )
        self.scale = min(spread if ruled else gained, at_stake)
        ahead = [plan for plan in plans[:1] if self.sure_lead(plan, policies[0]) > PLAN_ADDS * self.scale]
        self.ranked = [*ahead, *policies]

    def guides(self) -> list[Trial]:
        chancy = ("random", "held-random")
        return [self.leader, *(t for t in self.ranked[1:] if t.behaviour.aim not in chancy)][:MOST_GUIDES]

    def due(self, problem: Problem, stuck: bool, proven: Collection[type[Optimiser]]) -> list[Optimiser]:
        """Those that have not had a turn or may yet take the lead; if the search is stuck, some more."""
        main = self.search.share >= 1 or stuck
        kinds = [k for k in optimisers() if k.suits(problem) and (main or k.versatile or k in proven)]
        entrants = [self.entrants.setdefault(kind, Entrant(kind())) for kind in kinds]
        due = [entrant for entrant in entrants if self._is_promising(entrant)]
        resting = sorted((e for e in entrants if e not in due), key=lambda entrant: entrant.last_turn)
        due += resting[: max(STUCK_EXTRA * stuck, not due)]
        for entrant in due:
            entrant.last_turn = self.turn
        return [entrant.optimiser for entrant in due]

    def _is_promising(self, entrant: Entrant) -> bool:
        if entrant.last_turn < 0 or entrant.optimiser.busy:
            return True
        # It starts from the leader, so it has a new chance when another optimiser gains; a plan is no start.
        is_news = not self.quiet and self.leader is not entrant.best and not plans_ahead(self.leader.policy)
        is_news &= entrant.misses < MOST_MISSES
        if entrant.best is None or (entrant.optimiser.refines and is_news):
            return entrant.optimiser.refines and is_news
        behind = self.lead(self.leader, entrant.best)
        return entrant.gain > PLATEAU * self.scale / 2 and behind < CATCHING_UP * entrant.gain

    def record(self, turn: Turn) -> None:
        entrant = self.entrants[type(turn.optimiser)]
        entrant.optimiser, entrant.gain = turn.optimiser, 0.0
        near = turn.trial and self.lead(self.leader, turn.trial) < PLATEAU * self.scale
        entrant.misses = 0 if near else entrant.misses + (not turn.optimiser.busy)
        if turn.trial:
            entrant.gain = self.sure_lead(turn.trial, entrant.best or self.baseline)
            if not entrant.best or self.lead(turn.trial, entrant.best) > 0:
                entrant.best, entrant.partner = turn.trial, turn.partner

    def end_turn(self, former: Trial) -> None:
        """After the turn's behaviours have been ranked."""
        self.turn += 1
        self.gaining = max(self.sure_lead(self.leader, former) / self.scale, 0.0)
        self.quiet = 0 if self.gaining > PLATEAU else self.quiet + 1

    def winners(self, leaders: Collection[Trial]) -> set[type[Optimiser]]:
        return {kind for kind, entrant in self.entrants.items() if entrant.best in leaders}

    def partners(self, listed: Collection[Trial]) -> list[Trial]:
        return [each.partner for each in self.entrants.values() if each.partner and each.best in listed]

    def start_again(self) -> None:
        self.quiet, self.gaining = 0, 1.0
        for entrant in self.entrants.values():
            entrant.last_turn = -1

    def found(self) -> list[Trial]:
        return [entrant.best for entrant in self.entrants.values() if entrant.best]

    def _of(self, trial: Trial) -> list[float]:
        if trial not in self._scores:
            self._scores[trial] = [self.search.objective(e, self.cap) for e in trial.behaviour.episodes]
        return self._scores[trial]
