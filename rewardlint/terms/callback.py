"""A Stable-Baselines3 callback that logs the reward's terms."""

import os
from collections import deque
from pathlib import Path

from stable_baselines3.common.callbacks import BaseCallback

from rewardlint.envs.batch.members import has_members, on_members
from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.terms import UNEXPLAINED
from rewardlint.terms.logfile import LogFile, Row
from rewardlint.terms.tap import INFO_KEY, in_vector_steps, tap

# As many episodes as SB3 averages for `rollout/ep_rew_mean`, so that the terms add up to it.
WINDOW = 100
# The longest name that the printed table shows whole.
TABLE_WIDTH = 33


class TermsCallback(BaseCallback):
    """Log the mean episode sum of each term as `reward_terms/<name>`, and every episode to a CSV file.

    Without a `path`, the file is `terms.csv` in the logger's folder if SB3 writes files there, else
    in the current folder. `per_step=True` writes a row for each step.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None, *, per_step: bool = False) -> None:
        super().__init__()
        self._per_step = per_step
        self._log = None if path is None else LogFile(path, per_step=per_step)
        self._recent: deque[dict[str, float]] = deque(maxlen=WINDOW)
        self._names: dict[str, None] = {}
        self._sums: dict[int, dict[str, float]] = {}
        self._joined_late: set[int] = set()

    @property
    def log_path(self) -> Path | None:
        """The file being written, once there is a row in it."""
        return self._log.path if self._log else None

    def _on_training_start(self) -> None:
        vector = self.training_env.unwrapped
        if not has_members(vector):
            raise RewardlintError(
                f"TermsCallback works with DummyVecEnv and SubprocVecEnv, not {type(vector).__name__}. "
                "Pass the environment through RecordTerms instead."
            )
        was_tapped = on_members(vector, tap, self._per_step)
        # Training that is resumed may be in the middle of episodes whose start was not seen.
        self._joined_late = {
            env for env, was in enumerate(was_tapped) if self.model.num_timesteps and not was
        }
        if self._log is None:
            writes_files = any(not hasattr(form, "own_file") for form in self.logger.output_formats)
            folder = Path(self.logger.get_dir() or "") if writes_files else Path()
            self._log = LogFile(folder / "terms.csv", per_step=self._per_step)

    def _on_step(self) -> bool:
        for env, info in enumerate(self.locals["infos"]):
            if INFO_KEY in info:
                self._record(env, *info[INFO_KEY])
        return True

    def _record(self, env: int, rows: list[Row], names: list[str]) -> None:
        assert self._log is not None
        if env in self._joined_late:
            self._joined_late.difference_update([env] if rows[-1].ending else [])
            return
        self._log.write(in_vector_steps(rows, self.num_timesteps, self.training_env.num_envs), names, env)
        self._names.update(dict.fromkeys(names))
        for row in rows:
            sums = self._sums[env] = self._sums.get(env, {}) if self._per_step and row.length > 1 else {}
            for name, value in row.terms.items():
                self._names[name] = None
                sums[name] = sums.get(name, 0.0) + value
            if row.ending:
                self._recent.append(sums)
        self._publish()

    def _on_rollout_end(self) -> None:
        # On-policy algorithms write the log once a rollout, even if no episode ended in it.
        if self.locals.get("rollout_buffer") is not None:
            self._publish()

    def _publish(self) -> None:
        for name in (*self._names, UNEXPLAINED) if self._recent else ():
            mean = sum([sums.get(name, 0.0) for sums in self._recent]) / len(self._recent)
            # SB3 raises if two keys are the same once its table has cut them short.
            self.logger.record(
                f"reward_terms/{name}", mean, ("stdout", "log") if len(name) > TABLE_WIDTH else None
            )
