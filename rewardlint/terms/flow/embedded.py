"""Find the text that `exec` or `eval` was given, which Python does not keep."""

import ast
import re
import sys
import sysconfig
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rewardlint.terms.flow.trees import parsed, text_of, tree_of

# Files beside the user's modules that are looked into, at most. A folder of data must not be read through.
MAX_FILES = 200
_INSTALLED = (
    *{sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")},
    str(Path(__file__).parents[2]),
)
_held: dict[str, None] = {}


@dataclass(frozen=True)
class Text:
    """Source code, and where it stands: `lines_before` is how far down `filename` it begins."""

    code: str
    filename: str
    lines_before: int = 0


def offer(values: Iterable[Any]) -> None:
    """Strings that an environment holds, which may be code that was made as it ran."""
    _held.update((value, None) for value in values if isinstance(value, str) and _is_code(value))


def candidates(function: Any) -> Iterator[Text]:
    """Texts that may define a function: those with a place in a file first."""
    name = "lambda" if function.__code__.co_name == "<lambda>" else f"def {function.__code__.co_name}"
    for text in _texts(function, name):
        if name in text.code and parsed(code := textwrap.dedent(text.code)).body:
            yield Text(code, text.filename, text.lines_before)


def _texts(function: Any, name: str) -> Iterator[Text]:
    scopes = [function.__globals__, *(getattr(m, "__dict__", {}) for m in list(sys.modules.values()))]
    scopes = [scope for scope in scopes if not str(scope.get("__file__") or "").startswith(_INSTALLED)]
    files = list(dict.fromkeys(file for scope in scopes if isinstance(file := scope.get("__file__"), str)))
    folders = dict.fromkeys([*(Path(file).parent for file in files), Path.cwd()])
    named = []
    for file in (file for file in files if re.search(rf"\b(exec|eval)\(|{name}", text_of(file))):
        for node in ast.walk(tree_of(file)):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                if _is_code(node.value):
                    yield _placed(node, node.value, file)
                elif node.value.endswith((".py", ".txt")):
                    named += [folder / node.value for folder in folders]
    beside = (path for folder in folders for path in sorted(folder.glob("*.py"))[:MAX_FILES])
    for path in dict.fromkeys([*named, *beside]):
        yield Text(text_of(str(path)), str(path))
    offer(value for scope in scopes for value in list(scope.values()))
    yield from (Text(code, function.__code__.co_filename) for code in _held)


def _placed(node: ast.Constant, code: str, file: str) -> Text:
    # Counted from the end, since a backslash after the opening quotes takes up a line.
    lines_before = max(node.lineno, (node.end_lineno or 0) - code.count("\n")) - 1
    return Text(code, file, lines_before)


def _is_code(text: str) -> bool:
    return "def " in text or "lambda" in text
