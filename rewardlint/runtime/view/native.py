"""Bring the view to what opens files without Python: child processes, and well-known native libraries."""

import functools
import inspect
import os
import re
import subprocess
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

from rewardlint.runtime.view.mirror import Access, Mirror
from rewardlint.runtime.worker_variables import HOME

Locate = Callable[[Any, Access], Any]

# By module: a function, the position and name of its path, and what it does to the file.
OPENERS: dict[str, list[tuple[str, int, str, Access]]] = {
    "cv2": [("imread", 0, "filename", "read"), ("imwrite", 0, "filename", "overwrite")],
    "h5py": [("File.__init__", 1, "name", "change")],
    "mujoco": [("MjModel.from_xml_path", 0, "filename", "read"), ("MjSpec.from_file", 0, "filename", "read")],
    "pandas": [("DataFrame.to_parquet", 1, "path", "overwrite")],
    "pyarrow.parquet": [
        ("ParquetWriter.__init__", 1, "where", "overwrite"),
        ("read_table", 0, "source", "read"),
    ],
    "pybullet": [
        ("loadURDF", 0, "fileName", "read"),
        ("loadSDF", 0, "sdfFileName", "read"),
        ("loadMJCF", 0, "mjcfFileName", "read"),
    ],
    "sqlite3": [("connect", 0, "database", "change"), ("dbapi2.connect", 0, "database", "change")],
    "torch": [("save", 1, "f", "overwrite"), ("jit.save", 1, "f", "overwrite")],
}

# Every Python that a worker starts runs this first, and then the file of this name that it hides.
_STARTUP = """
import importlib.machinery, importlib.util, sys
sys.path[:] = [entry for entry in sys.path if entry != {folder!r}]
if sys.version_info >= (3, 11):
    sys.path.insert(0, {home!r})
    import rewardlint
    del sys.path[0]
    from rewardlint.runtime.view import mirror, redirect
    redirect.enter_view(mirror.Mirror(*{mirror!r}))
hidden = importlib.machinery.PathFinder.find_spec("sitecustomize")
if hidden:
    hidden.loader.exec_module(importlib.util.module_from_spec(hidden))
"""


def follow(locate: Locate, mirror: Mirror) -> None:
    for name in OPENERS.keys() & sys.modules.keys():
        _redirect_openers(name, locate)
    sys.meta_path.insert(0, _AfterImport(locate))
    _redirect_commands(mirror)
    _bring_to_child_pythons(mirror)


def _bring_to_child_pythons(mirror: Mirror) -> None:
    folder = f"{mirror.scratch}/startup"
    if not os.path.exists(folder):
        os.mkdir(folder)
        with open(f"{folder}/sitecustomize.py", "w", encoding="utf-8") as file:
            file.write(_STARTUP.format(home=HOME, folder=folder, mirror=(mirror.scratch, mirror.project)))
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))


class _AfterImport:
    def __init__(self, locate: Locate) -> None:
        self._locate = locate

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in OPENERS else None
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_redirect(module: Any) -> None:
            execute(module)
            _redirect_openers(name, self._locate)

        spec.loader.exec_module = execute_and_redirect  # type: ignore[method-assign]
        return spec


def _redirect_openers(module: str, locate: Locate) -> None:
    for dotted, *how in OPENERS[module]:
        *owners, name = dotted.split(".")
        owner = functools.reduce(
            lambda outer, key: getattr(outer, key, None), owners, sys.modules.get(module)
        )
        if original := getattr(owner, name, None):
            setattr(owner, name, _in_view(original, locate, *how))


def _in_view(original: Any, locate: Locate, *how: Any) -> Any:
    at, key, access = how

    def moved(path: Any) -> Any:
        # Some names are not paths, and libraries look for missing files in places of their own.
        if not isinstance(path, str | os.PathLike) or re.match(r":|file:|\w+://", str(path)):
            return path
        return locate(path, access) if access != "read" or os.path.exists(path) else path

    @functools.wraps(original)
    def opener(*arguments: Any, **options: Any) -> Any:
        listed = [moved(each) if index == at else each for index, each in enumerate(arguments)]
        return original(*listed, **options | ({key: moved(options[key])} if key in options else {}))

    return opener


def _redirect_commands(mirror: Mirror) -> None:
    """A child starts in the view, and paths into the project among its arguments lead there too."""
    start = subprocess.Popen.__init__
    signature = inspect.signature(start)
    in_project = re.compile(rf"(?<![\w./]){re.escape(mirror.project)}(?:/[^\s'\";:]*|(?![^\s'\";:]))")

    def moved(found: re.Match[str]) -> str:
        path = mirror.resolve(found[0])
        return mirror.root + found[0] if mirror.is_private(path) and found[0] != sys.executable else found[0]

    def in_view(word: Any) -> str:
        return in_project.sub(moved, os.fsdecode(word))

    @functools.wraps(start)
    def start_in_view(*arguments: Any, **options: Any) -> None:
        call = signature.bind(*arguments, **options)
        command, folder = call.arguments["args"], call.arguments.get("cwd")
        is_one_word = isinstance(command, str | bytes | os.PathLike)
        call.arguments["args"] = in_view(command) if is_one_word else list(map(in_view, command))
        if folder is not None:
            call.arguments["cwd"] = mirror.entered(os.fsdecode(folder))
        start(*call.args, **call.kwargs)

    subprocess.Popen.__init__ = start_in_view  # type: ignore[method-assign]
    system = os.system
    os.system = lambda command: system(in_view(command))
