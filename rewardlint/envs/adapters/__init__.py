"""One module for each kind of environment that is not a plain Gymnasium one.

Each has `adapt(thing)`, which gives a Gymnasium environment, or None if the thing is of another kind.
"""

import importlib
import pkgutil
from functools import cache
from types import ModuleType
from typing import Any


def adapted(thing: Any, skip: ModuleType | None = None) -> Any:
    """The thing through the first adapter that takes it, or else as it is."""
    for adapter in _adapters():
        if adapter is not skip and (env := adapter.adapt(thing)) is not None:
            return env
    return thing


@cache
def _adapters() -> list[ModuleType]:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    # `plain` takes anything with `reset` and `step`, so it comes last.
    return [importlib.import_module(f"{__name__}.{name}") for name in sorted(names, key="plain".__eq__)]
