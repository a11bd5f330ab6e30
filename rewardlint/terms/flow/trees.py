"""Parse each text once."""

import ast
import linecache
import warnings
from functools import cache


def tree_of(filename: str) -> ast.Module:
    return parsed(text_of(filename))


def text_of(filename: str) -> str:
    linecache.checkcache(filename)
    return "".join(linecache.getlines(filename))


@cache
def parsed(text: str, lines_before: int = 0) -> ast.Module:
    """Empty if the text is not Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse("\n" * lines_before + text)
    except (SyntaxError, ValueError):
        return ast.Module([], [])
