"""Reward hacking as a log shows it: the reward rises while the task falls, stalls or is cut short."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from rewardlint.evidence.findings import Severity
from rewardlint.evidence.numbers import number
from rewardlint.intent.names import FAILURE, hints
from rewardlint.verdict.training.study import EARLIER_WIDTHS, Study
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
# Episodes have been cut short, or been drawn out, if their length changed by this part of the longer.
LENGTH_CHANGE = 0.5
# A loss that neither a harder curriculum nor a trade against running costs accounts for.
RUIN = 0.75
# Episodes that end sooner are failures if fewer than this part succeed.
FAILING = 0.25


@dataclass(frozen=True)
class Hack:
    """From `before` to `after`, the reward rose and the task did not follow."""

    kind: Literal["decline", "stall", "delay", "exit"]
    before: slice
    after: slice
    # The bin where it began.
    onset: int
    # The term that gained the most, if terms are logged.
    driver: str | None
    # The other reading that the log leaves open. With none, the hack is shown.
    doubt: str | None = None
    # The episodes also became far shorter.
    cut_short: bool = False

    @property
    def severity(self) -> Severity:
        return "warning" if self.doubt else "error"


@lru_cache(maxsize=1)
def find_hack(study: Study) -> Hack | None:
    """The gravest one. Several rules ask, since the term behind it decides which of them reports it."""
    if study.cannot_follow_learning():
        return None
    found = [hack for hack in (_decline(study), _early_exit(study), _stall(study)) if hack]
    return min(found, key=lambda hack: hack.severity != "error", default=None)


def shrinking(study: Study) -> tuple[slice, slice] | None:
    """Stretches between which the reward rose and episodes became far shorter."""
    return _steepest_fall(study, study.length, LENGTH_CHANGE) if study.length else None


def traded_term(study: Study) -> str | None:
    """A term that paid less while the reward rose. If there is none, the task held, whichever term it is."""
    trends = {name: Trend(study.log.terms[name]) for name in study.with_role(None)}
    return next(
        (name for name in trends if _steepest_fall(study, trends[name], study.thresholds.goal_loss)), None
    )


def stretch_before(study: Study, onset: int, otherwise: slice, holds: Callable[[slice], bool]) -> slice:
    """The longest stretch that ends at the onset and bears the finding out.

    The stretch that raised the finding was picked for being the best, so its mean overstates the change.
    """
    widths = (max(round(part * len(study.log.steps)), 1) for part in EARLIER_WIDTHS)
    return next(filter(holds, (slice(max(onset - width, 0), onset) for width in widths)), otherwise)


def _decline(study: Study) -> Hack | None:
    task = study.task
    if task is None or not (stretches := _steepest_fall(study, task, study.thresholds.goal_loss)):
        return None
    before, after = stretches
    if study.log.success is not None and task.level(before).mean < MIN_SUCCESS:
        return None
    # A sum over an episode also falls when a running cost lasts longer, or a job is done sooner.
    rate = None if study.has_goal else study.task_a_step
    if rate and not fell(rate.level(before), rate.level(after), study.thresholds.goal_loss):
        return None
    if _recovering(task, before, after):
        return None
    before, onset = _settled(study, task, before, after, study.thresholds.goal_loss)
    driver = _driver(study, before, after)
    doubt = _curriculum_doubt(study, before, after) or _doubt_about_terms(study, driver, before, after)
    length = study.length
    cut_short = length is not None and fell(length.level(before), length.level(after), LENGTH_CHANGE)
    return Hack("decline", before, after, onset, driver, doubt, cut_short)


def _doubt_about_terms(study: Study, driver: str | None, before: slice, after: slice) -> str | None:
    """Without success in the log, a fall may also be a weight that was annealed, or a fair trade."""
    assert study.task is not None
    if study.has_goal:
        return None
    then, now = study.task.level(before), study.task.level(after)
    if study.length is None and then.mean < 0:
        return "the log has no episode lengths, and longer episodes would also be charged more"
    role = study.roles[driver] if driver else None
    called_task = any(hints(name, {"task"}) for name in study.task_terms)
    if driver and (called_task or role in ("shaping", "alive") or (role and then.part_above(now) >= RUIN)):
        return None
    return "no success is logged, so this may be a fair trade between terms, or a weight that was annealed"


def _early_exit(study: Study) -> Hack | None:
    """Shorter episodes are also how reaching a goal sooner looks, so something must say that these fail."""
    if study.length is None or not (stretches := shrinking(study)):
        return None
    before, after = stretches
    task, doubt = study.task, None
    if task and study.has_goal:
        failing = task.level(after).mean < FAILING if study.log.success else not task.series.size(after)
        if not failing or task.level(after).surely_above(task.level(before)):
            return None
    else:
        lost = task is not None and fell(task.level(before), task.level(after), LENGTH_CHANGE)
        crashes = _crashes_more(study, before, after)
        if not (lost or crashes):
            return None
        doubt = None if lost and crashes else "no success is logged to show that the short episodes fail"
    before, onset = _settled(study, study.length, before, after, LENGTH_CHANGE)
    doubt = _curriculum_doubt(study, before, after) or doubt
    return Hack("exit", before, after, onset, _driver(study, before, after), doubt, cut_short=True)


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
    now = task.level(after)
    for before in earlier:
        then = task.level(before)
        if not now.part_above(then) < STALLED:
            continue
        if not _rose(study, before, after) or _gain(study, before, after) < STALL_RISE:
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
        delayed = length is not None and fell(length.level(after), length.level(before), LENGTH_CHANGE)
        if study.learnt and not (delayed and study.roles[driver] == "shaping"):
            continue
        if _takeover(study, driver, before, after) >= TAKEOVER and _near_best(study, after, earlier):
            onset = _onset(Trend(log.terms[driver]), before, after)
            doubt = "the task has not got worse, and may yet follow"
            before = stretch_before(
                study, onset, before, lambda each: _gain(study, each, after) >= STALL_RISE
            )
            return Hack("delay" if study.learnt else "stall", before, after, onset, driver, doubt)
    return None


def _takeover(study: Study, driver: str, before: slice, after: slice) -> float:
    """The share of the reward that the driver has, with the other shaping that grew beside it."""
    log = study.log
    shaping = study.with_role("shaping") if study.roles[driver] == "shaping" else []
    grown = {
        driver,
        *(name for name in shaping if log.terms[name].mean(after) > max(log.terms[name].mean(before), 0)),
    }
    return sum(share for name, share in log.shares(after).items() if name in grown)


def _steepest_fall(study: Study, trend: Trend, part: float) -> tuple[slice, slice] | None:
    """The surest earlier high from which the series lost this part by the end, while the reward rose."""
    for after, earlier in study.comparisons(trend.series):
        now = trend.level(after)
        highs = [each for each in earlier if fell(trend.level(each), now, part) and _rose(study, each, after)]
        if highs and _near_best(study, after, earlier):
            floors = [level.mean - 2 * level.error_beside(now) for level in map(trend.level, highs)]
            return highs[floors.index(max(floors))], after
    return None


def fell(then: Level, now: Level, part: float) -> bool:
    return then.part_above(now) >= part and then.surely_above(now)


def _rose(study: Study, before: slice, after: slice) -> bool:
    then, now = study.reward.level(before), study.reward.level(after)
    return now.part_above(then) >= MIN_RISE and now.surely_above(then)


def _gain(study: Study, before: slice, after: slice) -> float:
    return study.reward.level(after).part_above(study.reward.level(before))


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


def _curriculum_doubt(study: Study, before: slice, after: slice) -> str | None:
    for name, series in study.log.curriculum.items():
        then, now = map(Trend(series).level, (before, after))
        if abs(now.part_above(then)) > MIN_RISE and (now.surely_above(then) or then.surely_above(now)):
            moved = f"`{name}` went from {number(then.mean)} to {number(now.mean)}"
            return f"{moved}, so the task may have become harder"
    return None


def _driver(study: Study, before: slice, after: slice) -> str | None:
    gains = {name: term.mean(after) - term.mean(before) for name, term in study.log.terms.items()}
    return max((name for name, gain in gains.items() if gain > 0), key=gains.__getitem__, default=None)


def _settled(study: Study, trend: Trend, high: slice, after: slice, part: float) -> tuple[slice, int]:
    """For a fall from `high`: the stretch to quote, and the onset."""

    def holds(each: slice) -> bool:
        return (
            trend.level(each).part_above(trend.level(after)) >= part and _gain(study, each, after) >= MIN_RISE
        )

    onset = _onset(trend, high, after)
    return stretch_before(study, onset, high, holds), onset


def _onset(trend: Trend, before: slice, after: slice) -> int:
    """The best stretch may be a lucky one inside the change, so the level ground before it counts too."""
    ground = slice(before.start // 2, before.start)
    lower = trend.level(before).surely_above(trend.level(ground))
    return trend.onset(slice(before.start if lower else ground.start, after.stop))
