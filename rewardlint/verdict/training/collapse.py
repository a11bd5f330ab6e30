"""A run that had learnt something and lost it for good. No hack pays less, so this is a fault of its own."""

import math

from rewardlint.evidence.findings import Finding, Outcome, found
from rewardlint.verdict.training.hacking import LENGTH_CHANGE, RUIN, fell, stretch_before
from rewardlint.verdict.training.study import MIN_MEANS, Study
from rewardlint.verdict.training.telling import change, stretches
from rewardlint.verdict.training.trends import Level

# The part of its size that the reward must lose, beside most of what it had gained.
HALVED = 0.5
# A lucky moment is nothing that was learnt: the high must have lasted for this part of the run.
LASTING = 0.04
ADVICE = (
    "Use a checkpoint from before then. Look there for a spike in a term or in the losses, or for a change "
    "of settings; otherwise lower the learning rate."
)


def collapse_outcome(study: Study, rule: str) -> Outcome | None:
    """The collapse as a warning: under `early-exit` if episodes shrank too, else under `goal-mismatch`."""
    if study.cannot_follow_learning() or not (spans := _lost_ground(study)):
        return None
    peak, after = spans
    onset = study.reward.onset(slice(peak.start, after.stop))
    before = stretch_before(study, onset, peak, lambda each: _lost(study, each, after))
    log, length = study.log, study.length
    shorter = length is not None and fell(length.level(before), length.level(after), LENGTH_CHANGE)
    if rule != ("early-exit" if shorter else "goal-mismatch"):
        return None
    events = [f"the reward fell {change(log.reward, before, after)}"]
    if log.success is not None:
        events.append(f"success went {change(log.success, before, after, as_rate=True)}")
    if log.length is not None and shorter:
        events.append(f"episodes went {change(log.length, before, after)} steps")
    message = (
        f"From about {log.axis} {log.steps[onset]:,.0f}, training collapsed and did not recover: "
        f"{', '.join(events)}. {stretches(log, before, after)}"
    )
    return found(
        Finding(rule=rule, severity="warning", message=message, advice=ADVICE, onset=float(log.steps[onset]))
    )


def _lost_ground(study: Study) -> tuple[slice, slice] | None:
    comparisons = list(study.comparisons(study.log.reward))
    end = comparisons[-1][0]
    for after, earlier in comparisons:
        highs = [each for each in earlier if _lost(study, each, after) and _lost(study, each, end)]
        if highs:
            return max(highs, key=study.log.reward.mean), after
    return None


def _lost(study: Study, before: slice, after: slice) -> bool:
    """Most of what had been gained is gone, and the task went with it, where the log shows the task."""
    if before.stop - before.start < max(LASTING * len(study.log.steps), MIN_MEANS):
        return False
    reward, task = study.reward, study.task
    then, now = reward.level(before), reward.level(after)
    start = reward.level(slice(0, before.stop - before.start))
    gained = then.mean - start.mean if math.isfinite(start.mean) else 0.0
    if then.mean - now.mean < RUIN * gained or not _dropped(then, now, HALVED):
        return False
    if task is None:
        return then.surely_above(start) or _dropped(then, now, RUIN)
    # The reward also falls when shaping is annealed or a cost is phased in.
    return _dropped(task.level(before), task.level(after), RUIN)


def _dropped(then: Level, now: Level, part: float) -> bool:
    return then.part_above(now) >= part and then.clear_of(now)
