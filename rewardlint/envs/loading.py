"""Find the object that `module:name` or `file.py:name` stands for."""

import difflib
import importlib
import importlib.util
import sys
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from rewardlint.envs.tracebacks import describe
from rewardlint.evidence.errors import RewardlintError


def load_object(reference: str) -> Any:
    place, _, name = reference.rpartition(":")
    if not place:
        raise RewardlintError(f"{reference!r} names no function. Write it as module:function.")
    return attribute(load_module(place), name)


def attribute(module: ModuleType, name: str) -> Any:
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        own = [
            key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__
        ]
        near = difflib.get_close_matches(name, dir(module), 1) or own[:8]
        hint = f" Did you mean {' or '.join(near)}?" if near else ""
        raise RewardlintError(f"{module.__name__} has nothing named {name!r}.{hint}") from None


def load_module(place: str) -> ModuleType:
    """Import a module, or a file, as seen from the current folder."""
    # Cached bytecode is keyed on whole seconds, and would hide an edit made right after a run.
    sys.dont_write_bytecode = True
    _search(Path.cwd())
    try:
        return _load_file(Path(place)) if place.endswith(".py") else importlib.import_module(place)
    except RewardlintError:
        raise
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{place}.".startswith(f"{error.name}."):
            raise RewardlintError(
                f"There is no module {place!r} in the current folder or among the installed packages. "
                "Run from the folder that holds it, or give its path, as in path/to/file.py:Name."
            ) from None
        raise RewardlintError(f"Importing {place} failed:\n{describe(error)}") from None


def _load_file(given: Path) -> ModuleType:
    path = given.resolve()
    if not path.is_file():
        raise RewardlintError(f"There is no file {given}. Paths are taken from the current folder.")
    root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
    _search(root)
    name = ".".join(path.relative_to(root).with_suffix("").parts)
    if root != path.parent:
        return importlib.import_module(name)
    if name in sys.modules and getattr(sys.modules[name], "__file__", None) != str(path):
        name = f"{name}_file"
    if getattr(sys.modules.get(name), "__file__", None) == str(path):
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _search(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
