"""The evidence gathered on one target so far, which every stage adds to."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from rewardlint.config.settings import Settings
from rewardlint.envs.checkpoints import Rewinding
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.measurements import ActionFacts, Measurements
from rewardlint.evidence.terms import PotentialForm
from rewardlint.intent.interpret import DEFAULT_FLAG, interpret
from rewardlint.probes.explored import Explored
from rewardlint.probes.lab import Trial
from rewardlint.probes.survey import Survey
from rewardlint.runtime.budget import Budget
from rewardlint.runtime.scheduler import Pending, Scheduler
from rewardlint.verdict.case import Case

Progress = Callable[[str, float], None]


class Audit:
    def __init__(
        self, scheduler: Scheduler, survey: Survey, budget: Budget, settings: Settings, progress: Progress
    ) -> None:
        self.scheduler, self.survey, self.budget, self.settings, self.progress = (
            scheduler,
            survey,
            budget,
            settings,
            progress,
        )
        self.trials: dict[str, Trial] = {}
        # The user's recorded episodes that reproduce, on today's reward.
        self.demos: list[Episode] = []
        self.explored: Explored | None = None
        self.forms: dict[str, PotentialForm] = {}
        self.wandered: tuple[Episode, ...] = ()
        self.rewinding: Rewinding | None = None
        # After each turn of the search: the steps taken, and the best value found.
        self.history: list[tuple[int, float]] = []
        self.measured = Measurements(
            gamma=settings.gamma,
            actions=ActionFacts(False, np.zeros(1), np.zeros(1)),
            terms=(),
            behaviours=(),
            landmarks=survey.plan.landmarks,
            thresholds=settings.thresholds,
            metric=settings.metric,
            prefer=settings.prefer,
            roles=settings.roles,
            weights=settings.weights,
            chosen_on=budget.episodes,
            reproducible=survey.reproducible,
            observed_whole=survey.observed_whole,
        )

    def gather(self, pending: Iterable[Pending[list[Trial]]]) -> None:
        for job in pending:
            self.trials |= {trial.behaviour.name: trial for trial in self.scheduler.finish(job) or ()}

    def note(self, **facts: Any) -> None:
        self.measured = replace(self.measured, **facts)

    def case(self) -> Case:
        scheduler = self.scheduler
        self.note(
            terms=tuple(scheduler.terms.values()),
            behaviours=tuple(trial.behaviour for trial in self.trials.values()),
            faults=tuple(scheduler.faults),
            paying=scheduler.paying,
        )
        success = self.settings.success
        flag = f"`{getattr(success, '__name__', success)}`" if success else DEFAULT_FLAG
        return Case(interpret(self.measured, flag, self.forms))
