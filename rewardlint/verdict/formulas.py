"""Read the source around a term: what its formula is made of, and where it is logged."""

import ast
import linecache
from collections.abc import Iterator

from rewardlint.evidence.base import Location
from rewardlint.evidence.terms import Term

# Further back than this lie the dynamics, not the reward.
DEPTH = 2


def formula_nodes(term: Term) -> list[ast.AST]:
    """Every node of its formula, and of those of the variables that it names. Empty without source."""
    try:
        level: list[ast.AST] = list(ast.walk(ast.parse(term.expression or "", mode="eval")))
    except SyntaxError:
        return []
    line = term.line or 0
    function = _function_nodes(term.file or "", line)
    assignments = [node for node in function if isinstance(node, ast.Assign) and node.lineno <= line]
    nodes = list(level)
    for _ in range(DEPTH):
        level = list(_definitions(level, assignments))
        nodes += level
    return nodes


def logging_line(step: Location, key: str) -> Location | None:
    """Where `step` names this entry of `info`, or else stores an entry in the dict that it returns."""
    nodes = _function_nodes(step.file, step.line)
    returned = [
        n.value.elts[-1] for n in nodes if isinstance(n, ast.Return) and isinstance(n.value, ast.Tuple)
    ]
    holders = {ast.unparse(node) for info in returned for node in ast.walk(info)}
    lines = [node.lineno for node in nodes if isinstance(node, ast.Constant) and node.value == key] or [
        node.lineno
        for node in nodes
        if isinstance(node, ast.Subscript)
        and isinstance(node.ctx, ast.Store)
        and not isinstance(node.slice, ast.Constant)
        and ast.unparse(node.value) in holders
    ]
    return Location(file=step.file, line=max(lines)) if lines else None


def called(nodes: list[ast.AST]) -> set[str]:
    """The functions' own names, without their modules."""
    return {ast.unparse(node.func).rpartition(".")[2] for node in nodes if isinstance(node, ast.Call)}


def _definitions(nodes: list[ast.AST], assignments: list[ast.Assign]) -> Iterator[ast.AST]:
    named = {ast.unparse(node) for node in nodes if isinstance(node, ast.Name | ast.Attribute)}
    for assignment in assignments:
        if any(ast.unparse(target) in named for target in assignment.targets):
            yield from ast.walk(assignment.value)


def _function_nodes(file: str, line: int) -> list[ast.AST]:
    """Those of the innermost function that holds the line."""
    try:
        module = ast.parse("".join(linecache.getlines(file)))
    except SyntaxError:
        return []
    functions = (node for node in ast.walk(module) if isinstance(node, ast.FunctionDef))
    around = [each for each in functions if each.lineno <= line <= (each.end_lineno or 0)]
    return list(ast.walk(around[-1])) if around else []
