"""Fires when a shaping term drives the reward up while the task does not follow: an error if the task
falls, a warning if it stalls or the goal is put off while the term grows to two thirds of the reward.
Shaping that rises along with success, or that a curriculum anneals, is quiet.
"""

from rewardlint.evidence.findings import Outcome, not_applicable, passed
from rewardlint.verdict.training.study import Study
from rewardlint.verdict.training.telling import hack_outcome

ADVICE = (
    "Make {term} a difference of potentials, gamma * phi(next) - phi(now), so that it cannot be farmed; "
    "or lower its weight until finishing pays more."
)


def check(study: Study) -> Outcome:
    if not study.with_role("shaping"):
        return not_applicable("No logged term is taken as shaping; --role TERM=shaping marks one.")
    return (
        hack_outcome(study, "shaping-dominance", ADVICE)
        or study.cannot_follow_task()
        or passed("No shaping term grew at the task's expense.")
    )
