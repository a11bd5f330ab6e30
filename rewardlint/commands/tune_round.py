"""One lint under trial weights, read as demands on the next weights."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rewardlint.config.settings import Settings
from rewardlint.evidence.base import Floats
from rewardlint.evidence.episodes import MAX_GAMMA
from rewardlint.evidence.findings import Finding
from rewardlint.evidence.report import BehaviourSummary, Result
from rewardlint.verdict.catalog import rules

# Rules about how large a term is beside the task, whichever behaviour wins.
ABOUT_SIZE = ("scale-mismatch", "survival-bonus")
# A difference below this part of the largest is rounding or chance, and no weight should lean on it.
NEGLIGIBLE = 1e-9


@dataclass(frozen=True, eq=False)
class Demand:
    """By term, under the weights that tuning began with: what the wanted behaviour gains on the other."""

    gains: Floats
    blamed: tuple[str, ...]
    # The repair fails without it. Others are met if they can be.
    needed: bool
    # The wanted behaviour's own values, if a better one may take its place.
    wanted: Floats | None = None

    def unmet_at(self, factors: Floats) -> "Demand":
        """A trap is a finding although the wanted behaviour wins. It must then win by more."""
        paid = self.gains * factors
        won, lost = paid[paid > 0].sum(), -paid[paid < 0].sum()
        if not won > lost > 0:
            return self
        return replace(self, gains=np.where(paid < 0, self.gains * won / lost, self.gains), wanted=None)

    def eased_by(self, rival: Floats) -> "Demand":
        """A clumsy wanted behaviour asks for too large a change."""
        if self.wanted is None or rival.sum() <= self.wanted.sum():
            return self
        return replace(self, gains=self.gains + rival - self.wanted, wanted=rival)


@dataclass(frozen=True, eq=False)
class Round:
    result: Result
    settings: Settings
    # Every round uses the first one's terms. Factors are relative to its weights.
    terms: tuple[str, ...]
    factors: Floats

    @property
    def loud(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.result.findings if finding.severity != "note")

    @cached_property
    def behaviours(self) -> dict[str, BehaviourSummary]:
        return {behaviour.name: behaviour for behaviour in self.result.behaviours}

    @cached_property
    def goal_scores(self) -> dict[str, float]:
        gamma = min(self.result.gamma or self.settings.gamma, MAX_GAMMA)
        return {
            behaviour.name: float(np.mean([episode.goal_score(gamma) for episode in behaviour.episodes]))
            for behaviour in self.result.attachments.behaviours
        }

    @cached_property
    def best(self) -> BehaviourSummary:
        """The best paid, which is what a learner is after."""
        return max(self.result.behaviours, key=lambda behaviour: behaviour.value)

    def values(self, name: str) -> Floats:
        """A behaviour's value by term, with this round's factors taken out."""
        by_term = self.behaviours[name].term_values
        return np.asarray([by_term.get(term, 0.0) for term in self.terms] / self.factors)

    def exploit_wins(self, finding: Finding) -> bool:
        """It would be an error but for its grounds, as when a search has not settled."""
        exploit, wanted = (self.behaviours.get(str(name)) for name in (finding.exploit, finding.wanted))
        grave = any(rules()[rule].at_most == "error" for rule in (finding.rule, *finding.symptoms))
        return bool(grave and exploit and wanted and exploit.value >= wanted.value)

    def violation_rate(self, name: str, term: str) -> float:
        episodes = next(each.episodes for each in self.result.attachments.behaviours if each.name == name)
        return float(np.mean([episode.term(term).any() for episode in episodes]))

    def broken_limits(self, limits: Mapping[str, float]) -> list[str]:
        return [term for term, limit in limits.items() if self.violation_rate(self.best.name, term) > limit]

    def loses_goal(self, earlier_rate: float) -> bool:
        """The best-paid behaviour reaches the goal far less often than some behaviour has."""
        rate = max(earlier_rate, self.top_success_rate)
        return (self.best.success_rate or 0) < (1 - self.settings.thresholds.goal_loss) * rate

    @property
    def top_success_rate(self) -> float:
        return max(behaviour.success_rate or 0.0 for behaviour in self.result.behaviours)

    def demands_of(self, finding: Finding) -> list[Demand]:
        if not rules()[finding.rule].weights_help:
            return []
        demands, needed = [], finding.severity == "error" or self.exploit_wins(finding)
        if finding.rule in ABOUT_SIZE and finding.terms and finding.terms[0] in self.terms:
            sizes = self._sizes(finding.terms[0], constant=finding.rule == "survival-bonus")
            demands.append(Demand(sizes, finding.terms, needed))
        # An alive bonus pays both behaviours alike, so their ranking says nothing of its weight.
        compares = finding.wanted in self.behaviours and finding.exploit in self.behaviours
        if compares and (finding.rule not in ABOUT_SIZE or needed):
            demands.append(self._beat(str(finding.wanted), str(finding.exploit), finding.terms, needed))
        return [demand.unmet_at(self.factors) for demand in demands]

    def demands_of_limit(self, term: str, limit: float) -> list[Demand]:
        """The best behaviour within the limit must beat each one beyond it that now earns more."""
        within = [each for each in self.result.behaviours if self.violation_rate(each.name, term) <= limit]
        if not within:
            return []
        wanted = max(within, key=lambda behaviour: behaviour.value)
        beyond = [
            each for each in self.result.behaviours if each not in within and each.value >= wanted.value
        ]
        return [self._beat(wanted.name, each.name, (term,)) for each in beyond]

    def demand_for_goal(self) -> list[Demand]:
        champion = self._champion
        return [self._beat(champion.name, self.best.name, ())] if champion else []

    def rankings_to_keep(self) -> list[Floats]:
        """So that curing one exploit does not crown another, the goal must stay ahead of what misses it."""
        champion = self._champion
        if champion is None:
            idle = [each.name for each in self.result.behaviours if each.aim == "idle"]
            wanted = [finding.wanted for finding in self.loud if finding.wanted in self.behaviours]
            return [self._gains(str(name), other) for name in wanted or [self.best.name] for other in idle]
        poor = (1 - self.settings.thresholds.goal_loss) * (champion.success_rate or 0)
        missing = [each for each in self.result.behaviours if (each.success_rate or 0) < poor]
        return [self._gains(champion.name, each.name) for each in missing]

    @cached_property
    def _champion(self) -> BehaviourSummary | None:
        """The best paid of the behaviours that do well on the goal."""
        share = 1 - self.settings.thresholds.goal_loss / 2
        reliable = [
            b for b in self.result.behaviours if (b.success_rate or 0) >= share * self.top_success_rate > 0
        ]
        good = share * max((self.goal_scores[each.name] for each in reliable), default=0)
        prompt = [each for each in reliable if self.goal_scores[each.name] >= good]
        return max(prompt, key=lambda behaviour: behaviour.value, default=None)

    def _beat(self, wanted: str, other: str, blamed: tuple[str, ...], needed: bool = True) -> Demand:
        return Demand(self._gains(wanted, other), blamed, needed, self.values(wanted))

    def _gains(self, wanted: str, other: str) -> Floats:
        gains = self.values(wanted) - self.values(other)
        return np.where(np.abs(gains) > NEGLIGIBLE * np.abs(self.values(wanted)), gains, 0.0)

    def _sizes(self, large: str, constant: bool) -> Floats:
        """What behaviours can change in the task's terms, against the same for the large term."""
        table = np.array([self.values(name) for name in self.behaviours])
        tasks = [term.name for term in self.result.terms if term.role in ("task", "goal", "shaping")]
        sizes = np.ptp(table, axis=0) * np.isin(self.terms, tasks)
        column = table[:, self.terms.index(large)]
        sizes[self.terms.index(large)] = -(np.abs(column).max() if constant else np.ptp(column))
        return np.asarray(sizes)
