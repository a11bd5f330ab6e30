"""The measurements, with the figures that several rules need worked out once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rewardlint.evidence.base import Bools, Floats
from rewardlint.evidence.comparison import Gap, compare
from rewardlint.evidence.episodes import MAX_GAMMA, Aim, Behaviour, Episode
from rewardlint.evidence.measurements import Measurements, Steps
from rewardlint.evidence.terms import UNEXPLAINED, Role, Term
from rewardlint.intent import names
from rewardlint.intent.steps import all_episodes, pool

# Shorter episodes share a length by chance.
SHORTEST_HORIZON = 8
# Lengths that vary by more than this share of their mean come from chance, not from intent.
CHANCY_LENGTHS = 0.5
# Actions this close to a limit, on a scale from -1 to 1, are at it.
AT_LIMIT = 0.95


@dataclass(frozen=True, eq=False)
class Standing:
    """How one behaviour did. Arrays have a row an episode."""

    behaviour: Behaviour
    # A column for each term that counts.
    values: Floats
    # Means on the seeds that every behaviour was played on.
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
        self.standings = {behaviour.name: self._standing(behaviour) for behaviour in measured.behaviours}

    def _standing(self, behaviour: Behaviour) -> Standing:
        episodes = behaviour.episodes
        values = behaviour.values(self.counted, self.gamma)
        shared = values[: min(len(other.episodes) for other in self.measured.behaviours)]
        return Standing(
            behaviour=behaviour,
            values=values,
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
        return float(standing.values[:, self.columns(*roles)].sum(axis=1).mean())

    def earned_by(self, standing: Standing, *terms: str) -> float:
        return float(standing.values[:, [self.counted.index(name) for name in terms]].sum(axis=1).mean())

    def aiming(self, *aims: Aim) -> list[Standing]:
        return [standing for standing in self.standings.values() if standing.aim in aims]

    def one(self, aim: Aim) -> Standing | None:
        return next(iter(self.aiming(aim)), None)

    def gap(self, first: Standing, second: Standing, terms: Sequence[str] | None = None) -> Gap:
        return compare(first.episodes, second.episodes, self.counted if terms is None else terms, self.gamma)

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
        """The step at which the environment ends every episode that gets so far."""
        longest = max(map(len, self.episodes), default=0)
        there = [episode for episode in self.episodes if len(episode) == longest]
        if not there or any(episode.ending == "cut" for episode in there):
            return None
        if any(episode.ending == "truncated" for episode in there):
            return longest
        ways = {(episode.observations[-1].tobytes(), episode.actions.tobytes()) for episode in there}
        lengths = Counter(map(len, self.episodes))
        just_short = lengths[longest - 1] + lengths[longest - 2]
        return longest if longest >= SHORTEST_HORIZON and len(ways) >= 3 + 2 * just_short else None

    def ends_early(self, episode: Episode) -> bool:
        return episode.ending == "terminated" and len(episode) != self.horizon

    def failed(self, episode: Episode) -> bool:
        return self.ends_early(episode) and not episode.succeeded and self.endings_are_failures

    @cached_property
    def endings_are_failures(self) -> bool:
        """With no goal known, they are if they cost something, lose a wage or follow a decline."""
        early = [episode for episode in self.episodes if self.ends_early(episode)]
        if self.goal.known or not early:
            return self.goal.known
        inner = ~self.steps.terminated
        if self.steps.rewards[inner].size and self.steps.rewards[inner].min() > 0 and self.with_role("alive"):
            return True
        if any(names.hints(term.name, names.ALIVE) for term in self.with_role("alive")):
            return True
        if (
            inner.any()
            and self.steps.rewards[inner].mean() > 0
            and any(map(self._ends_by_chance, self.measured.behaviours))
        ):
            return True
        judged = [term.name for term in self.terms.values() if term.role != "cost" and not term.is_difference]
        usual = sum((self.steps.terms[name][inner] for name in judged), np.zeros(inner.sum()))
        final = [sum(episode.term(name)[-1] for name in judged) for episode in early]
        return bool(usual.size and np.percentile(final, 75) < np.percentile(usual, 25))

    def _ends_by_chance(self, behaviour: Behaviour) -> bool:
        """Under one held action a goal comes on time. What strikes at random is an accident."""
        lengths = np.array([len(episode) for episode in behaviour.episodes if self.ends_early(episode)])
        held = behaviour.aim in ("saturated", "constant")
        some_spared = 3 < len(lengths) < len(behaviour.episodes)
        return bool(held and some_spared and lengths.std() > CHANCY_LENGTHS * lengths.mean())

    @cached_property
    def reached_goal(self) -> bool:
        return any(standing.successes.any() for standing in self.standings.values())

    @cached_property
    def missing_evidence(self) -> str | None:
        """Why finding no exploit would prove nothing, if it would not."""
        if self.measured.search != "full":
            return "The search did not get its full budget. Give it more time with --timeout."
        more = "Try --effort thorough, or give a policy that does with --policy."
        if self.goal.known and not self.reached_goal:
            return f"No behaviour reached the goal. {more}"
        prize = next((term for term in self.with_role("goal") if not term.reached), None)
        if prize and not self.goal.known:
            return f"No behaviour earned `{prize.name}`, which may be the goal. {more}"
        return None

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
