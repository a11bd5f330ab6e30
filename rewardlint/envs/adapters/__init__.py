"""One module for each kind of environment that is not a plain Gymnasium one.

Each has `adapt(thing)`, which gives a Gymnasium environment, or None if the thing is of another kind.
"""

import importlib
import pkgutil
from typing import Any


def adapted(thing: Any) -> Any:
    """The thing through the first adapter that takes it, or else as it is."""
    for module in pkgutil.iter_modules(__path__, f"{__name__}."):
        if (env := importlib.import_module(module.name).adapt(thing)) is not None:
            return env
    return thing
