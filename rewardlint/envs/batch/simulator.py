"""Play a different policy in each row of a batch."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from rewardlint.envs.actions import BoxActions
from rewardlint.envs.batch.arrays import Rows, rows_flattener
from rewardlint.envs.batch.base import Step
from rewardlint.envs.batch.record import Record
from rewardlint.envs.batch.seating import rounds
from rewardlint.envs.expressions import Reader, entry, is_expression
from rewardlint.envs.layers import Env, layers
from rewardlint.envs.signals import SUCCESS_KEYS
from rewardlint.envs.simulator import (
    RESET_STEPS,
    OutOfTime,
    Policy,
    Simulator,
    StepFault,
    TermSplitter,
    crash,
)
from rewardlint.envs.target import Recipe
from rewardlint.envs.tracebacks import describe
from rewardlint.evidence.base import Bools, Floats
from rewardlint.evidence.episodes import Episode, Fault
from rewardlint.evidence.errors import RewardlintError

Plays = Sequence[tuple[Policy, int]]
# Fills in the actions of some rows, from all rows' flat observations, the step's number and who still plays.
Driver = Callable[[Rows, Floats, int, Bools], None]

# A generation's observations and actions must fit in memory: 2 GB of float64.
MOST_VALUES = 250_000_000
USUAL_LENGTH = 1000


class BatchSimulator(Simulator):
    """`steps` counts every row's steps. Budgets are charged one step for a call, however many rows play."""

    def __init__(self, recipe: Recipe, env: Env, split: TermSplitter | None = None) -> None:
        super().__init__(recipe, env, split)
        self.instance = cast(Any, env.unwrapped)
        self._limit = min(filter(None, (vars(at).get("_max_episode_steps") for at in layers(env))), default=0)
        values = min(self._limit or USUAL_LENGTH, USUAL_LENGTH) * (
            len(self.flattener.levels) + len(self.actions.low)
        )
        self.width = min(self.instance.batch.width, max(MOST_VALUES // values, 1))
        self._flatten_rows = rows_flattener(env.observation_space)

    def play_batch(self, plays: Plays, cap: int, with_info: int = 0) -> list[Episode]:
        """An episode's `seed` is the one that replays it, which in a search need not be the one asked for."""
        batch = self.instance.batch
        episodes: dict[int, Episode] = {}
        for found in rounds([seed for _, seed in plays], batch.width, batch.seeds_apart, batch.shares_starts):
            seated = {row: plays[play][0] for play, row in found.rows.items()}
            informed = [row for play, row in found.rows.items() if play < with_info]
            played = self._play_round(seated, found.seeds, cap, informed)
            episodes |= {play: played[row] for play, row in found.rows.items()}
        return [episodes[play] for play in range(len(plays))]

    def _play_round(
        self, seated: dict[int, Policy], seeds: Sequence[int], cap: int, informed: Sequence[int] = ()
    ) -> dict[int, Episode]:
        record, fault = self._run(seated, seeds, cap, informed)
        episodes = record.episodes(seeds, self.recipe.metric)
        if fault:
            suspects = {row: seated[row] for row in record.playing()}
            culprit = self._culprit(suspects, seeds, record.steps + 1)
            cleared = {row: policy for row, policy in suspects.items() if row < culprit}
            episodes |= (
                self._play_round(cleared, seeds, cap, [r for r in informed if r in cleared])
                if cleared
                else {}
            )
            # To clear the later rows as well could take a round for each.
            for row in suspects.keys() - cleared:
                actions = record.actions_of(row)
                episodes[row] = replace(episodes[row], actions=actions, ending="fault", fault=fault)
        return episodes

    def _culprit(self, suspects: dict[int, Policy], seeds: Sequence[int], cap: int) -> int:
        """A crash stops every row. Halving finds the first whose actions bring it about."""
        rows = list(suspects)
        while len(rows) > 1:
            half = rows[: len(rows) // 2]
            _, fault = self._run({row: suspects[row] for row in half}, seeds, cap)
            rows = half if fault else rows[len(half) :]
        return rows[0]

    def _run(
        self, seated: dict[int, Policy], seeds: Sequence[int], cap: int, informed: Sequence[int] = ()
    ) -> tuple[Record, Fault | None]:
        width = len(seeds)
        drivers = self._drivers(seated, seeds)
        self.overhead += RESET_STEPS
        try:
            seen = self._flatten_rows(self.instance.reset_rows(seeds).observations, width)
        except Exception as error:
            raise RewardlintError(f"reset(seed={seeds[0]}) failed:\n{describe(error)}") from None
        record = Record(list(seated), seen, informed)
        alive = self.instance.playing = record.alive
        space = self.env.action_space
        for t in range(cap):
            if time.monotonic() > self.deadline:
                raise OutOfTime
            actions = np.empty((width, *(space.shape or ())), space.dtype)
            seen = seen.astype(float)
            for drive in drivers:
                drive(actions, seen, t, alive)
            playing = int(np.count_nonzero(alive))
            if playing < width:
                actions[~alive] = actions[alive.argmax()]
            self.steps += playing
            self.overhead -= playing - 1
            try:
                step = self.instance.step_rows(actions)
            except (Exception, SystemExit) as error:
                if not isinstance(stopped := crash(error), StepFault):
                    raise stopped from None
                record.add_actions(actions)
                return record, stopped.fault
            self._adjust(step, t)
            seen = self._flatten_rows(step.observations, width)
            record.add_actions(actions)
            record.add(step, seen, *self._signals(step, alive))
            if not alive.any():
                break
        return record, None

    def _adjust(self, step: Step, t: int) -> None:
        """What `step` and the time limit's wrapper do to one instance."""
        for name, factor in self._weights.items():
            if name in step.terms:
                step.rewards = step.rewards + (factor - 1) * step.terms[name]
                step.terms[name] = factor * step.terms[name]
        if t + 1 == self._limit:
            step.truncated = np.ones_like(step.truncated)

    def _signals(self, step: Step, alive: Bools) -> tuple[Rows | None, Rows | None]:
        """Each row's success and metric."""
        success, metric = self.recipe.success, self.recipe.metric
        flags = self._read(success, self._is_success, step, alive) if success else _default_success(step)
        if not (metric and self._read_metric):
            return flags, None
        return flags, self._read(metric.removeprefix("last:"), self._read_metric, step, alive)

    def _read(self, setting: Any, read: Reader, step: Step, alive: Bools) -> Rows | None:
        if isinstance(setting, str) and ":" not in setting and not is_expression(setting):
            return entry(step.info, setting)  # type: ignore[no-any-return]
        values = np.full(len(alive), np.nan)
        for row in np.flatnonzero(alive):
            self.instance.row = row
            observation, info = self.instance.seen_by(row)
            value = read(observation, step.rewards[row], step.terminated[row], step.truncated[row], info)
            values[row] = np.nan if value is None else np.asarray(value).item()
        return None if np.isnan(values).all() else values

    def _drivers(self, seated: dict[int, Policy], seeds: Sequence[int]) -> list[Driver]:
        kinds: dict[Any, dict[int, Policy]] = {}
        for row in sorted(seated):
            kinds.setdefault(type(seated[row]), {})[row] = seated[row]
        return [self._driver(kind, policies, seeds) for kind, policies in kinds.items()]

    def _driver(self, kind: Any, policies: dict[int, Policy], seeds: Sequence[int]) -> Driver:
        rows = np.array(list(policies))
        where = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows
        together = kind.batch_actor(list(policies.values()), self) if hasattr(kind, "batch_actor") else None
        actors: dict[int, Any] = {}

        def drive(actions: Rows, seen: Floats, t: int, alive: Bools) -> None:
            masks = self.instance.masks
            if together and not masks:
                self.mask = None
                actions[where] = self._inside(together(seen[where], t)).reshape(-1, *actions.shape[1:])
                return
            if not actors:
                actors.update((row, policy.start(self, seeds[row])) for row, policy in policies.items())
            for row in rows[alive[rows]].tolist():
                self.mask = masks[row] if masks else None
                actions[row] = actors[row](seen[row], t)

        return drive

    def _inside(self, vectors: Rows) -> Rows:
        if not isinstance(self.actions, BoxActions):
            return vectors
        flat = vectors.reshape(len(vectors), -1)
        return np.clip(np.rint(flat) if self.actions.whole else flat, *self.actions.limits)


def _default_success(step: Step) -> Rows | None:
    return next((step.info[key] for key in SUCCESS_KEYS if key in step.info), None)
