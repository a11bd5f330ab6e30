"""What to say about something that cannot be made into an environment as it is."""

import inspect
import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rewardlint.envs.layers import own_object

FORMS = (
    "A target is a training script, module:Class, module:factory, path/to/file.py:Class, "
    "a Gymnasium id or module:Id."
)
# Arguments that JSON cannot give, by their names or annotations.
_OBJECTS = re.compile(
    r"df\b|(\b|_)df|data|frame|series|prices|array|tensor|table|conf|cfg|args|opts?\b|params|settings|model|"
    r"agent|player|opponent|graph|network|game|world|sim|env\b|screen|client|callable|_fn|func",
    re.I,
)
_PLAIN_TYPES = {"int", "float", "str", "bool", "dict", "list", "tuple"}
MOST_FILES = 200


def needs_arguments(maker: Callable[..., Any], name: str, error: TypeError, folders: list[Path]) -> str:
    signature = inspect.signature(maker)
    needed = [
        each
        for each in signature.parameters.values()
        if each.default is each.empty and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    ]
    lines = [f"{name}{signature} cannot be called: {error}."]
    if "missing" not in str(error):
        return lines[0]
    if script := _script_that_calls(maker, folders):
        lines.append(f"{script} builds one, so try `rewardlint run {script}`.")
    if all(map(_fits_json, needed)):
        lines.append(
            f"Give its arguments with --kwargs '{json.dumps({each.name: '...' for each in needed})}'."
        )
        return " ".join(lines)
    call = f"{getattr(maker, '__name__', 'Env')}({', '.join(f'{each.name}=...' for each in needed)})"
    lines.append("Lint your training script, or add this function beside it and lint FILE.py:make_env:")
    return f"{' '.join(lines)}\n\ndef make_env():\n    return {call}"


def not_an_env(thing: object, name: str) -> str:
    if hasattr(thing, "num_envs"):
        return (
            f"{name} is a batch that is already built or of an unknown kind. Pass a function that makes it."
        )
    kind = type(thing)
    if kind.__module__ == "builtins":
        return f"{name} gives a {kind.__name__}, which is not a gymnasium.Env. {FORMS}"
    factory = _ADAPTER.format(kind.__name__)
    return f"{name} gives a {kind.__name__}, which lacks `reset()` or `step(action)`. {factory}"


def no_action_space(problem: str, env: object) -> str:
    return (
        f"{problem} Add this function beside it, with your own space, and lint FILE.py:make_env:\n\n"
        f"def make_env():\n    import gymnasium\n    env = {type(own_object(env)).__name__}()\n"
        "    env.action_space = gymnasium.spaces.Discrete(4)  # or Box(low, high, shape)\n    return env"
    )


_ADAPTER = """Add this function beside it, with your own calls, and lint FILE.py:make_env:

def make_env():
    import gymnasium

    class Adapted:
        action_space = gymnasium.spaces.Discrete(4)  # or Box(low, high, shape)

        def reset(self):
            self.game = {}()
            return ...  # the first observation

        def step(self, action):
            return ..., ..., ...  # observation, reward, done

    return Adapted()"""


def _fits_json(parameter: inspect.Parameter) -> bool:
    if parameter.annotation is parameter.empty:
        return not _OBJECTS.search(parameter.name)
    annotation = getattr(parameter.annotation, "__name__", str(parameter.annotation))
    return re.split(r"\W", annotation)[0].lower() in _PLAIN_TYPES


def _script_that_calls(maker: Callable[..., Any], folders: list[Path]) -> str | None:
    call = re.compile(rf"(?<!class )(?<!def )\b{re.escape(getattr(maker, '__name__', '?'))}\(".encode())
    files = [file for folder in folders for file in sorted(folder.glob("*.py"))][:MOST_FILES]
    callers = [file for file in files if file.is_file() and call.search(file.read_bytes())]
    callers.sort(key=lambda file: not re.search("train|main", file.name))
    return os.path.relpath(callers[0], folders[-1]) if callers else None
