"""Run a script as `python train.py` would, once for each instance of its environment."""

import ast
import contextlib
import io
import os
import re
import sys
import traceback
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import gymnasium as gym

from rewardlint.envs.layers import acts_as_env, beneath, layers
from rewardlint.envs.scripts.libraries import one_environment
from rewardlint.envs.scripts.watch import Handover, Watch, takes_one_action

_CLASSES = "__rewardlint_classes__"
# Of what a script prints, this many pieces are kept to explain why it exits.
KEPT_OUTPUT = 40


class Script:
    def __init__(self, file: Path, package: str) -> None:
        self.file, self.package = file, package
        self.output = _Tail()
        self.watch = Watch()
        # The namespace of the latest run that defined classes. Their methods read its globals.
        self.module = ModuleType("__main__")
        self._classes: dict[int, Any] = {}
        self._tree: ast.Module | None = None
        self._patient = False

    def run(self) -> Handover | None:
        """None if the script ends, or starts to train, with no environment handed over."""
        if self._tree is None:
            self._tree = ast.parse(self.file.read_bytes(), str(self.file))
            self._patient = _names_an_sb3_learner(self._tree)
            self._code = compile(_keeping_classes(self._tree), str(self.file), "exec", dont_inherit=True)
        if self._patient:
            try:
                self._execute()
            except (Exception, SystemExit):
                if not self.watch.steps:
                    raise
            if self.watch.handover or not self.watch.steps:
                return self.watch.handover
            self._patient = False
        self._execute()
        return self.watch.handover

    def keep_classes(self) -> None:
        """Later runs use this run's classes, so that all instances have one class, as with a module."""
        name = f"{self.file.stem}_script"
        self._classes = vars(self.module)[_CLASSES]
        for kind in self._classes.values():
            if getattr(kind, "__module__", None) == "__main__":
                kind.__module__ = name
        sys.modules[name] = self.module

    def env_classes(self) -> list[str]:
        defined = vars(self.module).get(_CLASSES, {}).values()
        found = [
            kind for kind in defined if acts_as_env(kind) and takes_one_action(kind) and not _wraps(kind)
        ]
        declared = [kind for kind in found if issubclass(kind, gym.Env)]
        return [kind.__name__ for kind in declared or found]

    def built(self, failure: BaseException | None) -> Any:
        """The environment that the latest run made, with its wrappers, if it made only one kind."""
        frames = [frame for frame, _ in traceback.walk_tb(failure.__traceback__)] if failure else []
        unfinished = {
            id(frame.f_locals.get("self")) for frame in frames if frame.f_code.co_name == "__init__"
        }
        made = [each for each in self.watch.built if id(each) not in unfinished and not _is_vector(each)]
        bases = [each for each in made if beneath(each) is None]
        bases = [each for each in bases if isinstance(each, gym.Env)] or bases
        if len(set(map(type, bases))) != 1:
            return None
        return max(
            (each for each in made if layers(each)[-1] is bases[0]), key=lambda each: len(layers(each))
        )

    def _execute(self) -> None:
        module = ModuleType("__main__")
        vars(module).update(
            {"__file__": str(self.file), "__package__": self.package, _CLASSES: dict(self._classes)}
        )
        self.module = self.module if self._classes else module
        self.watch = Watch(self._patient)
        self.output.pieces.clear()
        main, streams = sys.modules["__main__"], (sys.stdout, sys.stderr)
        sys.modules["__main__"], sys.stdout, sys.stderr = module, self.output, self.output
        try:
            with one_environment(), self.watch:
                exec(self._code, vars(module))
        except SystemExit as exit:
            if exit.code:
                raise
        finally:
            sys.modules["__main__"], (sys.stdout, sys.stderr) = main, streams


class _Tail(io.TextIOWrapper):
    """A stream that keeps only its end."""

    def __init__(self) -> None:
        super().__init__(open(os.devnull, "wb"), "utf-8")  # noqa: PTH123, SIM115
        self.pieces: deque[str] = deque(maxlen=KEPT_OUTPUT)

    def write(self, text: str) -> int:
        self.pieces.append(text[-2000:])
        return len(text)

    def close(self) -> None:
        pass

    @property
    def text(self) -> str:
        plain = re.sub(r"\x1b\[[0-9;]*m", "", "".join(self.pieces))
        return "\n".join(plain.strip().splitlines()[-15:])


@contextlib.contextmanager
def command_line(file: Path, arguments: Sequence[str]) -> Iterator[None]:
    ours, sys.argv = sys.argv, [str(file), *arguments]
    try:
        yield
    finally:
        sys.argv = ours


def _wraps(kind: type) -> bool:
    return (
        any(base.__name__.endswith(("Wrapper", "Agent")) for base in kind.__mro__[1:])
        or "Agent" in kind.__name__
    )


def _is_vector(env: Any) -> bool:
    return "envs" in vars(env) or "venv" in vars(env) or isinstance(env, gym.vector.VectorWrapper)


def _names_an_sb3_learner(tree: ast.Module) -> bool:
    """CleanRL imports SB3 too, but only from its `common`."""
    return any(
        isinstance(node, ast.ImportFrom)
        and re.match(r"(stable_baselines3|sb3_contrib)(?!\.common)", node.module or "")
        for node in ast.walk(tree)
    )


def _keeping_classes(tree: ast.Module) -> ast.Module:
    """Each top-level class is defined only if an earlier run has not left it, under its line number."""
    body: list[ast.stmt] = []
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            kept = f"{_CLASSES}[{node.lineno}]"
            source = f"if {node.lineno} in {_CLASSES}: {node.name} = {kept}\nelse: {kept} = {node.name}"
            choice: Any = ast.parse(source).body[0]
            for part in ast.walk(choice):
                ast.copy_location(part, node)
            choice.orelse.insert(0, node)
            node = choice
        body.append(node)
    return ast.Module(body, [])
