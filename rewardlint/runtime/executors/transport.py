"""Jobs and their outcomes as bytes."""

import pickle
import traceback
from collections.abc import Callable
from typing import Any

import cloudpickle

from rewardlint.envs.pickling import dumps
from rewardlint.evidence.errors import RewardlintError
from rewardlint.runtime.executors.base import JobLost


def pack(job: Callable[[], Any]) -> bytes:
    try:
        return dumps(job)
    except Exception as error:
        raise RewardlintError(
            f"The environment, a policy or a setting cannot be sent to a worker process ({error}). "
            "Pass a class or a function that builds it, in place of the object."
        ) from error


def perform(packed: bytes) -> bytes:
    """Run a packed job, and pack what it returned or raised."""
    try:
        return bytes(cloudpickle.dumps((pickle.loads(packed)(), None)))
    except BaseException as error:
        return pickle.dumps((None, _portable(error)))


def unpack(outcome: bytes) -> Any:
    value, error = pickle.loads(outcome)
    if error is not None:
        raise error
    return value


def _portable(error: BaseException) -> Exception:
    """An exception that the parent can load without importing the user's code."""
    if isinstance(error, RewardlintError):
        return error
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"at {frame.filename}:{frame.lineno}"
    if isinstance(error, SystemExit):
        return JobLost(f"The code called sys.exit({error.code!r}) {place}.")
    if isinstance(error, MemoryError):
        return JobLost(f"The code ran out of memory {place}.")
    if not isinstance(error, Exception):
        return JobLost(f"The code raised {type(error).__name__} {place}.")
    return RuntimeError("A job failed in its worker:\n" + "".join(traceback.format_exception(error)))
