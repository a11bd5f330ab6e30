"""Make a batched simulator log its terms, without changing what kind of object it is.

Trainers check an environment's class and write to its attributes, which a wrapper would get in the way of.
"""

from typing import Any

from rewardlint.envs.batch.arrays import is_keyed
from rewardlint.envs.batch.members import has_members, on_members, sent_by_members
from rewardlint.terms.batched.log import BatchLog
from rewardlint.terms.batched.meter import RowMeter
from rewardlint.terms.logfile import LogFile
from rewardlint.terms.patch import patch
from rewardlint.terms.tap import INFO_KEY, in_vector_steps, tap


class _MemberMeter:
    """Each of a vector's environments meters itself, and sends its rows out in `info`."""

    def __init__(self, vector: Any, file: LogFile, *, per_step: bool) -> None:
        self._file, self._width, self._steps = file, int(vector.num_envs), 0
        on_members(vector, tap, per_step)

    def add(self, result: Any) -> None:
        self._steps += self._width
        info = result[-1]
        for env, (rows, names) in sent_by_members(info, INFO_KEY).items():
            self._file.write(in_vector_steps(rows, self._steps, self._width), names, env)
        # Wrappers that turn `info` into tensors could not take these.
        for table in (info, info.get("final_info", {})) if is_keyed(info) else ():
            for key in (INFO_KEY, f"_{INFO_KEY}"):
                table.pop(key, None)

    def restart(self, rows: Any = None) -> None:
        return


def record_batch(env: Any, file: LogFile, *, per_step: bool) -> Any:
    # SB3's wrappers call `step_wait`, and never `step`.
    stepping = "step_wait" if hasattr(env, "env_method") else "step"

    def step(_: Any, *args: Any, **named: Any) -> Any:
        result = getattr(beneath(), stepping)(*args, **named)
        meter.add(result)
        return result

    def reset(_: Any, *args: Any, **named: Any) -> Any:
        rows = named.get("env_ids", (named.get("options") or {}).get("reset_mask"))
        result = beneath().reset(*args, **named)
        meter.restart(rows)
        return result

    def close(_: Any, *args: Any, **named: Any) -> Any:
        meter.restart()
        log.flush()
        return beneath().close(*args, **named)

    methods = {stepping: step, "reset": reset, "close": close}
    members: dict[str, Any] = {name: method for name, method in methods.items() if hasattr(env, name)}
    log = BatchLog(file)
    beneath = patch(env, outermost=True, log_path=property(lambda _: log.path), **members)
    meter = (
        _MemberMeter(env, file, per_step=per_step)
        if has_members(env)
        else RowMeter(env, log, per_step=per_step)
    )
    return env
