"""The order of the probes: cheapest first, and then wherever a verdict is still open."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rewardlint.audit import quests
from rewardlint.audit.budget import MEANINGFUL_SHARE, SEARCHABLE_SHARE, Budget
from rewardlint.audit.crew import Crew, Pending
from rewardlint.audit.settings import Settings
from rewardlint.checks.case import Case, Standing, best_of
from rewardlint.checks.contest import find_contest
from rewardlint.checks.interpret import interpret
from rewardlint.checks.rules.goal_mismatch import metric_rivals
from rewardlint.checks.rules.sparse_reward import meets_no_signal
from rewardlint.checks.shaping import forms_on_table
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.goal import Goal
from rewardlint.evidence.measurements import ActionFacts, Measurements
from rewardlint.evidence.terms import PotentialForm
from rewardlint.probes import baselines, contract
from rewardlint.probes.branches import try_stalling
from rewardlint.probes.dp import build_model, solve_model
from rewardlint.probes.explored import Explored
from rewardlint.probes.lab import Trial, more_episodes
from rewardlint.probes.search import Quest, search
from rewardlint.probes.survey import Survey
from rewardlint.probes.training import train
from rewardlint.probes.tree import tree_search
from rewardlint.probes.user import UserPolicy, try_user_policy

Progress = Callable[[str, float], None]

# Steps for each probe, in a default run on a cheap environment.
FORK_STEPS = 3_000
PATTERN_STEPS = 21_000
EXPLORATION_STEPS = 6_000
LONG_EXPLORATION_STEPS = 80_000
LISTING_STEPS = 100_000
CELL_STEPS = 40_000
REWARD_SEARCH_STEPS = 70_000
SEARCH_STEPS = {"goal": 40_000, "metric": 40_000, "survive": 50_000, "fail": 6_000}
OTHER_SEARCH_STEPS = 25_000
TREE_STEPS = 12_000
STALL_STEPS = 14_000
TRAINING_STEPS = 14_000
REMATCH_STEPS = 20_000
MOST_REMATCH_EPISODES = 300
LEAK_STEPS = 300
EXPERIENCE_STEPS = 3_000
MOST_GUIDES = 5
# With less time than this, importing torch would leave none for training.
TRAINING_SECONDS = 12


class Campaign:
    def __init__(
        self, crew: Crew, survey: Survey, budget: Budget, settings: Settings, progress: Progress
    ) -> None:
        self.crew, self.survey, self.budget, self.settings, self.progress = (
            crew,
            survey,
            budget,
            settings,
            progress,
        )
        self.trials: dict[str, Trial] = {}
        self.explored: Explored | None = None
        self.forms: dict[str, PotentialForm] = {}
        self.wandered: tuple[Episode, ...] | None = None
        self.searched = False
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
            reproducible=survey.reproducible,
            observed_whole=survey.observed_whole,
        )

    def run(self, check_settings: Callable[[Measurements], None]) -> Case:
        searchable = self.budget.share >= SEARCHABLE_SHARE
        training = None
        if searchable and self.settings.effort != "quick" and self.crew.seconds_left > TRAINING_SECONDS:
            # It goes first, since importing torch takes as long as most of the other probes together.
            steps = int(TRAINING_STEPS * min(4 * self.budget.share, max(self.budget.share, 1)))
            training = self.crew.start("training", train, self.survey.basis, steps, time_share=0.5)
        self.progress("baselines", 0.1)
        case = self._baselines(searchable)
        check_settings(case.measured)
        if searchable and case.standings:
            self.searched = True
            self.progress("dynamic programming", 0.3)
            case = self._solve(case)
            if not case.optimum:
                self.progress("searching for the reward", 0.45)
                case = self._search(case)
            self.progress("following up", 0.7)
            follow_ups = quests.follow_up_quests(case) + [quests.metric_quest(case)] * bool(
                self.settings.metric
            )
            following_up = [self._start_quest(case, quest) for quest in follow_ups]
            self._test_contract(case)
            self._gather(following_up)
        if training:
            self.progress("training with PPO", 0.8)
            self._gather([training])
        self.progress("comparing", 0.9)
        return self._rematch(self._case())

    def _baselines(self, searchable: bool) -> Case:
        crew, steps = self.crew, self.budget.steps
        fork_steps = max(steps(FORK_STEPS), FORK_STEPS // 2 if searchable else 0)
        looking = crew.start(
            "first look", baselines.first_look, fork_steps, time_share=0.2 if searchable else 0.8
        )
        policies = self.settings.policies.items()
        pending = [
            crew.start(name, try_user_policy, UserPolicy(name, source), time_share=0.4)
            for name, source in policies
        ]
        exploring = crew.start("exploration", baselines.explore_randomly, steps(EXPLORATION_STEPS), Goal())
        modelling = None
        if searchable:
            listing = steps(LISTING_STEPS * (2 if self.settings.effort == "thorough" else 1))
            modelling = crew.start("model", build_model, max(listing, LISTING_STEPS // 4), steps(CELL_STEPS))
        if look := crew.finish(looking):
            self._note(actions=look.actions, forks=look.forks)
            self.trials |= {trial.behaviour.name: trial for trial in look.trials}
            if searchable:
                pending.insert(
                    0, crew.start("patterns", baselines.fixed_patterns, look.actions, steps(PATTERN_STEPS))
                )
        if not searchable:
            pending.append(crew.start("held actions", baselines.held_actions, time_share=0.8))
        self._note(exploration=crew.finish(exploring) or ())
        if modelling and (modelled := crew.finish(modelling)):
            self.explored = explored = modelled.explored
            self._note(hidden=modelled.hidden, explored=explored.steps if explored else None)
            if explored and explored.origin != "cells":
                self.forms = forms_on_table(explored.model, explored.terms, self.settings.gamma)
        self._gather(pending)
        return self._case()

    def _solve(self, case: Case) -> Case:
        if self.explored is None:
            return case
        arguments = (self.explored, case.goal, case.measured.terms, case.limits.goal_loss)
        solving = self.crew.start("dynamic programming", solve_model, *arguments)
        # A coarse model is always followed by a search, whose preparation can run meanwhile.
        if self.explored.origin == "cells":
            self._wander()
        if solved := self.crew.finish(solving):
            self.trials |= {trial.behaviour.name: trial for trial in solved[0]}
            self._note(model=solved[1])
        return self._case()

    def _search(self, case: Case) -> Case:
        steps = self.budget.steps
        reward = self._start_quest(case, quests.reward_quest(case), REWARD_SEARCH_STEPS)
        tree = self.crew.start(
            "tree", tree_search, quests.for_reward(case), self.trials[case.best.name], steps(TREE_STEPS)
        )
        self._gather([reward, tree])
        case = self._case()
        self.progress("searching for the goal", 0.55)
        self._gather([self._start_quest(case, quest) for quest in quests.rival_quests(case)])
        case = self._case()

        # Another search may have found the better hill; the reward's own search starts again from there.
        pending = []
        if case.best.aim != "reward" or (case.reached_goal and not case.best.successes.any()):
            pending.append(self._start_quest(case, quests.reward_quest(case, "polished for reward")))
        finishers = [
            s for s in case.standings.values() if any(e.succeeded and case.ends_early(e) for e in s.episodes)
        ]
        stalling = None
        if finishers:
            top = max(standing.goal_score for standing in finishers)
            base = best_of([standing for standing in finishers if standing.goal_score >= 0.85 * top])
            others = [
                self.trials[s.name].policy
                for s in case.aiming("avoid", "reward")
                if s.behaviour.probe == "search"
            ]
            objective = quests.for_reward(case, success=-quests.weight(case))
            stall_steps = max(
                steps(STALL_STEPS), STALL_STEPS // (3 if self.settings.effort == "quick" else 1)
            )
            stalling = self.crew.start(
                "stall",
                try_stalling,
                self.trials[base.name],
                others,
                self.survey.basis,
                self._experience(case),
                objective,
                stall_steps,
            )
        self._gather(pending)
        if stalling and (stalled := self.crew.finish(stalling)):
            self.trials |= {trial.behaviour.name: trial for trial in stalled[0]}
            self._note(branches=stalled[1])
        return self._case()

    def _test_contract(self, case: Case) -> None:
        crew = self.crew
        varied = {s.name: self.trials[s.name] for s in (case.best, *case.aiming("random", "goal")[:2])}
        cap = min(self.budget.cap, LEAK_STEPS)
        leaking = (
            crew.start("reset", contract.find_leak, list(varied.values()), cap)
            if self.survey.reproducible
            else None
        )
        cut = [
            trial
            for trial in self.trials.values()
            if any(e.ending == "cut" for e in trial.behaviour.episodes)
        ]
        going_on = (
            crew.start("endurance", contract.find_endless, cut[:2]) if cut and not self.survey.limit else None
        )
        past_end = crew.start("past the end", contract.step_past_end, _unpaid_endings(case))
        if meets_no_signal(case):
            steps = max(self.budget.steps(LONG_EXPLORATION_STEPS), LONG_EXPLORATION_STEPS // 4)
            more = crew.run("more exploration", baselines.explore_randomly, steps, case.goal)
            self._note(exploration=self.measured.exploration + (more or ()))
        if leaking and (leaks := crew.finish(leaking)) is not None:
            self._note(leak_tested=True, leak=next(iter(leaks), None))
        if going_on:
            self._note(endless=next(iter(crew.finish(going_on) or ()), None))
        self._note(paid_after_end=crew.finish(past_end) or {})

    def _rematch(self, case: Case) -> Case:
        """Play the two sides of a close contest on more seeds, which also undoes the luck of picking them."""
        if not case.standings or not self.survey.varied:
            return case
        pairs: list[Sequence[Standing]] = []
        if contest := find_contest(case):
            pairs.append((contest.exploit, contest.wanted))
        if rivals := metric_rivals(case):
            pairs.append(rivals[:2])
        pairs += [
            [case.standings[n] for n in pair]
            for pair in self.settings.prefer
            if set(pair) <= case.standings.keys()
        ]
        pairs += [
            (case.best, tamer) for tamer in case.aiming("calm", "safe") if tamer.value < case.best.value
        ]
        counts: dict[str, int] = {}
        for first, second in pairs:
            gap = case.gap(first, second)
            settled = abs(gap.mean) > 3 * gap.margin and len(first.episodes) >= 8
            steps = max(self.budget.steps(REMATCH_STEPS), REMATCH_STEPS // 4)
            count = min(int(steps / max(first.length, second.length)), MOST_REMATCH_EPISODES)
            if not settled and count > len(first.episodes):
                counts |= {first.name: count, second.name: count}
        self._gather(
            [
                self.crew.start(f"more {n}", more_episodes, self.trials[n], count)
                for n, count in counts.items()
            ]
        )
        return self._case() if counts else case

    def _start_quest(self, case: Case, quest: Quest, steps: int = 0) -> Pending[list[Trial]]:
        cap = self.budget.cap

        def score(standing: Standing) -> float:
            return float(np.mean([quest.objective(episode, cap) for episode in standing.episodes[:8]]))

        usable = [s for s in case.standings.values() if s.aim not in ("random", "held-random", "branch")]
        guides = [
            self.trials[standing.name] for standing in sorted(usable, key=score, reverse=True)[:MOST_GUIDES]
        ]
        steps = self.budget.steps(steps or SEARCH_STEPS.get(quest.aim, OTHER_SEARCH_STEPS))
        return self.crew.start(
            quest.name,
            search,
            quest,
            self.survey.basis,
            guides,
            self._experience(case),
            steps,
            time_share=0.3,
        )

    def _experience(self, case: Case) -> list[Episode]:
        """Varied episodes to fit regulators to, and some that reach the goal."""
        successes = [episode for episode in case.episodes if episode.succeeded]
        return [*map(case.goal.label, self._wander()), *successes[:: len(successes) // 20 + 1]]

    def _wander(self) -> tuple[Episode, ...]:
        if self.wandered is None:
            self.wandered = self.crew.run("wandering", baselines.wander, EXPERIENCE_STEPS) or ()
        return self.wandered

    def _gather(self, pending: Iterable[Pending[list[Trial]]]) -> None:
        for job in pending:
            self.trials |= {trial.behaviour.name: trial for trial in self.crew.finish(job) or ()}

    def _note(self, **facts: Any) -> None:
        self.measured = replace(self.measured, **facts)

    def _case(self) -> Case:
        crew = self.crew
        # A slowed budget allows for the clock already, and searching stands in for a model or training.
        cut_short = not self.budget.slowed and set(crew.hurried) - {"model", "training"}
        whole = self.budget.share >= MEANINGFUL_SHARE and not crew.lost and not cut_short
        self._note(
            terms=tuple(crew.terms.values()),
            behaviours=tuple(trial.behaviour for trial in self.trials.values()),
            faults=tuple(crew.faults),
            paying=crew.paying,
            search="none" if not self.searched else "full" if whole else "short",
        )
        success = self.settings.success
        flag = f"`{getattr(success, '__name__', success)}`" if success else "the success flag in `info`"
        return Case(interpret(self.measured, flag, self.forms))


def _unpaid_endings(case: Case) -> list[Episode]:
    """An episode for each outcome whose last step pays nothing that other steps do not."""
    inner = ~case.steps.terminated
    last_only = [name for name in case.terms if not case.steps.terms[name][inner].any()]
    unpaid = [
        e for e in case.episodes if case.ends_early(e) and not any(e.term(name)[-1] for name in last_only)
    ]
    return [episode for won in (True, False) for episode in [e for e in unpaid if e.succeeded == won][:3]]
