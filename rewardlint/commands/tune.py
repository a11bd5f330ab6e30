"""Repair a reward by its weights: solve for the smallest change, look for exploits again, and repeat."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rewardlint.commands.tune_outcome import not_repaired, repaired
from rewardlint.commands.tune_round import ABOUT_SIZE, Demand, Round
from rewardlint.config.settings import Effort, Settings, require_known
from rewardlint.evidence.base import Floats
from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.findings import Finding
from rewardlint.evidence.report import Result
from rewardlint.evidence.terms import UNEXPLAINED
from rewardlint.evidence.tuning import Obstacle, Tuning
from rewardlint.mdp.weights import (
    LARGEST_FACTOR,
    MARGIN,
    SMALLEST_FACTOR,
    Demands,
    change_size,
    smallest_change,
)
from rewardlint.verdict import gate
from rewardlint.verdict.catalog import rules

__all__ = ["Tuning", "tune_target"]

# A repair takes a trial or two and a confirmation. Exploits that outlast this many are not a weight's fault.
MAX_ROUNDS = 10
# The margin is far wider than the rounding.
SIGNIFICANT_DIGITS = 2

Progress = Callable[[str, float], None]
Audit = Callable[[Any, Settings, Progress], Result]


def tune_target(target: Any, settings: Settings, limits: Mapping[str, float], progress: Progress) -> Tuning:
    """`limits` maps a safety penalty to the part of episodes in which it may be charged."""
    from rewardlint.commands.curriculum import audit_stages

    return Tuner(audit_stages, target, settings, limits, progress).run()


class Tuner:
    def __init__(
        self, audit: Audit, target: Any, settings: Settings, limits: Mapping[str, float], progress: Progress
    ) -> None:
        self.audit, self.target, self.progress = audit, target, progress
        self.settings, self.limits = settings, limits
        self.rounds: list[Round] = []
        self.demands: list[Demand] = []
        self.keeps: list[Floats] = []
        self.eased = False
        result = self._lint(settings)
        self.terms = {term.name: term for term in result.terms}
        self.names = (*self.terms, UNEXPLAINED)
        self.signs = np.ones(len(self.names))
        self.first = Round(result, settings, self.names, self.signs.copy())
        self.rounds.append(self.first)
        for name in limits:
            try:
                require_known(name, self.terms, "term")
            except ValueError as error:
                raise RewardlintError(f"--limit: {error}") from None

    def run(self) -> Tuning:
        last, confirmed = self.first, True
        while True:
            if obstacles := self._dead_ends(last) or self._nothing_to_go_by(last):
                return not_repaired(self.rounds, obstacles)
            self._learn(last)
            factors = self._solve(self.demands) if self._has_faults(last) or last.loud else self._ease(last)
            if factors is None:
                return not_repaired(self.rounds, self._unresolved(last))
            # Warnings are worked on while there is a round left to confirm the result.
            settled = (factors == last.factors).all() or len(self.rounds) >= MAX_ROUNDS - 1
            if settled and self._has_faults(last):
                return not_repaired(self.rounds, self._unresolved(last))
            if settled and confirmed:
                doubts = self._undecided(last)
                return not_repaired(self.rounds, doubts) if doubts else repaired(self.rounds, self.limits)
            confirmed = bool(settled) or self.settings.effort == "quick"
            last = self._try(
                last.factors if settled else factors, self.settings.effort if confirmed else "quick"
            )

    def _lint(self, settings: Settings) -> Result:
        number = len(self.rounds) + 1
        result = self.audit(
            self.target, settings, lambda doing, done: self.progress(f"round {number}: {doing}", done)
        )
        if result.problems:
            raise RewardlintError("\n".join(result.problems))
        return gate.apply_ignores(result, settings)[0]

    def _try(self, factors: Floats, effort: Effort) -> Round:
        """Each round has its own seed, so the last one judges weights that were not fitted to it."""
        changed = {
            name: _rounded(factor * self.settings.weights.get(name, 1.0))
            for name, factor in zip(self.names, factors, strict=True)
            if factor != 1
        }
        seed = (self.settings.seed + len(self.rounds)) % 2**32
        changes = {"weights": self.settings.weights | changed, "seed": seed, "effort": effort}
        settings = self.settings.model_copy(update=changes)
        self.rounds.append(Round(self._lint(settings), settings, self.names, factors))
        return self.rounds[-1]

    def _failing(self, last: Round) -> list[Finding]:
        """Errors and exploits that still win; or, if there were only warnings to begin with, those."""
        errors = [finding for finding in last.loud if finding.severity == "error"]
        if self.limits:
            return errors
        winning = [finding for finding in last.loud if last.exploit_wins(finding)]
        if any(finding.severity == "error" for finding in self.first.loud):
            return errors or winning
        asked = {finding.rule for finding in self.first.loud if not self._only_sounds_wrong(finding)}
        curable = {rule for rule in asked if rules()[rule].weights_help} or asked
        left = [f for f in last.loud if f.rule in curable and not self._only_sounds_wrong(f)]
        return errors or left or winning

    def _only_sounds_wrong(self, finding: Finding) -> bool:
        """A name alone turns no prize's sign, nor any term's while an exploit lives on another."""
        if finding.rule != "wrong-sign" or not finding.stands_alone:
            return False
        term = self.terms.get(finding.terms[0])
        blamed = [f.terms for f in self.first.loud if f.severity == "error" or self.first.exploit_wins(f)]
        return term is None or term.role == "goal" or (bool(blamed) and finding.terms not in blamed)

    def _loses_goal(self, last: Round) -> bool:
        """Only a change of ours can be at fault, and a stated limit may cost what it must."""
        if last is self.first:
            return False
        if self.limits:
            return last.best.aim == "idle" or (not last.best.success_rate and self.first.top_success_rate > 0)
        # A quick search that misses the goal says nothing of the weights.
        full = last.settings.effort == self.settings.effort
        if not self.first.top_success_rate and not last.top_success_rate:
            return full and last.best.aim == "idle"
        return last.loses_goal(self.first.top_success_rate if full else 0.0)

    def _has_faults(self, last: Round) -> bool:
        return bool(self._failing(last) or last.broken_limits(self.limits) or self._loses_goal(last))

    def _dead_ends(self, last: Round) -> list[Obstacle]:
        beyond = [finding for finding in self._failing(last) if not rules()[finding.rule].weights_help]
        return [_obstacle(finding, "It stays under any weights") for finding in beyond]

    def _nothing_to_go_by(self, last: Round) -> list[Obstacle]:
        """No behaviour is competent, and none that does the task was seen to lose."""
        leads = any(last.exploit_wins(finding) or finding.rule in ABOUT_SIZE for finding in last.loud)
        missing = last.result.undecided
        if last is not self.first or not missing or leads:
            return []
        reason = f"{missing.reason} Without a behaviour that does the task, no weights can be chosen."
        return [Obstacle(reason=reason, remedy=missing.advice)]

    def _undecided(self, last: Round) -> list[Obstacle]:
        """The target and each rule that failed have to pass, not merely run out of evidence."""
        if missing := last.result.undecided:
            reason = f"The weights could not be confirmed. {missing.reason}"
            return [Obstacle(reason=reason, remedy=missing.advice)]
        return [
            Obstacle(
                reason="The new weights could not be confirmed.", remedy=last.result.reasons[rule], rule=rule
            )
            for rule in dict.fromkeys(finding.rule for finding in self._failing(self.first))
            if last.result.rules[rule] == "inconclusive"
        ]

    def _learn(self, last: Round) -> None:
        for finding in last.loud:
            # A stated limit says how many violations are fine.
            if finding.rule == "soft-constraint" and self.limits.keys() >= set(finding.terms):
                continue
            if self._only_sounds_wrong(finding):
                continue
            # Turned once only: a sign that is wrong both ways is not the fault.
            if finding.rule == "wrong-sign" and finding.terms and finding.terms[0] in self.terms:
                self.signs[self.names.index(finding.terms[0])] = -1
                if last.factors[self.names.index(finding.terms[0])] > 0:
                    continue
            self.demands += last.demands_of(finding)
        for term in last.broken_limits(self.limits):
            self.demands += last.demands_of_limit(term, self.limits[term])
        if self._loses_goal(last):
            self.demands += last.demand_for_goal()
        if not self.limits:
            self.keeps += last.rankings_to_keep()

    def _solve(self, every: list[Demand]) -> Floats | None:
        """Factors that meet every demand or, failing that, the needed ones."""
        fixed = [name not in self.terms or self._is_fixed(name) for name in self.names]
        lowest, highest = np.where(fixed, 1, SMALLEST_FACTOR), np.where(fixed, 1, LARGEST_FACTOR)
        lowest[np.isin(self.names, self._tasks_to_keep())] = 1
        highest[np.isin(self.names, self._costs_of_trying())] = 1
        needed = [demand for demand in every if demand.needed]
        for demands, keeps in (
            (every, self.keeps),
            (every, []),
            (needed, self.keeps),
            (needed, []),
        ):
            wins = np.array([demand.gains for demand in demands]).reshape(-1, len(self.names)) * self.signs
            kept = np.array(keeps).reshape(-1, len(self.names)) * self.signs
            if not demands:
                return self.signs.copy()
            blamed = np.isin(self.names, [name for demand in demands for name in demand.blamed[:1]])
            if (factors := smallest_change(Demands(wins, kept), blamed, lowest, highest)) is not None:
                return np.array([_rounded(factor) for factor in factors * self.signs])
        return None

    def _ease(self, clean: Round) -> Floats:
        """With the exploit gone, a better wanted behaviour may turn up, which needs less of a change."""
        if self.eased or clean is self.first:
            return clean.factors
        self.eased = True
        eased = [demand.eased_by(clean.values(clean.best.name)) for demand in self.demands]
        factors = self._solve(eased)
        if factors is None or change_size(factors) > change_size(clean.factors) - np.log(MARGIN):
            return clean.factors
        self.demands = eased
        return factors

    def _tasks_to_keep(self) -> list[str]:
        """The goal's prize or, with no goal known, the task terms. To shrink them is to give up the task."""
        loud, has_goal = self.first.loud, self.first.top_success_rate > 0
        too_large = [finding.terms[:1] for finding in loud if finding.rule in ABOUT_SIZE]
        # A prize that can be collected without finishing is an exploit's, and may have to shrink.
        too_large += [finding.terms[:1] for finding in loud if has_goal and self.first.exploit_wins(finding)]
        kept = ("goal",) if has_goal else ("goal", "task")
        return [name for name, term in self.terms.items() if term.role in kept and (name,) not in too_large]

    def _costs_of_trying(self) -> list[str]:
        """Dearer effort can make random actions look worse beside idling, but never cures idling."""
        idling = any("do-nothing" in (finding.rule, *finding.symptoms) for finding in self.first.loud)
        if not idling or self.first.top_success_rate:
            return []
        return [name for name, term in self.terms.items() if term.role == "cost"]

    def _is_fixed(self, name: str) -> bool:
        term = self.terms[name]
        return term.is_adjustment or term.potential == "exact" or self.settings.weights.get(name) == 0

    def _unresolved(self, last: Round) -> list[Obstacle]:
        why = "No weights were found that put the wanted behaviour ahead"
        obstacles = [_obstacle(finding, why) for finding in self._failing(last)]
        for term in last.broken_limits(self.limits):
            reason = (
                f"No weight was found under which the best-paid behaviour keeps `{term}` within its limit."
            )
            remedy = "Mask the actions that cause it, or give a policy that keeps the limit with --policy."
            obstacles.append(Obstacle(reason=reason, remedy=remedy))
        if len(self.terms) == 1:
            reason = "The reward could not be split into terms, and one weight changes no ranking."
            remedy = 'If it has several parts, list them in info["reward_terms"].'
            obstacles.append(Obstacle(reason=reason, remedy=remedy))
        if not obstacles:
            reason = "Under the weights that remove the exploits, the best-paid behaviour gives up the task."
            remedy = "Add a term that pays for the task itself, or give a policy that does it with --policy."
            obstacles.append(Obstacle(reason=reason, remedy=remedy))
        return obstacles


def _obstacle(finding: Finding, why: str) -> Obstacle:
    reason = f"{finding.message} {why}."
    return Obstacle(
        reason=reason, remedy=finding.advice, rule=finding.rule, file=finding.file, line=finding.line
    )


def _rounded(factor: float) -> float:
    return float(f"{factor:.{SIGNIFICANT_DIGITS}g}")
