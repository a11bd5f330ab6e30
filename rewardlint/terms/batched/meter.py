"""Add up the terms of a batch during training, on the simulator's device."""

import sys
from typing import Any

import numpy as np

from rewardlint.envs.batch.arrays import Rows, is_keyed, is_tensor, on_host, row_of
from rewardlint.envs.batch.outcomes import (
    Outcome,
    endings_of,
    info_of,
    origin_of,
    outcome_of,
    resets_a_step_later,
    width_of,
)
from rewardlint.envs.signals import SUCCESS_KEYS
from rewardlint.terms.batched.log import TERMINATED, TRUNCATED, UNKNOWN, BatchLog, Entries
from rewardlint.terms.batched.trial import RowTrial, parts_by, split_of
from rewardlint.terms.reader import Method

# Rows watched before choosing how to split, unless an episode ends first, and how many of them a step.
TRIAL_SAMPLES, SAMPLES_A_STEP = 256, 32


class RowMeter:
    def __init__(self, env: Any, log: BatchLog, *, per_step: bool) -> None:
        self._width, self._log, self._per_step = width_of(env), log, per_step
        origin = origin_of(env)
        self._split = split_of(origin)
        self._trial = RowTrial(self._split, origin.env)
        self._watched: list[tuple[Outcome, dict[str, Any]]] = []
        self._method: Method | None = None
        self._names: list[str] = []
        self._sums: Any = None
        self._steps = 0
        self._starts = np.zeros(self._width, int)
        # Such a vector spends a step on each reset, which belongs to no episode.
        self._idle_steps = int(resets_a_step_later(env))

    def add(self, result: Any) -> None:
        outcome, method = outcome_of(result), self._method
        if method:
            self._count(method, outcome, self._split.parts() if method.is_traced else {})
        else:
            self._watch(outcome)

    def restart(self, rows: Any = None) -> None:
        """Forget the episodes under way, in these rows or in all."""
        if self._watched:
            self._decide()
        chosen = np.arange(self._width)[slice(None) if rows is None else on_host(rows)]
        self._log.abandon(chosen[self._starts[chosen] < self._steps])
        self._starts[chosen] = self._steps
        if self._sums is not None:
            self._sums[:, chosen] = 0

    def _watch(self, outcome: Outcome) -> None:
        terminated, truncated = endings_of(outcome)
        ended, rewards = terminated | truncated, on_host(outcome.rewards).ravel()
        info = info_of(outcome, self._width, ended)
        parts = {name: on_host(values).ravel() for name, values in self._split.parts().items()}
        for row in np.argsort(~ended, kind="stable")[:SAMPLES_A_STEP]:
            self._trial.observe_row(float(rewards[row]), row_of(info, row), parts, row)
        self._watched.append((Outcome(None, rewards, ended, truncated, terminated, info), parts))
        if ended.any() or len(self._trial.samples) >= TRIAL_SAMPLES:
            self._decide()

    def _decide(self) -> None:
        self._method = method = self._trial.choose(match_values=False)
        if not method.is_traced:
            self._split.detach()
        self._names = [term.name for term in method.terms]
        for outcome, parts in self._watched:
            self._count(method, outcome, parts)
        self._watched = []

    def _count(self, method: Method, outcome: Outcome, traced: dict[str, Any]) -> None:
        self._steps += 1
        ended = on_host(outcome.ended).ravel() != 0
        is_logged = method.logged is not None and not method.is_traced
        parts = parts_by(method, traced, outcome.rewards, self._info(outcome, ended) if is_logged else {})
        paid = self._table(outcome.rewards, parts)
        if self._per_step:
            rows = np.flatnonzero(self._starts < self._steps)
            self._write(on_host(paid)[:, rows], rows, outcome, ended)
            self._starts[ended] = self._steps + self._idle_steps
            return
        self._accumulate(paid)
        if len(rows := np.flatnonzero(ended)):
            self._write(self._take(rows), rows, outcome, ended)
            self._starts[rows] = self._steps + self._idle_steps

    def _info(self, outcome: Outcome, ended: Rows) -> Any:
        is_plain = is_keyed(outcome.info) and "final_info" not in outcome.info
        return outcome.info if is_plain else info_of(outcome, self._width, ended)

    def _table(self, rewards: Any, parts: dict[str, Any]) -> Any:
        """The reward and then each term, by rows."""
        if list(parts) != self._names:
            self._names += [name for name in parts if name not in self._names]
            parts = {name: parts[name] if name in parts else rewards * 0 for name in self._names}
        rows = [each if each.ndim == 1 else each.reshape(-1) for each in (rewards, *parts.values())]
        if is_tensor(rewards) and rewards.device.type != "cpu":
            return sys.modules["torch"].stack(rows).detach()
        # On a CPU, NumPy's calls cost a fraction of torch's.
        return np.array([each.numpy(force=True) if is_tensor(each) else each for each in rows])

    def _accumulate(self, paid: Any) -> None:
        sums = self._sums
        if sums is not None and type(sums) is type(paid) and len(sums) == len(paid):
            sums += paid
            return
        self._sums = paid + 0.0
        if sums is not None:  # A new term, or the first step after those that were watched on the host.
            self._sums[: len(sums)] += paid.new_tensor(on_host(sums)) if is_tensor(paid) else sums

    def _take(self, rows: Rows) -> Rows:
        taken = on_host(self._sums[:, rows])
        self._sums[:, rows] = 0
        return taken  # type: ignore[no-any-return]

    def _write(self, sums: Rows, rows: Rows, outcome: Outcome, ended: Rows) -> None:
        terminated = endings_of(outcome)[0] if outcome.terminated is None else on_host(outcome.terminated)
        endings = np.where(terminated.ravel()[rows], TERMINATED, TRUNCATED * ended[rows])
        info = self._info(outcome, ended)
        flags = next(
            (info[key] for key in SUCCESS_KEYS if getattr(info.get(key), "shape", ())[:1] == ended.shape),
            None,
        )
        success = (
            np.full(len(rows), UNKNOWN) if flags is None else (on_host(flags).ravel()[rows] > 0).astype(int)
        )
        lengths, step = self._steps - self._starts[rows], self._steps * self._width
        self._log.write(self._names, Entries(sums, rows, lengths, endings, success, step))
