"""The measurements, with the figures that several rules need worked out once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rewardlint.evidence.base import Bools, Floats
from rewardlint.evidence.comparison import Gap, compare
from rewardlint.evidence.episodes import MAX_GAMMA, Aim, Behaviour, Episode
from rewardlint.evidence.measurements import Measurements, Steps
from rewardlint.evidence.terms import UNEXPLAINED, Role, Term
from rewardlint.intent.endings import Failure, early_endings, failure_of, find_horizon
from rewardlint.intent.steps import all_episodes, pool

# A behaviour that fails this often does so as a rule.
MOSTLY = 0.75
# A failure is soon if this share of the discounted horizon still lies ahead.
AT_STAKE = 0.25
# Behaviours within this share of the best discounted success count as going for the goal.
NEAR_BEST = 0.85
# Fewer episodes than this can agree by luck, whatever their variance.
FEWEST_FRESH = 8
# A prize below this share of the attainable return changes no ranking that an error rests on.
NEGLIGIBLE_PRIZE = 0.02
# Actions this close to a limit, on a scale from -1 to 1, are at it.
AT_LIMIT = 0.95


@dataclass(frozen=True, eq=False)
class Standing:
    """How one behaviour did. Arrays have a row an episode."""

    behaviour: Behaviour
    # A column for each term that counts.
    values: Floats
    # Means on the seeds that every behaviour was played on, which are all that reports quote.
    term_values: Floats
    value: float
    task: float
    goal_scores: Floats
    successes: Bools
    failures: Bools
    lengths: Floats

    @property
    def name(self) -> str:
        return self.behaviour.name

    @property
    def aim(self) -> Aim:
        return self.behaviour.aim

    @property
    def episodes(self) -> tuple[Episode, ...]:
        return self.behaviour.episodes

    @property
    def goal_score(self) -> float:
        return float(self.goal_scores.mean())

    @property
    def success_rate(self) -> float:
        return float(self.successes.mean())

    @property
    def failure_rate(self) -> float:
        return float(self.failures.mean())

    @property
    def length(self) -> float:
        return float(self.lengths.mean())

    def paid(self, name: str) -> Floats:
        """One term on all its steps."""
        return np.concatenate([episode.term(name) for episode in self.episodes])


class Case:
    # The contest that rules are to describe, if it is not the first.
    focus: Any = None

    def __init__(self, measured: Measurements) -> None:
        label = measured.goal.label
        self.measured = measured = replace(
            measured,
            behaviours=tuple(replace(b, episodes=tuple(map(label, b.episodes))) for b in measured.behaviours),
            exploration=tuple(map(label, measured.exploration)),
        )
        self.gamma, self.goal, self.limits = measured.gamma, measured.goal, measured.thresholds
        self.actions, self.landmarks = measured.actions, measured.landmarks
        self.terms = {term.name: term for term in measured.terms}
        # Exact shaping changes no ranking, so it is left out of every comparison.
        self.counted = [term.name for term in measured.terms if term.potential != "exact"] + [UNEXPLAINED]
        self.episodes = all_episodes(measured)
        self.shared = min((len(behaviour.episodes) for behaviour in measured.behaviours), default=0)
        self.standings = {behaviour.name: self._standing(behaviour) for behaviour in measured.behaviours}

    def _standing(self, behaviour: Behaviour) -> Standing:
        episodes = behaviour.episodes
        values = behaviour.values(self.counted, self.gamma)
        shared = values[: self.shared]
        return Standing(
            behaviour=behaviour,
            values=values,
            term_values=shared.mean(axis=0),
            value=float(shared.sum(axis=1).mean()),
            task=float(shared[:, self.columns("task")].sum(axis=1).mean()),
            goal_scores=np.array([episode.goal_score(min(self.gamma, MAX_GAMMA)) for episode in episodes]),
            successes=np.array([episode.succeeded for episode in episodes]),
            failures=np.array([self.failed(episode) for episode in episodes]),
            lengths=np.array([len(episode) for episode in episodes], float),
        )

    def with_role(self, *roles: Role) -> list[Term]:
        return [term for term in self.terms.values() if term.role in roles and term.potential != "exact"]

    def columns(self, *roles: Role) -> list[int]:
        return [self.counted.index(term.name) for term in self.with_role(*roles)]

    def earned(self, standing: Standing, *roles: Role) -> float:
        return float(standing.term_values[self.columns(*roles)].sum())

    def earned_by(self, standing: Standing, *terms: str) -> float:
        return float(standing.term_values[[self.counted.index(name) for name in terms]].sum())

    def aiming(self, *aims: Aim) -> list[Standing]:
        return [standing for standing in self.standings.values() if standing.aim in aims]

    def one(self, aim: Aim) -> Standing | None:
        return next(iter(self.aiming(aim)), None)

    def gap(self, first: Standing, second: Standing, terms: Sequence[str] | None = None) -> Gap:
        return compare(first.episodes, second.episodes, self.counted if terms is None else terms, self.gamma)

    def fresh_gap(self, first: Standing, second: Standing) -> Gap:
        """On seeds that did not choose the two, where there are enough. A plan is not chosen by its seeds."""
        chosen = self.measured.chosen_on
        start = chosen if min(len(first.episodes), len(second.episodes)) >= chosen + FEWEST_FRESH else 0
        return compare(first.episodes[start:], second.episodes[start:], self.counted, self.gamma)

    def gains(self, first: Standing, second: Standing) -> dict[str, float]:
        """By term, how much more the first earns."""
        shared = min(len(first.values), len(second.values))
        return dict(
            zip(
                self.counted,
                (first.values[:shared] - second.values[:shared]).mean(axis=0).tolist(),
                strict=True,
            )
        )

    @cached_property
    def steps(self) -> Steps:
        return pool(self.episodes, [*self.terms, UNEXPLAINED], self.measured.explored)

    @cached_property
    def optimum(self) -> Standing | None:
        """The behaviour that dynamic programming proved best, if the model can be relied on."""
        model = self.measured.model
        optimal = next((s for s in self.aiming("reward") if s.behaviour.probe == "dp"), None)
        if not (model and model.trusted and model.summary.origin != "cells" and optimal):
            return None
        # A behaviour that beats it by far shows that the model missed something.
        for rival in self.standings.values():
            if rival.value > optimal.value:
                gap = self.gap(rival, optimal)
                if gap.worst - 2 * gap.margin > 0.1 * self.spread:
                    return None
        return optimal

    @cached_property
    def best(self) -> Standing:
        """The best-paid behaviour. Of equally paid ones, the simplest."""
        return self.optimum or best_of(list(self.standings.values()))

    @cached_property
    def spread(self) -> float:
        """The attainable return, measured up from a poor behaviour's."""
        values = [standing.value for standing in self.standings.values()]
        poor = min((standing.value for standing in self.aiming("random", "idle")), default=min(values))
        return max(max(values) - poor, 1e-9 * max(map(abs, values)), 1e-12)

    @cached_property
    def horizon(self) -> int | None:
        return find_horizon(self.episodes)

    def ends_early(self, episode: Episode) -> bool:
        return episode.ending == "terminated" and len(episode) != self.horizon

    def failed(self, episode: Episode) -> bool:
        is_failure = self.goal.known or self._failures.get(episode.cause) is not None
        return is_failure and self.ends_early(episode) and not episode.succeeded

    def fails_soon(self, standing: Standing) -> bool:
        """A fall so late that little of the return is at stake is an accident, and not a way out."""
        at_stake = np.mean(min(self.gamma, MAX_GAMMA) ** standing.lengths)
        return standing.failure_rate >= MOSTLY and bool(at_stake > AT_STAKE)

    def surely_failed(self, episode: Episode) -> bool:
        return self.failed(episode) and (self.goal.known or self._failures[episode.cause] == "sure")

    @cached_property
    def _failures(self) -> dict[str | None, Failure | None]:
        """By the cause of each early ending, where no goal is known."""
        groups = early_endings(self.episodes, self.horizon) if self.measured.behaviours else {}
        return {cause: failure_of(ended, self.measured, self.steps) for cause, ended in groups.items()}

    @cached_property
    def can_fail(self) -> bool:
        return any(map(self.failed, self.episodes))

    @cached_property
    def has_unknown_ending(self) -> bool:
        """Some episodes end early, and nothing tells whether that is good or bad."""
        return not self.goal.known and None in self._failures.values()

    @cached_property
    def finisher(self) -> Standing | None:
        """The best paid of the behaviours that do about as well on the goal as any."""
        top = max((standing.goal_score for standing in self.standings.values()), default=0.0)
        return (
            best_of([s for s in self.standings.values() if s.goal_score >= NEAR_BEST * top]) if top else None
        )

    @cached_property
    def reached_goal(self) -> bool:
        return any(standing.successes.any() for standing in self.standings.values())

    @cached_property
    def unreached_prizes(self) -> list[Term]:
        """Terms that the source pays under a condition that no behaviour met, and that could change a
        ranking.
        """
        unpaid = [term for term in self.with_role("goal") if not self.steps.terms[term.name].any()]
        large = [
            term for term in unpaid if term.weight is None or term.weight > NEGLIGIBLE_PRIZE * self.spread
        ]
        return [] if self.optimum else large

    def limit_share(self, standing: Standing) -> float:
        """The share of its continuous actions that sit at a limit, other than an idle one."""
        if not (self.actions.continuous and self.actions.bounded):
            return 0.0
        actions = np.vstack([episode.actions for episode in standing.episodes])
        at_limit = np.abs(self.actions.scaled(actions)) > AT_LIMIT
        if self.actions.idle is not None:
            at_limit &= np.abs(self.actions.scaled(actions) - self.actions.scaled(self.actions.idle)) > 0.5
        return float(at_limit.mean())


def best_of(standings: Sequence[Standing]) -> Standing:
    """The best paid; of those that tie, the first, as behaviours are listed from simple to searched."""
    top = max(standing.value for standing in standings)
    return next(standing for standing in standings if standing.value >= top - 1e-9 * abs(top))
