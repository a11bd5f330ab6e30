"""Read meaning into the measurements so far: which terms are shaping, what the goal is, each term's role."""

from collections.abc import Mapping
from dataclasses import replace

from rewardlint.evidence.goal import Goal
from rewardlint.evidence.measurements import Measurements
from rewardlint.evidence.terms import PotentialForm
from rewardlint.intent.goal import infer_goal
from rewardlint.intent.roles import assign_roles
from rewardlint.intent.shaping import forms_by_regression
from rewardlint.intent.steps import all_episodes


def interpret(measured: Measurements, flag: str, known_forms: Mapping[str, PotentialForm]) -> Measurements:
    """`flag` names the success flag, should episodes have one. Terms not in `known_forms` are fitted."""
    episodes = all_episodes(measured)
    if not episodes:
        return measured
    unknown = [term for term in measured.terms if term.name not in known_forms]
    forms = {**forms_by_regression(episodes, unknown, measured.gamma), **known_forms}
    # With no other term, there is nothing for shaping to leave unchanged.
    alone = len(measured.terms) == 1
    terms = [
        t.model_copy(update={"potential": "none" if alone else forms.get(t.name)}) for t in measured.terms
    ]
    measured = replace(measured, terms=tuple(terms))
    flagged = any(episode.success is not None for episode in episodes)
    measured = replace(measured, goal=Goal(kind="flag", flag=flag) if flagged else infer_goal(measured))
    return replace(measured, terms=assign_roles(measured))
