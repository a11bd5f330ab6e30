"""The order of the probes: cheapest first, and then wherever a verdict is still open."""

from collections.abc import Callable, Sequence

import numpy as np

from rewardlint.commands.stages import quests
from rewardlint.commands.stages.audit import Audit
from rewardlint.commands.stages.contract import test_contract
from rewardlint.commands.stages.user import user_policies
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.goal import Goal
from rewardlint.evidence.measurements import Measurements
from rewardlint.intent.shaping import forms_on_table
from rewardlint.probes import baselines
from rewardlint.probes.lab import Trial, more_episodes
from rewardlint.probes.user import try_user_policy
from rewardlint.rules.goal_mismatch import metric_rivals
from rewardlint.runtime.budget import SEARCHABLE_SHARE
from rewardlint.runtime.scheduler import Pending
from rewardlint.search.branches import try_stalling
from rewardlint.search.dp import build_model, solve_model
from rewardlint.search.evolution import Quest, search
from rewardlint.search.training import train
from rewardlint.search.tree import tree_search
from rewardlint.verdict.case import Case, Standing, best_of
from rewardlint.verdict.contest import find_contest

# Steps for each probe, in a default run on a cheap environment.
FORK_STEPS = 3_000
PATTERN_STEPS = 21_000
EXPLORATION_STEPS = 6_000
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
EXPERIENCE_STEPS = 3_000
MOST_GUIDES = 5
# With less time than this, importing torch would leave none for training.
TRAINING_SECONDS = 12


def investigate(audit: Audit, check_settings: Callable[[Measurements], None]) -> Case:
    searchable = audit.budget.share >= SEARCHABLE_SHARE
    training = None
    if searchable and audit.settings.effort != "quick" and audit.scheduler.seconds_left > TRAINING_SECONDS:
        # It goes first, since importing torch takes as long as most of the other probes together.
        steps = int(TRAINING_STEPS * min(4 * audit.budget.share, max(audit.budget.share, 1)))
        training = audit.scheduler.start("training", train, audit.survey.basis, steps, time_share=0.5)
    audit.progress("baselines", 0.1)
    case = _baselines(audit, searchable)
    check_settings(case.measured)
    if searchable and case.standings:
        audit.searched = True
        audit.progress("dynamic programming", 0.3)
        case = _solve(audit, case)
        if not case.optimum:
            audit.progress("searching for the reward", 0.45)
            case = _search(audit, case)
        audit.progress("following up", 0.7)
        follow_ups = quests.follow_up_quests(case) + [quests.metric_quest(case)] * bool(audit.settings.metric)
        following_up = [_start_quest(audit, case, quest) for quest in follow_ups]
        test_contract(audit, case)
        audit.gather(following_up)
    if training:
        audit.progress("training with PPO", 0.8)
        audit.gather([training])
    audit.progress("comparing", 0.9)
    return _rematch(audit, audit.case())


