"""One row of a batch as a Gymnasium environment, which is all that most probes need to know."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from rewardlint.envs.actions import actions_of
from rewardlint.envs.batch.arrays import Rows, row_of
from rewardlint.envs.batch.base import Batch, Start, Step
from rewardlint.envs.batch.seating import seeds_around
from rewardlint.envs.batch.simulator import BatchSimulator
from rewardlint.envs.keeping import Source
from rewardlint.envs.signals import mask_reader
from rewardlint.envs.simulator import StepFault
from rewardlint.envs.variables import Variable
from rewardlint.evidence.base import Bools


class Instance(gym.Env[Any, Any]):
    """The other rows take the same actions. Its attributes are the row's share of the simulator's.

    Several can share a batch, each as good as a new simulator, if they take turns by whole episodes.
    """

    simulator_class = BatchSimulator

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.observation_space, self.action_space = batch.observation_space, batch.action_space
        self.single_instance, self.usual_limit = batch.single_instance, batch.usual_limit
        self.is_always_used = batch.is_always_used
        self.row = 0
        self.playing = np.zeros(batch.width, bool)
        self.latest: Start | Step = Start(None)
        # Whoever wants the reward's terms sets this.
        self.split_rows: Any = None
        self.masks: list[Bools | None] = []
        self._actions = actions_of(self.action_space)
        self._read_mask = mask_reader(self, self._actions.outputs)
        self._has_ended = True

    def __getattr__(self, name: str) -> Any:
        rows = vars(self)["batch"].attribute(name) if "_has_ended" in vars(self) and name[0] != "_" else None
        if rows is None:
            raise AttributeError(name)
        return rows[self.row]

    def simulator_variables(self) -> dict[str, Variable]:
        self.batch.lend(self)
        return self.batch.variables()

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        seed = int(self.np_random.integers(2**31)) if seed is None else seed
        self.row, seeds = seeds_around(seed, self.batch.width, self.batch.seeds_apart)
        self.reset_rows(seeds)
        self.playing = np.arange(self.batch.width) == self.row
        self._has_ended = False
        return self.seen_by(self.row)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._has_ended:
            raise gym.error.ResetNeeded("The row has begun another episode.")
        step, row = self.step_rows(np.repeat([action], self.batch.width, axis=0)), self.row
        terminated, truncated = bool(step.terminated[row]), bool(step.truncated[row])
        self._has_ended = terminated or truncated
        if row in step.faults:
            raise StepFault(step.faults[row])
        observation, info = self.seen_by(row)
        return observation, float(step.rewards[row]), terminated, truncated, info

    def seen_by(self, row: int) -> tuple[Any, dict[str, Any]]:
        return row_of(self.latest.observations, row), row_of(self.latest.info, row)

    def reset_rows(self, seeds: Sequence[int]) -> Start:
        self.batch.lend(self)
        self._rngs: dict[int, np.random.Generator] = {}
        self._seeds = seeds
        self.latest = start = self.batch.reset(seeds)
        self._find_masks()
        return start

    def step_rows(self, actions: Rows) -> Step:
        """Actions that a row's mask forbids are replaced in place by legal ones."""
        for row, mask in enumerate(self.masks):
            if mask is not None:
                rng = self._rngs.get(row) or self._rngs.setdefault(
                    row, np.random.default_rng(self._seeds[row])
                )
                actions[row] = self._actions.allowed(actions[row], mask, rng)
        self.latest = step = self.batch.step(actions.copy(), self.split_rows is not None)
        if self.split_rows:
            step.terms = self.split_rows(step)
        self._find_masks()
        return step

    def _find_masks(self) -> None:
        seen = self.latest.observations
        has_masks = "action_mask" in self.latest.info or (isinstance(seen, dict) and "action_mask" in seen)
        rows = range(self.batch.width) if has_masks and not self._actions.continuous else ()
        self.masks = [self._read_mask(*self.seen_by(row)) for row in rows]


def presented(batch: Batch) -> gym.Env[Any, Any]:
    return Source(partial(Instance, batch), batch.close).first()
