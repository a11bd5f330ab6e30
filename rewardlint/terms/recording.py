"""A wrapper that logs the reward's terms while training."""

import os
from pathlib import Path
from typing import Any

import gymnasium as gym

from rewardlint.envs.adapters.batched import is_batched
from rewardlint.envs.adapters.functional import is_functional
from rewardlint.evidence.errors import RewardlintError
from rewardlint.terms.logfile import LogFile, Row
from rewardlint.terms.meter import Meter


class RecordTerms(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Write each episode's terms to a CSV file, or each step's with `per_step=True`.

    If the file exists, or another environment takes it first, the log is `terms.1.csv`, `terms.2.csv`...
    A batched simulator comes back as an object of its own kind, with one log for all its instances.
    """

    def __new__(cls, env: Any = None, path: Any = "terms.csv", *, per_step: bool = False) -> Any:
        if is_functional(env):
            from rewardlint.terms.batched.functional import record_functional as record
        elif is_batched(env):
            from rewardlint.terms.batched.recorder import record_batch as record
        else:
            return super().__new__(cls)
        return record(env, LogFile(path, per_step=per_step), per_step=per_step)

    def __init__(
        self, env: gym.Env[Any, Any], path: str | os.PathLike[str] = "terms.csv", *, per_step: bool = False
    ) -> None:
        if not isinstance(env, gym.Env):
            raise RewardlintError(
                f"RecordTerms takes a Gymnasium environment or a batched one, not a {type(env).__name__}."
            )
        gym.utils.RecordConstructorArgs.__init__(self, path=os.fspath(path), per_step=per_step)
        super().__init__(env)
        self._per_step = per_step
        self._log = LogFile(path, per_step=per_step)
        self._meter: Meter | None = None

    @property
    def log_path(self) -> Path | None:
        """The file being written, once there is a row in it."""
        return self._log.path

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        meter = self._meter
        if meter is None:
            meter = self._meter = Meter(self.env, per_step=self._per_step)
        result = _, reward, terminated, truncated, info = self.env.step(action)
        if rows := meter.add(reward, terminated, truncated, info):
            self._log.write(rows, meter.names)
        return result

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._finish()
        return super().reset(seed=seed, options=options)

    def close(self) -> None:
        self._finish()
        super().close()

    def __getstate__(self) -> dict[str, Any]:
        # The meter is tied to the very objects that it traces.
        return vars(self) | {"_meter": None}

    def _finish(self) -> None:
        rows: list[Row] = self._meter.finish() if self._meter else []
        if self._meter and rows:
            self._log.write(rows, self._meter.names)
