"""`review` compares the end of the run with every earlier stretch. It is an error if the task has lost a
quarter or more (`goal_loss`) while the reward rose, both beyond noise. The task is the success column, or
else the goal or task terms. The finding gives the step where the fall began and the term that gained most,
and goes under the rule that names the cause where that term's role shows one.

It is a warning if a logged curriculum level moved meanwhile, if the task only stalls while other terms take
over, or if reward and task collapse together for good. Quiet when the task is recovering from a dip.
"""

from rewardlint.evidence.findings import Outcome, inconclusive, passed
from rewardlint.verdict.training.collapse import collapse_outcome
from rewardlint.verdict.training.hacking import MIN_SUCCESS, find_hack
from rewardlint.verdict.training.study import Study
from rewardlint.verdict.training.telling import hack_outcome

ADVICE = "Watch a late episode to see how {term} is earned without doing the task, then close that gap."


def check(study: Study) -> Outcome:
    outcome = hack_outcome(study, "goal-mismatch", ADVICE) or collapse_outcome(study, "goal-mismatch")
    if outcome := outcome or study.cannot_follow_task():
        return outcome
    assert study.task is not None
    floor = 0.0 if study.log.success is None else MIN_SUCCESS
    if study.task.series.size(study.late) <= floor:
        return inconclusive(
            "The run ends without doing the task, so it cannot show that the reward favours it."
        )
    if collapse_outcome(study, "early-exit"):
        return inconclusive(
            "Training collapsed, so the end of the run does not show what the reward favours."
        )
    if find_hack(study):
        return inconclusive(
            "The task has not got worse, but the reward rose without it. Train on, and review again."
        )
    return passed("The task did not get worse while the reward rose.")
