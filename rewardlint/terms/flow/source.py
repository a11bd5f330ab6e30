"""Find the syntax tree that a live function was compiled from."""

import __future__

import ast
import dis
import linecache
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any

from rewardlint.evidence.base import Location

FunctionNode = ast.FunctionDef | ast.Lambda
# These differ with the code around a function, not with the function.
_INCIDENTAL = ("PUSH_NULL", "EXTENDED_ARG", "NOP", "JUMP", "FOR_ITER", "COPY_FREE_VARS", "CALL")


@dataclass(frozen=True, eq=False)
class Definition:
    """A function's source."""

    node: FunctionNode
    filename: str
    # The class that it is written in, which decides what `self.__x` means.
    owner: str | None

    def locate(self, node: ast.AST) -> Location:
        return Location(file=absolute(self.filename), line=getattr(node, "lineno", self.node.lineno))

    def mangle(self, name: str) -> str:
        is_private = self.owner and name.startswith("__") and not name.endswith("__")
        return f"_{(self.owner or '').lstrip('_')}{name}" if is_private else name


def absolute(filename: str) -> str:
    return filename if filename.startswith("<") else str(Path(filename).absolute())


def definition_of(function: Any) -> Definition | None:
    """None if there is no source, or if the file has been edited since the function was loaded."""
    code = getattr(function, "__code__", None)
    return _find(code, filename_of(function)) if isinstance(code, CodeType) else None


def filename_of(function: Any) -> str:
    filename: str = function.__code__.co_filename
    if filename == "<dynamic-code>":
        # cloudpickle erases a function's file name, but keeps its module's.
        return str(getattr(function, "__globals__", {}).get("__file__", filename))
    return filename


@cache
def _find(code: CodeType, filename: str) -> Definition | None:
    for definition in definitions_in(filename):
        node = definition.node
        first = min(n.lineno for n in (node, *getattr(node, "decorator_list", ())))
        if first == code.co_firstlineno and getattr(node, "name", "<lambda>") == code.co_name:
            compiled = compile_function(definition, node, code.co_freevars, code.co_flags)
            # pytest rewrites the assertions of a test module, so its bytecode matches no source.
            rewritten = "@pytest_ar" in code.co_names
            if rewritten or list(_instructions(compiled)) == list(_instructions(code)):
                return definition
    return None


def definitions_in(filename: str) -> tuple[Definition, ...]:
    linecache.checkcache(filename)
    return _parse(filename, "".join(linecache.getlines(filename)))


@cache
def _parse(filename: str, text: str) -> tuple[Definition, ...]:
    try:
        with warnings.catch_warnings(action="ignore"):
            pending: list[tuple[ast.AST, str | None]] = [(ast.parse(text), None)]
    except (SyntaxError, ValueError):
        return ()
    found = []
    while pending:
        node, owner = pending.pop()
        if isinstance(node, FunctionNode):
            found.append(Definition(node, filename, owner))
        inner = node.name if isinstance(node, ast.ClassDef) else owner
        pending.extend((child, inner) for child in ast.iter_child_nodes(node))
    return tuple(found)


def compile_function(definition: Definition, node: FunctionNode, free: Sequence[str], flags: int) -> CodeType:
    """Compile one function alone, with the names in `free` as its closure."""
    inner: ast.stmt = ast.Expr(node) if isinstance(node, ast.Lambda) else node
    # A function that is not told otherwise would take its own name, or its class's, for a closure variable.
    bound = {getattr(node, "name", "_"), definition.owner or "_"} - set(free)
    module: Any = ast.parse(
        f"def outer({', '.join(free)}):\n global {', '.join(['_rewardlint_', *bound])}\n"
        f" class {definition.owner or '_'}: pass"
    )
    module.body[0].body[1].body = [ast.copy_location(inner, node)]
    lazy_annotations = flags & __future__.annotations.compiler_flag
    with warnings.catch_warnings(action="ignore"):
        code: CodeType = compile(module, definition.filename, "exec", lazy_annotations, dont_inherit=True)
    for name in ("outer", definition.owner or "_", getattr(node, "name", "<lambda>")):
        code = [c for c in code.co_consts if isinstance(c, CodeType) and c.co_name == name][-1]
    return code


def _instructions(code: CodeType) -> Iterator[tuple[str, str]]:
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            yield from _instructions(step.argval)
        elif not any(word in step.opname for word in _INCIDENTAL):
            value = sorted(map(repr, step.argval)) if isinstance(step.argval, frozenset) else step.argval
            yield step.opname.replace("LOAD_METHOD", "LOAD_ATTR"), repr(value)
