"""Find the syntax tree that a live function was compiled from."""

import __future__

import ast
import copy
import dis
import itertools
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any

from rewardlint.evidence.base import Location
from rewardlint.terms.flow.embedded import Text, candidates
from rewardlint.terms.flow.trees import parsed, text_of

FunctionNode = ast.FunctionDef | ast.Lambda
# These differ with the code around a function, not with the function.
_INCIDENTAL = ("PUSH_NULL", "EXTENDED_ARG", "NOP", "JUMP", "FOR_ITER", "COPY_FREE_VARS", "CALL")


@dataclass(frozen=True, eq=False)
class Definition:
    """A function's source."""

    node: FunctionNode
    text: Text
    # The class that it is written in, which decides what `self.__x` means.
    owner: str | None

    @property
    def filename(self) -> str:
        return self.text.filename

    @property
    def first_line(self) -> int:
        return min(node.lineno for node in (self.node, *getattr(self.node, "decorator_list", ())))

    def locate(self, node: ast.AST) -> Location:
        return Location(file=absolute(self.filename), line=getattr(node, "lineno", self.node.lineno))

    def mangle(self, name: str) -> str:
        is_private = self.owner and name.startswith("__") and not name.endswith("__")
        return f"_{(self.owner or '').lstrip('_')}{name}" if is_private else name


_found: dict[tuple[CodeType, str], Definition | None] = {}


def absolute(filename: str) -> str:
    return filename if filename.startswith("<") else str(Path(filename).absolute())


def definition_of(function: Any) -> Definition | None:
    """None if there is no source, or if the file has been edited since the function was loaded."""
    code = getattr(function, "__code__", None)
    if not isinstance(code, CodeType):
        return None
    key = (code, filename := filename_of(function))
    if key not in _found:
        in_file = _definitions(Text(text_of(filename), filename))
        elsewhere = candidates(function) if filename.startswith("<") or not in_file else ()
        there = itertools.chain(
            (definition for definition in in_file if definition.first_line == code.co_firstlineno),
            (definition for text in elsewhere for definition in _definitions(text)),
        )
        _found[key] = next((definition for definition in there if _compiles_to(definition, code)), None)
    return _found[key]


def uncompiled(function: Any) -> Any:
    """The Python function behind `torch.jit.script`, `torch.compile` or `jax.jit`. Any other is itself."""
    kind = type(function).__name__
    if kind == "PjitFunction":
        return getattr(function, "__wrapped__", function)
    if kind in ("ScriptFunction", "function"):
        kept = vars(function)
        return kept.get("_torchdynamo_orig_callable") or kept.get("_torchdynamo_inline") or function
    return function


def filename_of(function: Any) -> str:
    filename: str = function.__code__.co_filename
    if filename == "<dynamic-code>":
        # cloudpickle erases a function's file name, but keeps its module's.
        return str(getattr(function, "__globals__", {}).get("__file__", filename))
    return filename


def _compiles_to(definition: Definition, code: CodeType) -> bool:
    if getattr(definition.node, "name", "<lambda>") != code.co_name:
        return False
    try:
        compiled = compile_function(definition, definition.node, code.co_freevars, code.co_flags)
    except (SyntaxError, IndexError):  # Syntax that cannot stand outside the scope that it is written in.
        return False
    # pytest rewrites the assertions of a test module, so its bytecode matches no source.
    return "@pytest_ar" in code.co_names or list(_instructions(compiled)) == list(_instructions(code))


def definitions_beside(function: Any) -> tuple[Definition, ...]:
    """Every function in the same file, or in the same text that `exec` was given."""
    if text := text_of(filename := filename_of(function)):
        return _definitions(Text(text, filename))
    # Dataclasses and named tuples make their special methods from texts of their own.
    is_written = not function.__code__.co_name.startswith("__")
    definition = definition_of(function) if is_written else None
    return _definitions(definition.text) if definition else ()


@cache
def _definitions(text: Text) -> tuple[Definition, ...]:
    pending: list[tuple[ast.AST, str | None]] = [(parsed(text.code, text.lines_before), None)]
    found = []
    while pending:
        node, owner = pending.pop()
        if isinstance(node, FunctionNode):
            found.append(Definition(node, text, owner))
        inner = node.name if isinstance(node, ast.ClassDef) else owner
        pending.extend((child, inner) for child in ast.iter_child_nodes(node))
    return tuple(found)


def compile_function(definition: Definition, node: FunctionNode, free: Sequence[str], flags: int) -> CodeType:
    """Compile one function alone, with the names in `free` as its closure."""
    # Type parameters would put the function inside a scope of theirs. Those that it uses are in `free`.
    node = copy.copy(node)
    vars(node)["type_params"] = []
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