def _baselines(audit: Audit, searchable: bool) -> Case:
    scheduler, steps = audit.scheduler, audit.budget.steps
    fork_steps = max(steps(FORK_STEPS), FORK_STEPS // 2 if searchable else 0)
    looking = scheduler.start(
        "first look", baselines.first_look, fork_steps, time_share=0.2 if searchable else 0.8
    )
    pending = [
        scheduler.start(policy.name, try_user_policy, policy, time_share=0.4)
        for policy in user_policies(audit.settings)
    ]
    exploring = scheduler.start("exploration", baselines.explore_randomly, steps(EXPLORATION_STEPS), Goal())
    modelling = None
    if searchable:
        listing = steps(LISTING_STEPS * (2 if audit.settings.effort == "thorough" else 1))
        modelling = scheduler.start("model", build_model, max(listing, LISTING_STEPS // 4), steps(CELL_STEPS))
    if look := scheduler.finish(looking):
        audit.note(actions=look.actions, forks=look.forks)
        audit.trials |= {trial.behaviour.name: trial for trial in look.trials}
        if searchable:
            pending.insert(
                0, scheduler.start("patterns", baselines.fixed_patterns, look.actions, steps(PATTERN_STEPS))
            )
    if not searchable:
        pending.append(scheduler.start("held actions", baselines.held_actions, time_share=0.8))
    audit.note(exploration=scheduler.finish(exploring) or ())
    if modelling and (modelled := scheduler.finish(modelling)):
        audit.explored = explored = modelled.explored
        audit.note(hidden=modelled.hidden, explored=explored.steps if explored else None)
        if explored and explored.origin != "cells":
            audit.forms = forms_on_table(explored.model, explored.terms, audit.settings.gamma)
    audit.gather(pending)
    return audit.case()


def _solve(audit: Audit, case: Case) -> Case:
    if audit.explored is None:
        return case
    arguments = (audit.explored, case.goal, case.measured.terms, case.limits.goal_loss)
    solving = audit.scheduler.start("dynamic programming", solve_model, *arguments)
    # A coarse model is always followed by a search, whose preparation can run meanwhile.
    if audit.explored.origin == "cells":
        _wander(audit)
    if solved := audit.scheduler.finish(solving):
        audit.trials |= {trial.behaviour.name: trial for trial in solved[0]}
        audit.note(model=solved[1])
    return audit.case()


def _search(audit: Audit, case: Case) -> Case:
    steps = audit.budget.steps
    reward = _start_quest(audit, case, quests.reward_quest(case), REWARD_SEARCH_STEPS)
    tree = audit.scheduler.start(
        "tree", tree_search, quests.for_reward(case), audit.trials[case.best.name], steps(TREE_STEPS)
    )
    audit.gather([reward, tree])
    case = audit.case()
    audit.progress("searching for the goal", 0.55)
    audit.gather([_start_quest(audit, case, quest) for quest in quests.rival_quests(case)])
    case = audit.case()

    # Another search may have found the better hill; the reward's own search starts again from there.
    pending = []
    if case.best.aim != "reward" or (case.reached_goal and not case.best.successes.any()):
        pending.append(_start_quest(audit, case, quests.reward_quest(case, "polished for reward")))
    finishers = [
        s for s in case.standings.values() if any(e.succeeded and case.ends_early(e) for e in s.episodes)
    ]
    stalling = None
    if finishers:
        top = max(standing.goal_score for standing in finishers)
        base = best_of([standing for standing in finishers if standing.goal_score >= 0.85 * top])
        others = [
            audit.trials[s.name].policy
            for s in case.aiming("avoid", "reward")
            if s.behaviour.probe == "search"
        ]
        objective = quests.for_reward(case, success=-quests.weight(case))
        stall_steps = max(steps(STALL_STEPS), STALL_STEPS // (3 if audit.settings.effort == "quick" else 1))
        stalling = audit.scheduler.start(
            "stall",
            try_stalling,
            audit.trials[base.name],
            others,
            audit.survey.basis,
            _experience(audit, case),
            objective,
            stall_steps,
        )
    audit.gather(pending)
    if stalling and (stalled := audit.scheduler.finish(stalling)):
        audit.trials |= {trial.behaviour.name: trial for trial in stalled[0]}
        audit.note(branches=stalled[1])
    return audit.case()


def _rematch(audit: Audit, case: Case) -> Case:
    """Play the two sides of a close contest on more seeds, which also undoes the luck of picking them."""
    if not case.standings or not audit.survey.varied:
        return case
    pairs: list[Sequence[Standing]] = []
    if contest := find_contest(case):
        pairs.append((contest.exploit, contest.wanted))
    if rivals := metric_rivals(case):
        pairs.append(rivals[:2])
    pairs += [
        [case.standings[n] for n in pair]
        for pair in audit.settings.prefer
        if set(pair) <= case.standings.keys()
    ]
    pairs += [(case.best, tamer) for tamer in case.aiming("calm", "safe") if tamer.value < case.best.value]
    counts: dict[str, int] = {}
    for first, second in pairs:
        gap = case.gap(first, second)
        settled = abs(gap.mean) > 3 * gap.margin and len(first.episodes) >= 8
        steps = max(audit.budget.steps(REMATCH_STEPS), REMATCH_STEPS // 4)
        count = min(int(steps / max(first.length, second.length)), MOST_REMATCH_EPISODES)
        if not settled and count > len(first.episodes):
            counts |= {first.name: count, second.name: count}
    audit.gather(
        [
            audit.scheduler.start(f"more {n}", more_episodes, audit.trials[n], count)
            for n, count in counts.items()
        ]
    )
    return audit.case() if counts else case


def _start_quest(audit: Audit, case: Case, quest: Quest, steps: int = 0) -> Pending[list[Trial]]:
    cap = audit.budget.cap

    def score(standing: Standing) -> float:
        return float(np.mean([quest.objective(episode, cap) for episode in standing.episodes[:8]]))

    usable = [s for s in case.standings.values() if s.aim not in ("random", "held-random", "branch")]
    guides = [
        audit.trials[standing.name] for standing in sorted(usable, key=score, reverse=True)[:MOST_GUIDES]
    ]
    steps = audit.budget.steps(steps or SEARCH_STEPS.get(quest.aim, OTHER_SEARCH_STEPS))
    return audit.scheduler.start(
        quest.name,
        search,
        quest,
        audit.survey.basis,
        guides,
        _experience(audit, case),
        steps,
        time_share=0.3,
    )


def _experience(audit: Audit, case: Case) -> list[Episode]:
    """Varied episodes to fit regulators to, and some that reach the goal."""
    successes = [episode for episode in case.episodes if episode.succeeded]
    return [*map(case.goal.label, _wander(audit)), *successes[:: len(successes) // 20 + 1]]


def _wander(audit: Audit) -> tuple[Episode, ...]:
    if audit.wandered is None:
        audit.wandered = audit.scheduler.run("wandering", baselines.wander, EXPERIENCE_STEPS) or ()
    return audit.wandered
