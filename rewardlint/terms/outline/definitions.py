"""Find the line that gives an attribute, a global or an entry of a table its value."""

import ast
import inspect
import itertools
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from types import FunctionType, ModuleType

from rewardlint.evidence.base import Location
from rewardlint.terms.flow.changes import is_library
from rewardlint.terms.flow.graph import UNKNOWN, Sym, settle
from rewardlint.terms.flow.source import absolute, filename_of
from rewardlint.terms.flow.trees import tree_of
from rewardlint.terms.patch import original_class

Assignment = ast.Assign | ast.AnnAssign


def definition_line(setting: Sym) -> Location | None:
    is_entry = setting.key is not UNKNOWN and bool(setting.args)
    named = settle(setting.args[0]) if is_entry else setting
    statements = [(file, line) for file, _, line in assignments_of(named)]
    if is_entry:
        # A table is often filled elsewhere than where it is assigned, as in `default_config`.
        classes = original_class(named.holder).__mro__
        around = [(file, line) for kind in classes for file, body in _bodies(kind) for line in body]
        for file, statement in (*statements, *around):
            if line := _line_of_entry(setting.name, statement):
                return Location(file=file, line=line)
    return next((Location(file=file, line=line.lineno) for file, line in statements), None)


def _line_of_entry(key: str, statement: ast.stmt) -> int | None:
    for node in ast.walk(statement):
        match node:
            case ast.Dict(keys):
                for written in keys:
                    if isinstance(written, ast.Constant) and written.value == key:
                        return written.lineno
            case ast.keyword(name) | ast.Subscript(slice=ast.Constant(name), ctx=ast.Store()) if name == key:
                return node.lineno
    return None


def assignments_of(setting: Sym) -> list[tuple[str, str, Assignment]]:
    """The file, the method (if any) and the statement of each assignment, the one that counts first."""
    holder, name = setting.holder, setting.name
    if isinstance(holder, FunctionType | ModuleType):
        file = filename_of(holder) if isinstance(holder, FunctionType) else getattr(holder, "__file__", None)
        lines = _assigning(tree_of(file).body) if file else ()
        return [(absolute(file or ""), "", line) for target, line in lines if target == name]
    classes = (holder if isinstance(holder, type) else original_class(holder)).__mro__
    found = [place for kind in classes for place in _attributes(kind).get(name, ())]
    is_own = name in getattr(holder, "__dict__", ())
    return sorted(found, key=lambda place: is_own and not place[1])


@cache
def _attributes(kind: type) -> dict[str, list[tuple[str, str, Assignment]]]:
    found: dict[str, list[tuple[str, str, Assignment]]] = {}
    for file, body in _bodies(kind):
        for target, line in _assigning(body):
            found.setdefault(target, []).append((file, "", line))
        for method in (line for line in body if isinstance(line, ast.FunctionDef)):
            for target, line in _assigning(ast.walk(method)):
                if target.startswith("self."):
                    found.setdefault(target.removeprefix("self."), []).append((file, method.name, line))
    return found


@cache
def _bodies(kind: type) -> list[tuple[str, list[ast.stmt]]]:
    """The class's own statement, if its source can be found."""
    if is_library(kind.__module__):
        return []
    # A class that was pickled by value may have no module here, but its methods know their file.
    files = [filename_of(member) for member in vars(kind).values() if inspect.isfunction(member)]
    module = getattr(sys.modules.get(kind.__module__), "__file__", None)
    statements = (
        (absolute(file), node.body)
        for file in dict.fromkeys(filter(None, [module, *files]))
        for node in ast.walk(tree_of(file))
        if isinstance(node, ast.ClassDef) and node.name == kind.__name__
    )
    return list(itertools.islice(statements, 1))


def _assigning(statements: Iterable[ast.AST]) -> Iterator[tuple[str, Assignment]]:
    for line in statements:
        if isinstance(line, Assignment) and line.value:
            for target in line.targets if isinstance(line, ast.Assign) else [line.target]:
                yield from ((ast.unparse(one), line) for one in getattr(target, "elts", [target]))
