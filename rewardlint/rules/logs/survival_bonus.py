"""Fires when an alive bonus drives the reward up while the task falls or stalls. Also warns when, at the end
of the run, the bonus is most of what is paid (`alive_share`) and the task is not improving. Quiet when the
task is learnt, or when staying alive is all there is.
"""

from rewardlint.evidence.findings import Finding, Outcome, found, not_applicable, passed
from rewardlint.evidence.numbers import number, percent
from rewardlint.verdict.training.hacking import STALLED, find_hack
from rewardlint.verdict.training.study import Study
from rewardlint.verdict.training.telling import hack_outcome, quoted

ADVICE = "Lower {term} until standing about earns clearly less than doing the task."


def check(study: Study) -> Outcome:
    log, alive = study.log, study.with_role("alive")
    if not alive:
        return not_applicable("No logged term is an alive bonus.")
    if study.task is None and not study.with_role(None):
        return passed("Staying alive is the only task that the terms pay for.")
    if outcome := hack_outcome(study, "survival-bonus", ADVICE) or study.cannot_follow_task():
        return outcome
    sizes = {
        name: log.terms[name].size(study.late)
        for name in study.with_role("alive", "goal", "task", "shaping", None)
    }
    share = sum(sizes[name] for name in alive) / (sum(sizes.values()) or 1.0)
    if share < study.thresholds.alive_share or not study.task_terms or study.learnt or _improving(study):
        return passed("The alive bonus has not taken over from the task.")
    if find_hack(study):
        return passed("The alive bonus is large, but another term drives the reward.")
    message = (
        f"{quoted(alive)} is {percent(share)} of what the last episodes are paid, against "
        f"{number(log.sum_of(*study.task_terms).mean(study.late))} "
        f"from {quoted(study.task_terms)}, which is not improving. "
        "Standing about collects most of the return."
    )
    advice = ADVICE.replace("{term}", quoted(alive))
    return found(
        Finding(rule="survival-bonus", severity="warning", message=message, advice=advice, terms=tuple(alive))
    )


def _improving(study: Study) -> bool:
    """A task term that grows only because episodes last longer has not improved."""
    task = (None if study.has_goal else study.task_a_step) or study.task
    assert task is not None
    now, then = task.level(study.late), task.level(slice(0, study.late.stop - study.late.start))
    return now.surely_above(then) and now.part_above(then) > STALLED
