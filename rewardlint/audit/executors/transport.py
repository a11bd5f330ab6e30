"""Jobs and their outcomes as bytes."""

import functools
import io
import linecache
import marshal
import pickle
import sys
import traceback
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any

import cloudpickle

from rewardlint.audit.executors.base import JobLost
from rewardlint.evidence.errors import RewardlintError


def pack(job: Callable[[], Any]) -> bytes:
    buffer = io.BytesIO()
    try:
        _Pickler(buffer).dump(job)
    except Exception as error:
        raise RewardlintError(
            f"The environment, a policy or a setting cannot be sent to a worker process ({error}). "
            "Pass a class or a function that builds it, in place of the object."
        ) from error
    return buffer.getvalue()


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


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Sends by value the code that a new interpreter could not import, such as a pytest module's."""

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, CodeType):
            # cloudpickle would drop the file's name, and a notebook cell's text is only in memory.
            return _load_code, (marshal.dumps(thing), linecache.getlines(thing.co_filename))
        module = sys.modules.get(thing.__module__) if isinstance(thing, type | FunctionType) else None
        if module is not None and hasattr(module, "__file__"):
            package = module.__name__.partition(".")[0]
            if not _findable(package, module.__file__, tuple(sys.path)):
                cloudpickle.register_pickle_by_value(module)
        return super().reducer_override(thing)


def _load_code(marshalled: bytes, lines: list[str]) -> CodeType:
    code: CodeType = marshal.loads(marshalled)
    if lines:
        linecache.cache[code.co_filename] = (sum(map(len, lines)), None, lines, code.co_filename)
    return code


@functools.cache
def _findable(package: str, file: str | None, search_path: tuple[str, ...]) -> bool:
    """Whether importing `package` afresh leads to `file`. The search path is here to key the cache."""
    if package == "__main__" or file is None:
        return True
    for finder in sys.meta_path:
        if spec := finder.find_spec(package, None):
            homes = spec.submodule_search_locations or [spec.origin or ""]
            return spec.origin == "frozen" or file.startswith(tuple(homes))
    return False
