"""Fires when the reward rises because a cost shrinks while the task is given up: the learner has found that
doing less pays. A cost that shrinks while the task holds is ordinary learning, and quiet.
"""

from rewardlint.evidence.findings import Outcome, not_applicable, passed
from rewardlint.verdict.training.study import Study
from rewardlint.verdict.training.telling import hack_outcome

ADVICE = "Lower the weight of {term}, or raise it slowly from zero, so that doing the task is worth its cost."


def check(study: Study) -> Outcome:
    if not study.with_role("cost", "safety"):
        return not_applicable("No logged term is a cost.")
    return (
        hack_outcome(study, "do-nothing", ADVICE)
        or study.cannot_follow_task()
        or passed("The task was not given up to save a cost.")
    )
