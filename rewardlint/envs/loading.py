"""Find the object that `module:name` or `file.py:name` stands for."""

import contextlib
import difflib
import importlib
import importlib.util
import re
import sys
from collections.abc import Callable, Iterator
from functools import reduce
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from rewardlint.envs.scripts.definitions import execute_for
from rewardlint.envs.tracebacks import describe, is_users
from rewardlint.evidence.errors import RewardlintError

# By a folder that the user's code needs or has moved to: the one that the command was run in.
_started_in: dict[Path, Path] = {}


def starting_folder() -> Path:
    """Where the paths that the user typed start from."""
    return _started_in.get(Path.cwd(), Path.cwd())


@contextlib.contextmanager
def keeping_the_start() -> Iterator[None]:
    start = starting_folder()
    try:
        yield
    finally:
        _started_in[Path.cwd()] = start


def load_object(reference: str) -> Any:
    place, _, name = reference.rpartition(":")
    if not place:
        raise RewardlintError(f"{reference!r} names no function. Write it as module:function.")
    return attribute(load_module(place, name), name)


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


def load_module(place: str, member: str = "") -> ModuleType:
    """Import a module, or a file, as seen from the current folder."""
    try:
        return import_place(place, member)
    except RewardlintError:
        raise
    except (Exception, SystemExit) as error:
        raise RewardlintError(f"Importing {place} failed:\n{describe(error)}") from None


def import_place(place: str, member: str, find: Callable[[str], bool] = lambda name: False) -> ModuleType:
    """Given a member, a script beneath it is not run. `find` may put a missing package on the path."""
    # Cached bytecode is keyed on whole seconds, and would hide an edit made right after a run.
    sys.dont_write_bytecode = True
    search(starting_folder())
    if place.endswith(".py"):
        return _import_file(existing(place), member)
    if place in sys.modules:
        return sys.modules[place]
    spec = _spec(place) or (_spec(place) if find(place.partition(".")[0]) else None)
    if spec is None:
        raise RewardlintError(
            f"There is no module {place!r} in the current folder or among the installed packages. "
            "Run from the folder that holds it, or give its path, as in path/to/file.py:Name."
        )
    return _imported(spec, member)


def existing(given: str) -> Path:
    file = (starting_folder() / given).resolve()
    if not file.is_file():
        raise RewardlintError(f"There is no file {given}. Paths are taken from the current folder.")
    return file


def file_of(module: str) -> Path | None:
    """The file of a module under the current folder, without importing anything."""
    file = starting_folder().joinpath(*module.split(".")).with_suffix(".py") if module.strip(".") else None
    return file if file and file.is_file() else None


def package_of(file: Path) -> tuple[Path, str]:
    """The folder to import a file from, and the name of its package there. Relative imports imply one."""
    levels = [len(dots) for dots in re.findall(rb"^\s*from\s+(\.+)", file.read_bytes(), re.M)]
    above = file.parents[min(max(levels, default=0), len(file.parents) - 1) :]
    root = next(folder for folder in above if not (folder / "__init__.py").exists() or "." in folder.name)
    return root, ".".join(file.parent.relative_to(root).parts)


def search(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))


def _spec(name: str) -> ModuleSpec | None:
    try:
        return importlib.util.find_spec(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        return None


def _import_file(file: Path, member: str) -> ModuleType:
    root, package = package_of(file)
    search(root)
    if package:
        importlib.import_module(package)
    name = package if file.stem == "__init__" else f"{package}.{file.stem}".lstrip(".")
    if name in sys.modules and getattr(sys.modules[name], "__file__", None) != str(file):
        name = f"{name}_file"
    if getattr(sys.modules.get(name), "__file__", None) == str(file):
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec
    return _imported(spec, member)


def _imported(spec: ModuleSpec, member: str) -> ModuleType:
    if spec.name in sys.modules:  # Its package has imported it.
        return sys.modules[spec.name]
    if not (spec.loader and spec.origin and spec.origin.endswith(".py")):
        return importlib.import_module(spec.name)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        if member and is_users(spec.origin):
            execute_for(member.partition(".")[0], module, Path(spec.origin))
        else:
            spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[spec.name]
        raise
    package, _, name = spec.name.rpartition(".")
    if package in sys.modules:
        setattr(sys.modules[package], name, module)
    return module
