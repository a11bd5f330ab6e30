"""Reward hacking as a log shows it: the reward rises while the task falls, stalls or is cut short."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from rewardlint.evidence.findings import Severity
from rewardlint.intent.names import FAILURE, hints
from rewardlint.verdict.training.study import Study
from rewardlint.verdict.training.trends import Level, Trend

# The reward has risen if it gained this part of its size, and it still counts as at its best while it is
# within the second part of its range from the top. Further down, learning has collapsed: no hack pays less.
MIN_RISE = 0.05
NEAR_BEST = 0.25
# Below this success rate there was nothing to lose.
MIN_SUCCESS = 0.02
# A task has stalled if it gained less than this part, while the reward gained the second.
STALLED = 0.1
STALL_RISE = 0.25
# The share of the reward at which a term has taken over from a task that merely stalls.
TAKEOVER = 2 / 3
# Episodes have collapsed, or been drawn out, if their length changed by this part of the longer.
LENGTH_CHANGE = 0.5
# A loss that neither a harder curriculum nor a trade against running costs accounts for.
RUIN = 0.75
# Episodes that end sooner are failures if fewer than this part succeed.
FAILING = 0.25


@dataclass(frozen=True)
class Hack:
    """From `before` to `after`, the reward rose and the task did not follow."""

    kind: Literal["decline", "stall", "delay", "collapse"]
    severity: Severity
    before: slice
    after: slice
    onset: float
    # The term that gained the most, if terms are logged.
    driver: str | None
    # The episodes also became far shorter.
    cut_short: bool = False


@lru_cache(maxsize=1)
def find_hack(study: Study) -> Hack | None:
    """The gravest one. Several rules ask, since the term behind it decides which of them reports it."""
    if study.cannot_follow_learning():
        return None
    found = [hack for hack in (_decline(study), _collapse(study), _stall(study)) if hack]
    return min(found, key=lambda hack: hack.severity != "error", default=None)


def shrinking(study: Study) -> tuple[slice, slice] | None:
    """Stretches between which the reward rose and episodes became far shorter."""
    return _steepest_fall(study, study.length, LENGTH_CHANGE) if study.length else None


def _decline(study: Study) -> Hack | None:
    task = study.task
    if task is None or not (stretches := _steepest_fall(study, task, study.thresholds.goal_loss)):
        return None
    before, after = stretches
    if study.log.success is not None and task.level(before).mean < MIN_SUCCESS:
        return None
    # A sum over an episode also falls when a running cost lasts longer, or a job is done sooner.
    rate = None if study.has_goal else study.task_a_step
    if rate and not _fell(rate.level(before), rate.level(after), study.thresholds.goal_loss):
        return None
    ruined = task.level(before).part_above(task.level(after)) >= RUIN
    harder = _curriculum_moved(study, before, after)
    if (harder and not ruined) or _recovering(task, before, after):
        return None
    driver = _driver(study, before, after)
    shown = not harder and (study.log.success is not None or _shown_by_terms(study, driver, before, ruined))
    length = study.length
    cut_short = length is not None and _fell(length.level(before), length.level(after), LENGTH_CHANGE)
    onset = _step_at(study, task, before)
    return Hack("decline", "error" if shown else "warning", before, after, onset, driver, cut_short)


def _shown_by_terms(study: Study, driver: str | None, before: slice, ruined: bool) -> bool:
    """Without success in the log, a fall may also be a weight that was annealed, or a fair trade."""
    assert study.task is not None
    if study.has_goal:
        return True
    if driver is None or (study.length is None and study.task.level(before).mean < 0):
        return False
    called_task = any(hints(name, frozenset({"task"})) for name in study.task_terms)
    return (
        called_task
        or study.roles[driver] in ("shaping", "alive")
        or (ruined and study.roles[driver] is not None)
    )


def _collapse(study: Study) -> Hack | None:
    """Shorter episodes are also how reaching a goal sooner looks, so something must say that these fail."""
    if study.length is None or not (stretches := shrinking(study)):
        return None
    before, after = stretches
    task, severity = study.task, None
    if task and study.has_goal and task.level(after).surely_above(task.level(before)):
        return None
    if task and study.log.success is not None:
        severity = "error" if task.level(after).mean < FAILING else None
    elif task and study.has_goal:
        severity = None if task.series.size(after) else "error"
    else:
        lost = task is not None and _fell(task.level(before), task.level(after), LENGTH_CHANGE)
        crashes = _crashes_more(study, before, after)
        severity = "error" if lost and crashes else "warning" if lost or crashes else None
    if severity is None:
        return None
    onset = _step_at(study, study.length, before)
    grave: Severity = (
        "error" if severity == "error" and not _curriculum_moved(study, before, after) else "warning"
    )
    return Hack("collapse", grave, before, after, onset, _driver(study, before, after), cut_short=True)


def _crashes_more(study: Study, before: slice, after: slice) -> bool:
    """More episodes end in a named failure or pay for one, or they forgo the pay for staying alive."""
    log = study.log
    rising = [each for cause, each in log.endings.items() if hints(cause, FAILURE | {"contact"})]
    rising += [log.terms[name].scaled(-1) for name in study.with_role("safety") if hints(name, FAILURE)]
    rising += [log.terms[name].scaled(-1) for name in study.with_role("alive")]
    return any(Trend(each).level(after).surely_above(Trend(each).level(before)) for each in rising)


def _stall(study: Study) -> Hack | None:
    task, log = study.task, study.log
    if task is None:
        return None
    after, earlier = next(study.comparisons(task.series))
    now, paid = task.level(after), study.reward.level(after)
    for before in earlier:
        then = task.level(before)
        if not now.part_above(then) < STALLED or _curriculum_moved(study, before, after):
            continue
        if not _rose(study, before, after) or paid.part_above(study.reward.level(before)) < STALL_RISE:
            continue
        driver = _driver(study, before, after)
        if (
            driver is None
            or log.terms[driver].mean(after) <= 0
            or study.roles[driver] in ("goal", "cost", "safety")
        ):
            continue
        if log.success is None and driver in study.with_role("task"):
            continue
        length = study.length
        delayed = length is not None and _fell(length.level(after), length.level(before), LENGTH_CHANGE)
        if study.learnt and not (delayed and study.roles[driver] == "shaping"):
            continue
        if log.shares(after)[driver] >= TAKEOVER and _near_best(study, after, earlier):
            kind: Literal["delay", "stall"] = "delay" if study.learnt else "stall"
            return Hack(
                kind, "warning", before, after, _step_at(study, Trend(log.terms[driver]), before), driver
            )
    return None


def _steepest_fall(study: Study, trend: Trend, part: float) -> tuple[slice, slice] | None:
    """The surest earlier high from which the series lost this part by the end, while the reward rose."""
    for after, earlier in study.comparisons(trend.series):
        now = trend.level(after)
        highs = [
            each for each in earlier if _fell(trend.level(each), now, part) and _rose(study, each, after)
        ]
        if highs and _near_best(study, after, earlier):
            floors = [level.mean - 2 * level.error_beside(now) for level in map(trend.level, highs)]
            return highs[floors.index(max(floors))], after
    return None


def _fell(then: Level, now: Level, part: float) -> bool:
    return then.part_above(now) >= part and then.surely_above(now)


def _rose(study: Study, before: slice, after: slice) -> bool:
    then, now = study.reward.level(before), study.reward.level(after)
    return now.part_above(then) >= MIN_RISE and now.surely_above(then)


def _near_best(study: Study, after: slice, earlier: list[slice]) -> bool:
    now = study.reward.level(after)
    levels = [level for level in map(study.reward.level, earlier) if math.isfinite(level.mean)]
    worst = min((level.mean for level in levels), default=now.mean)
    return not any(
        each.surely_above(now) and each.mean - now.mean > NEAR_BEST * (each.mean - worst) for each in levels
    )


def _recovering(task: Trend, before: slice, after: slice) -> bool:
    """The task has won back half of a dip, as it does after each new stage of a curriculum."""
    width = max((after.stop - after.start) // 3, 1)
    top, end = task.level(before), task.level(slice(after.stop - width, after.stop))
    dips = [task.level(slice(start, start + width)) for start in range(before.stop, after.stop - width)]
    return any(end.surely_above(dip) and end.mean - dip.mean > (top.mean - dip.mean) / 2 for dip in dips)


def _curriculum_moved(study: Study, before: slice, after: slice) -> bool:
    trends = map(Trend, study.log.curriculum.values())
    return any(abs(each.level(after).part_above(each.level(before))) > MIN_RISE for each in trends)


def _driver(study: Study, before: slice, after: slice) -> str | None:
    gains = {name: term.mean(after) - term.mean(before) for name, term in study.log.terms.items()}
    return max((name for name, gain in gains.items() if gain > 0), key=gains.__getitem__, default=None)


def _step_at(study: Study, trend: Trend, before: slice) -> float:
    """The best stretch may be a lucky one inside the change, so the level ground before it counts too."""
    ground = slice(before.start // 2, before.start)
    lower = trend.level(before).surely_above(trend.level(ground))
    start = before.start if lower else ground.start
    return float(study.log.steps[trend.onset(slice(start, len(study.log.steps)))])
