"""Add up one environment's terms during training."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from rewardlint.terms.backlog import Backlog
from rewardlint.terms.logfile import Row
from rewardlint.terms.logged import SCALARS, number
from rewardlint.terms.reader import Method, TermReader
from rewardlint.terms.trial import Trial

# Steps watched before choosing how to split, unless an episode ends first.
TRIAL_STEPS = 64
# Per-step rows are handed over at the end of an episode, or when there are this many.
BATCH = 1000


class Meter:
    def __init__(self, env: Any, *, per_step: bool) -> None:
        self.names: list[str] = []
        self.per_step = per_step
        self._trial: Trial | None = Trial(env)
        self._reader: TermReader | None = None
        self._backlog: Backlog | None = None
        self._rows: list[Row] = []
        self._sums: dict[str, float] = {}
        self._total = 0.0
        self._episode = self._steps = self._length = 0

    def add(self, reward: Any, terminated: Any, truncated: Any, info: Any) -> list[Row] | None:
        """Count a step. Gives the rows that are ready to be written."""
        if self._backlog:
            if not (terminated or truncated or self.per_step) and self._backlog.hold(reward, info):
                return None
            self._catch_up()
        if self._reader is None:
            parts = self._try(reward, info, bool(terminated or truncated))
            if parts is None:
                return None
        else:
            parts = self._reader.read(reward, info)
        if terminated or truncated:
            self._count(reward, parts, "terminated" if terminated else "truncated", _success(info))
            return self.finish()
        self._count(reward, parts, "", _success(info) if self.per_step else None)
        return self._take() if len(self._rows) >= BATCH else None

    def finish(self) -> list[Row]:
        """End the episode, if one is under way. One that was cut short has no row of its own."""
        if self._trial and self._trial.samples:
            self._count(self._trial.samples[-1][0], self._decide(self._trial), "", None)
        self._catch_up()
        self._episode += self._length > 0
        self._sums, self._total, self._length = {}, 0.0, 0
        return self._take()

    def _take(self) -> list[Row]:
        rows, self._rows = self._rows, []
        return rows

    def _catch_up(self) -> None:
        for steps, reward, parts in self._backlog.drain() if self._backlog else ():
            self._count(reward, parts, "", None, steps)

    def _count(
        self, reward: Any, parts: dict[str, float], ending: str, success: int | None, steps: int = 1
    ) -> None:
        self._steps += steps
        self._length += steps
        total = float(reward) if type(reward) in SCALARS else number(reward)
        if self.per_step:
            self._rows.append(Row(self._episode, self._steps, self._length, ending, success, total, parts))
            return
        self._total += total
        sums = self._sums
        for name, value in parts.items():
            sums[name] = sums.get(name, 0.0) + value
        if ending:
            self._rows.append(
                Row(self._episode, self._steps, self._length, ending, success, self._total, sums)
            )

    def _try(self, reward: Any, info: Any, is_last: bool) -> dict[str, float] | None:
        assert self._trial is not None
        self._trial.observe(reward, info)
        return self._decide(self._trial) if is_last or len(self._trial.samples) >= TRIAL_STEPS else None

    def _decide(self, trial: Trial) -> dict[str, float]:
        """Count the trial's steps but the last, whose terms are returned."""
        method = _cheapest(trial.choose(match_values=False))
        *earlier, last = trial.steps(method)
        if not method.is_traced:
            trial.watch.stop()
            self._backlog = Backlog.if_plain(method.logged, trial.samples[-1]) if method.logged else None
        self._trial, self._reader = None, TermReader(method, trial.watch if method.is_traced else None)
        self.names = [term.name for term in method.terms]
        for (reward, info), parts in zip(trial.samples, earlier, strict=False):
            self._count(reward, parts, "", _success(info))
        return last


def _cheapest(method: Method) -> Method:
    """Reading `info` costs less than tracing, and is as good where it has every term, already weighted."""
    logged = method.logged
    if not (method.is_traced and logged) or any(abs(weight) != 1 for weight in logged.weights.values()):
        return method
    if set(map(logged.name, logged.weights)) != {term.name for term in method.terms}:
        return method
    # A term that has paid nothing yet may be logged with any weight or sign.
    is_shown = all(term.reached for term in method.terms)
    return dataclasses.replace(method, is_traced=False) if is_shown else method


def _success(info: Any) -> int | None:
    flag = info.get("is_success", info.get("success")) if isinstance(info, Mapping) else None
    return None if flag is None else int(number(flag) > 0)
