"""The first stage: behaviours that need no search, the user's own, and a model where there can be one."""

from dataclasses import replace

import numpy as np

from rewardlint.commands.stages.audit import Audit
from rewardlint.commands.stages.user import user_policies
from rewardlint.evidence.goal import Goal
from rewardlint.intent.shaping import forms_on_table
from rewardlint.probes import baselines
from rewardlint.probes.explored import Explored
from rewardlint.probes.lab import Trial
from rewardlint.probes.rewinding import find_rewinding
from rewardlint.probes.user import try_user_policy
from rewardlint.search.dp import build_model, solve_model
from rewardlint.search.patterns import fixed_patterns
from rewardlint.search.regulators import MAX_INPUTS
from rewardlint.verdict.case import Case

# Steps for each probe, in a default run on a cheap environment.
FORK_STEPS = 3_000
PATTERN_STEPS = 21_000
EXPLORATION_STEPS = 6_000
LISTING_STEPS = 100_000
CELL_STEPS = 40_000
EXPERIENCE_STEPS = 3_000


def play_baselines(audit: Audit) -> Case:
    scheduler, steps, searchable = audit.scheduler, audit.budget.steps, audit.budget.searchable
    fork_steps = max(steps(FORK_STEPS), FORK_STEPS // 2 if searchable else 0)
    looking = scheduler.start(
        "first look", baselines.first_look, fork_steps, time_share=0.2 if searchable else 0.8
    )
    policies = user_policies(audit.settings)
    pending = [scheduler.start(policy.name, try_user_policy, policy, time_share=0.4) for policy in policies]
    exploring = scheduler.start("exploration", baselines.explore_randomly, steps(EXPLORATION_STEPS), Goal())
    modelling = None
    if searchable:
        listing = steps(LISTING_STEPS * (2 if audit.settings.effort == "thorough" else 1))
        modelling = scheduler.start("model", build_model, max(listing, LISTING_STEPS // 4), steps(CELL_STEPS))
    if look := scheduler.finish(looking):
        audit.note(actions=look.actions, forks=look.forks)
        audit.trials |= {trial.behaviour.name: trial for trial in look.trials}
        if searchable:
            pending.insert(0, scheduler.start("patterns", fixed_patterns, look.actions, steps(PATTERN_STEPS)))
    if not searchable:
        pending.append(scheduler.start("held actions", baselines.held_actions, time_share=0.8))
    audit.note(exploration=scheduler.finish(exploring) or ())
    if modelling and (modelled := scheduler.finish(modelling)):
        audit.explored = explored = modelled.explored
        audit.note(hidden=modelled.hidden, explored=explored.steps if explored else None)
        if explored and explored.origin != "cells":
            audit.forms = forms_on_table(explored.model, explored.terms, audit.settings.gamma)
    audit.gather(pending)
    if "idle" in audit.trials and audit.explored and _is_blocked_move(audit.trials["idle"], audit.explored):
        del audit.trials["idle"]
        audit.note(actions=replace(audit.measured.actions, idle=None, opposites=()))
    return audit.case()


def _is_blocked_move(idle: Trial, explored: Explored) -> bool:
    """It stands still at the start, against a wall, and the model shows it moving elsewhere as others do."""
    episode, model = idle.behaviour.episodes[0], explored.model
    if not explored.exact or np.ptp(episode.observations, axis=0).any():
        return False
    moved = np.bincount(model.action, model.state != model.next_state, model.action_count)
    own = (explored.candidates == episode.actions[0]).all(axis=1)
    return bool(own.any() and not own.all() and moved[own][0] > np.median(moved[~own]) * 2 / 3)


def solve_if_modelled(audit: Audit, case: Case) -> Case:
    if audit.explored is None:
        return case
    arguments = (audit.explored, case.goal, case.measured.terms, case.limits.goal_loss)
    if solved := audit.scheduler.run("dynamic programming", solve_model, *arguments):
        audit.trials |= {trial.behaviour.name: trial for trial in solved[0]}
        audit.note(model=solved[1])
    return audit.case()


def prepare_search(audit: Audit) -> None:
    """What optimisers start from: whether states can be saved, and episodes to fit regulators to."""
    scheduler = audit.scheduler
    rewinding = scheduler.start("saving states", find_rewinding) if audit.survey.reproducible else None
    if audit.survey.basis.size <= MAX_INPUTS:
        steps = min(EXPERIENCE_STEPS, audit.budget.steps(4 * EXPERIENCE_STEPS))
        audit.wandered = scheduler.run("wandering", baselines.wander, steps) or ()
    if rewinding:
        audit.rewinding = next(iter(scheduler.finish(rewinding) or ()), None)
