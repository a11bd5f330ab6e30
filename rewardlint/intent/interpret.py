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

DEFAULT_FLAG = "the success flag in `info`"
FIRST_STEPS = 3
NEARLY_ALL = 0.8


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
    if flagged and (flag != DEFAULT_FLAG or not _comes_free(measured)):
        goal = Goal(kind="flag", flag=flag)
    else:
        goal = infer_goal(measured).model_copy(update={"flag": flag if flagged else None})
    measured = replace(measured, goal=goal)
    return replace(measured, terms=assign_roles(measured))


def _comes_free(measured: Measurements) -> bool:
    """Random play raises the flag at once and the episode goes on, so it means that the step itself went
    well.
    """
    random = [e for b in measured.behaviours if b.aim == "random" for e in b.episodes if len(e) > FIRST_STEPS]
    raised = [episode.success is not None and episode.success[:FIRST_STEPS].any() for episode in random]
    return bool(sum(raised) > NEARLY_ALL * len(raised))
