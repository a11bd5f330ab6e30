"""Pickling that lets a new interpreter run the user's code and read its source."""

import functools
import io
import linecache
import marshal
import pickle
import sys
from collections import deque
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import Any

import cloudpickle


def dumps(thing: Any) -> bytes:
    buffer = io.BytesIO()
    _Pickler(buffer).dump(thing)
    return buffer.getvalue()


# A run has one recipe and one plan at a time.
MOST_PARCELS = 8


@dataclass(frozen=True)
class _Parcel:
    thing: Any
    pickled: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return _unwrapped, (self.pickled,)


_parcels: deque[_Parcel] = deque(maxlen=MOST_PARCELS)


def pickled_once(thing: Any) -> Any:
    """Stands in a pickle for something that never changes. A process unpickles it to one same object."""
    if not (parcel := next((known for known in tuple(_parcels) if known.thing is thing), None)):
        _parcels.append(parcel := _Parcel(thing, dumps(thing)))
    return parcel


@functools.lru_cache(MOST_PARCELS)
def _unwrapped(pickled: bytes) -> Any:
    return pickle.loads(pickled)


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
    # A worker is started with this copy of rewardlint, whatever the search path leads to.
    if package in ("__main__", "rewardlint") or file is None:
        return True
    for finder in sys.meta_path:
        if spec := finder.find_spec(package, None):
            homes = spec.submodule_search_locations or [spec.origin or ""]
            return spec.origin == "frozen" or file.startswith(tuple(homes))
    return False
