"""Find the line that gives an attribute, a global or an entry of a table its value."""

import ast
import inspect
import sys
from collections.abc import Iterator
from types import FunctionType, ModuleType

from rewardlint.evidence.base import Location
from rewardlint.terms.flow.changes import is_library
from rewardlint.terms.flow.graph import UNKNOWN, Sym, settle
from rewardlint.terms.flow.source import absolute, filename_of
from rewardlint.terms.flow.trees import tree_of

Assignment = ast.Assign | ast.AnnAssign


def definition_line(setting: Sym) -> Location | None:
    is_entry = setting.key is not UNKNOWN and bool(setting.args)
    for file, _, line in assignments_of(settle(setting.args[0]) if is_entry else setting):
        spellings = (
            node.lineno
            for node in ast.walk(line)
            if (isinstance(node, ast.Constant) and node.value == setting.name)
            or (isinstance(node, ast.keyword) and node.arg == setting.name)
        )
        return Location(file=file, line=next(spellings, line.lineno) if is_entry else line.lineno)
    return None


def assignments_of(setting: Sym) -> Iterator[tuple[str, str, Assignment]]:
    """The file, the method (if any) and the statement of each assignment, the one that counts first."""
    holder, name = setting.holder, setting.name
    if isinstance(holder, FunctionType | ModuleType):
        file = filename_of(holder) if isinstance(holder, FunctionType) else getattr(holder, "__file__", "")
        yield from ((absolute(file), "", line) for line in _assigning(name, tree_of(file or "").body))
        return
    found = []
    for kind in (holder if isinstance(holder, type) else type(holder)).__mro__:
        for file, body in _bodies(kind):
            found += [(file, "", line) for line in _assigning(name, body)]
            for method in body:
                if isinstance(method, ast.FunctionDef):
                    lines = _assigning(f"self.{name}", list(ast.walk(method)))
                    found += [(file, method.name, line) for line in lines]
    is_own = name in getattr(holder, "__dict__", ())
    yield from sorted(found, key=lambda place: is_own and not place[1])


def _bodies(kind: type) -> Iterator[tuple[str, list[ast.stmt]]]:
    if is_library(kind.__module__):
        return
    # A class that was pickled by value may have no module here, but its methods know their file.
    files = [filename_of(member) for member in vars(kind).values() if inspect.isfunction(member)]
    for file in dict.fromkeys([getattr(sys.modules.get(kind.__module__), "__file__", None), *files]):
        for node in ast.walk(tree_of(file or "")):
            if file and isinstance(node, ast.ClassDef) and node.name == kind.__name__:
                yield absolute(file), node.body
                return


def _assigning(target: str, statements: list[ast.stmt] | list[ast.AST]) -> Iterator[Assignment]:
    for line in statements:
        if isinstance(line, Assignment) and line.value:
            targets = line.targets if isinstance(line, ast.Assign) else [line.target]
            if any(ast.unparse(one) == target for each in targets for one in getattr(each, "elts", [each])):
                yield line
