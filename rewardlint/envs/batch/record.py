"""Keep the steps of one round of a batch, and cut them into an episode for each row."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rewardlint.envs.batch.arrays import Rows, row_of
from rewardlint.envs.batch.base import Step
from rewardlint.envs.signals import episode_metric, numbers
from rewardlint.envs.simulator import columns, not_finite
from rewardlint.evidence.base import Floats
from rewardlint.evidence.episodes import Episode


class Record:
    def __init__(self, rows: list[int], first: Floats, informed: Sequence[int]) -> None:
        self.steps = 0
        self.alive = np.zeros(len(first), bool)
        self.alive[rows] = True
        self._rows = sorted(rows)
        self._kept = slice(None) if len(rows) == len(first) else np.array(self._rows)
        self._observations: list[Rows] = [first[self._kept]]
        self._actions: list[Rows] = []
        self._rewards: list[Rows] = []
        # By name and then by step, since each may be absent from some steps.
        self._terms: dict[str, dict[int, Rows]] = {}
        self._flags: dict[int, Rows] = {}
        self._metrics: dict[int, Rows] = {}
        self._infos: dict[int, list[dict[str, float]]] = {row: [] for row in informed}
        # For a row that has ended, its length and what `Episode` says about its end.
        self._ends: dict[int, tuple[int, dict[str, Any]]] = {}

    def playing(self) -> list[int]:
        return list(np.flatnonzero(self.alive).tolist())

    def add_actions(self, actions: Rows) -> None:
        self._actions.append(actions[self._kept].reshape(len(self._rows), -1))

    def actions_of(self, row: int) -> Floats:
        at = self._rows.index(row)
        return np.array([actions[at] for actions in self._actions], float)

    def add(self, step: Step, seen: Floats, flags: Rows | None, metrics: Rows | None) -> None:
        kept, t = self._kept, self.steps
        self.steps += 1
        self._observations.append(seen[kept])
        self._rewards.append(step.rewards[kept])
        for name, values in step.terms.items():
            self._terms.setdefault(name, {})[t] = values[kept]
        for store, signal in ((self._flags, flags), (self._metrics, metrics)):
            if signal is not None:
                store[t] = signal[kept]
        is_broken = ~np.isfinite(step.rewards)
        for row, infos in self._infos.items():
            if self.alive[row] and not is_broken[row]:
                infos.append(numbers(row_of(step.info, row)))
        ending = (step.terminated | step.truncated | is_broken) & self.alive
        if ending.any():
            self.alive &= ~ending
            self._end(np.flatnonzero(ending).tolist(), step, is_broken)

    def _end(self, rows: list[int], step: Step, is_broken: Rows) -> None:
        reported = {name: values for name, values in _flat(step.info).items() if values.ndim == 1}
        for row in rows:
            if row in step.faults or is_broken[row]:
                terms = {name: values[row] for name, values in step.terms.items()}
                fault = step.faults.get(row) or not_finite(step.rewards[row], terms)
                self._ends[row] = self.steps - 1, {"ending": "fault", "fault": fault}
            elif step.terminated[row]:
                cause = next((name for name, met in step.causes.items() if met[row]), None)
                last = {name: float(values[row]) for name, values in reported.items()}
                self._ends[row] = self.steps, {"ending": "terminated", "cause": cause, "last_info": last}
            else:
                self._ends[row] = self.steps, {"ending": "truncated"}

    def episodes(self, seeds: Sequence[int], metric: str | None) -> dict[int, Episode]:
        """Each owns its arrays, so that keeping one does not keep the round."""
        names = sorted(self._terms)
        observations, actions = np.array(self._observations), np.array(self._actions)
        paid = self._table([dict(enumerate(self._rewards)), *(self._terms[name] for name in names)], 0.0)
        flags = self._table([self._flags], 0.0)[0] > 0 if self._flags else None
        metrics = self._table([self._metrics], np.nan)[0]
        found = {}
        for at, row in enumerate(self._rows):
            length, end = self._ends.get(row) or (self.steps, {"ending": "cut"})
            rewards, *terms = paid[:, :length, at].copy()
            reported = metrics[:length, at] if metric else None
            found[row] = Episode(
                seed=seeds[row],
                actions=actions[: length + ("fault" in end), at].astype(float),
                rewards=rewards,
                terms=dict(zip(names, terms, strict=True)),
                observations=observations[: length + 1, at].astype(float),
                success=None if flags is None else flags[:length, at].copy(),
                metric=None
                if reported is None
                else episode_metric(metric, reported[~np.isnan(reported)].tolist()),
                info=columns(self._infos[row]) if row in self._infos else {},
                **end,
            )
        return found

    def _table(self, series: Sequence[Mapping[int, Rows]], absent: float) -> Floats:
        """Series by steps by rows."""
        table = np.full((len(series), self.steps, len(self._rows)), absent)
        for index, steps in enumerate(series):
            for t, values in steps.items():
                table[index, t] = values
        return table


def _flat(info: Mapping[str, Any], prefix: str = "") -> dict[str, Rows]:
    found: dict[str, Rows] = {}
    for key, value in info.items():
        found |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return found
