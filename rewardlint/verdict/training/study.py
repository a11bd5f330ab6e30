"""One run as the rules see it: its terms' roles, what stands for the task, and its stretches."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rewardlint.evidence.findings import Outcome, inconclusive, not_applicable
from rewardlint.evidence.numbers import counted
from rewardlint.evidence.terms import Role
from rewardlint.evidence.thresholds import Thresholds
from rewardlint.evidence.training import Series, TrainingLog
from rewardlint.verdict.training.trends import Trend

# Parts of the run. A hack may set in within the first few per cent of training, or the last.
EARLIER_WIDTHS = (0.2, 0.1, 0.05, 0.02, 0.005)
LATE_WIDTHS = (0.2, 0.1, 0.04)
# A stretch needs this many episodes, or this many logged means, and a run needs four stretches.
MIN_EPISODES = 6
MIN_MEANS = 2
MIN_STRETCHES = 4
# The success rate from which the task counts as learnt.
LEARNT = 0.8


@dataclass(frozen=True, eq=False)
class Study:
    log: TrainingLog
    roles: dict[str, Role | None]
    thresholds: Thresholds

    def with_role(self, *roles: Role | None) -> list[str]:
        return [name for name, role in self.roles.items() if role in roles]

    @cached_property
    def task_terms(self) -> list[str]:
        """What stands for the task where success is not logged: the goal's pay, or else the task's."""
        goals, tasks = self.with_role("goal"), self.with_role("task")
        paid = [name for name in goals if self.log.terms[name].size()]
        return paid or tasks or goals

    @cached_property
    def task(self) -> Trend | None:
        if self.log.success is not None:
            return Trend(self.log.success)
        return Trend(self.log.sum_of(*self.task_terms)) if self.task_terms else None

    @property
    def has_goal(self) -> bool:
        """`task` counts goals reached, and so does not grow with an episode's length."""
        return self.log.success is not None or any(self.roles[name] == "goal" for name in self.task_terms)

    @cached_property
    def reward(self) -> Trend:
        return Trend(self.log.reward)

    @cached_property
    def length(self) -> Trend | None:
        return Trend(self.log.length) if self.log.length else None

    @cached_property
    def task_a_step(self) -> Trend | None:
        if self.task is None or self.log.length is None:
            return None
        lengths = np.where(self.log.length.means > 0, self.log.length.means, np.nan)
        return Trend(Series.of_means(self.task.series.means / lengths, self.task.series.counts))

    @property
    def late(self) -> slice:
        """The last fifth of the run."""
        bins = len(self.log.steps)
        return slice(bins - max(round(LATE_WIDTHS[0] * bins), 1), bins)

    @property
    def learnt(self) -> bool:
        return self.log.success is not None and self.log.success.mean(self.late) >= LEARNT

    def comparisons(self, series: Series) -> Iterator[tuple[slice, list[slice]]]:
        """Stretches that end the run, longest first, each with the stretches before it."""
        bins, running = len(series.counts), np.pad(series.counts.cumsum(), (1, 0))
        for part in LATE_WIDTHS:
            late = slice(bins - max(round(part * bins), 1), bins)
            while late.start and running[bins] - running[late.start] < self._least:
                late = slice(late.start - 1, bins)
            earlier = set()
            for width in {max(round(each * bins), 1) for each in EARLIER_WIDTHS}:
                for start in range(0, late.start, max(width // 2, 1)):
                    stop = max(start + width, int(np.searchsorted(running, running[start] + self._least)))
                    if stop <= late.start:
                        earlier.add((start, stop))
            yield late, [slice(*each) for each in sorted(earlier)]

    @cached_property
    def too_short(self) -> str | None:
        """Why the log cannot show a trend, if it cannot."""
        sparser = self.task is not None and self.task.series.counts.sum() < self.log.reward.counts.sum()
        series = self.task.series if self.task and sparser else self.log.reward
        needed, held = MIN_STRETCHES * self._least, int(series.counts.sum())
        if held >= needed and np.count_nonzero(series.counts) >= MIN_STRETCHES * MIN_MEANS:
            return None
        record = "episode" if self.log.grain in ("step", "episode") else "row"
        if held >= needed:
            return f"The log's {self.log.axis} takes too few values to show a trend; --step names another."
        return (
            f"The log is too short to tell a trend from noise: it has {counted(held, record)}"
            f"{' with a figure for the task' if sparser else ''}, and that takes at least {needed}."
        )

    @property
    def task_stops_early(self) -> bool:
        """As when it is logged against another counter than the reward."""
        if self.task is None:
            return False
        return not (self.task.series.counts[self.late].any() and self.log.reward.counts[self.late].any())

    def cannot_follow_learning(self) -> Outcome | None:
        """The verdict of a rule about trends, if this log cannot show one."""
        if not self.log.is_training:
            return not_applicable("These are episodes of fixed behaviours, not of training.")
        return inconclusive(self.too_short) if self.too_short else None

    def cannot_follow_task(self) -> Outcome | None:
        if unable := self.cannot_follow_learning():
            return unable
        if self.task is None:
            return inconclusive(
                "Nothing in the log says how well the task is done. Name a column with --success, "
                "or a term with --role TERM=task."
            )
        if self.task_stops_early:
            return inconclusive("The task and the reward are not both logged at the end of the run.")
        return None

    @property
    def _least(self) -> int:
        return MIN_EPISODES if self.log.grain in ("step", "episode") else MIN_MEANS
