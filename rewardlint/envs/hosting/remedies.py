"""Try again, as the author would have: with their folder on the path, or from inside it."""

import importlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from rewardlint.envs.hosting import old_gym
from rewardlint.envs.hosting.stand_ins import ONLY_SHOW, building, stand_in_for, within
from rewardlint.envs.hosting.unattended import prepare_process
from rewardlint.evidence.errors import RewardlintError

T = TypeVar("T")

# The user's own packages are looked for this many folders deep, in at most this many folders.
DEEPEST = 4
MOST_FOLDERS = 2000
_NOT_SOURCE = {"__pycache__", "build", "dist", "node_modules", "site-packages"}


class Host:
    """Runs the code of one file. What helped once is kept for the rest of the process."""

    def __init__(self, file: Path | None, start: Path) -> None:
        self.start = self.folder = start
        self.near = _homes(file, start) if file else [start]
        self._settled = False

    def run(self, attempt: Callable[[], T]) -> T:
        """Raises what the attempt raises, once nothing more can be done for it."""
        prepare_process()
        others = [] if self._settled else [each for each in self.near if each != self.start]
        self._settled = True
        with building():
            try:
                return self._with_imports(attempt)
            except RewardlintError:
                raise
            except (Exception, SystemExit):
                if not others:
                    raise
            # A missing data file shows in many ways: cv2.imread gives None, and MuJoCo a ValueError.
            for self.folder in others:
                try:
                    return self._with_imports(attempt)
                except (Exception, SystemExit):
                    continue
            self.folder = self.start
            return self._with_imports(attempt)

    def _with_imports(self, attempt: Callable[[], T]) -> T:
        while True:
            os.chdir(self.folder)
            try:
                return attempt()
            except ModuleNotFoundError as error:
                if not (error.name and self._provide(error.name)):
                    raise

    def _provide(self, name: str) -> bool:
        if name == "gym":
            return old_gym.install()
        if not within(name, ONLY_SHOW) and self.find(name):
            return True
        return stand_in_for(name)

    def find(self, name: str) -> bool:
        """Put the folder that holds a module on the path, as `pip install -e` or an IDE would have."""
        if "." in name:
            return False
        around = (home for home in self.near if _holds(home, name) or any((home / name).glob("*.py")))
        below = (each for home in self.near for each in _folders(home) if _holds(each, name))
        home = next(around, None) or next(below, None)
        if home is None or str(home) in sys.path:
            return False
        sys.path.append(str(home))
        importlib.invalidate_caches()
        return True


def _homes(file: Path, start: Path) -> list[Path]:
    """The file's folder and those above it, as far as the project's root."""
    above = list(file.parents[:DEEPEST])
    marks = (".git", "pyproject.toml", "setup.py", "requirements.txt")
    roots = [each for each in above if each == start or any((each / mark).exists() for mark in marks)]
    top = start if start in file.parents else roots[0] if roots else above[0]
    return list(dict.fromkeys([*(each for each in above if each.is_relative_to(top)), start]))


def _holds(folder: Path, name: str) -> bool:
    return (folder / f"{name}.py").is_file() or (folder / name / "__init__.py").is_file()


def _folders(root: Path) -> Iterator[Path]:
    for count, (place, inner, files) in enumerate(os.walk(root)):
        if count >= MOST_FOLDERS:
            return
        goes_on = len(Path(place).relative_to(root).parts) < DEEPEST and "pyvenv.cfg" not in files
        inner[:] = sorted(each for each in inner if goes_on and each[0] != "." and each not in _NOT_SOURCE)
        yield Path(place)
