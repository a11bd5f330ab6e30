"""A term's formula, with the formulas of the variables that it names."""

import ast
import linecache
from collections.abc import Iterator

from rewardlint.evidence.terms import Term

# Further back than this lie the dynamics, not the reward.
DEPTH = 2


def formula_nodes(term: Term) -> list[ast.AST]:
    """Every node of those formulas. Empty where there is no source."""
    try:
        level: list[ast.AST] = list(ast.walk(ast.parse(term.expression or "", mode="eval")))
        module = ast.parse("".join(linecache.getlines(term.file or "")))
    except SyntaxError:
        return []
    functions = (node for node in ast.walk(module) if isinstance(node, ast.FunctionDef))
    line = term.line or 0
    around = [each for each in functions if each.lineno <= line <= (each.end_lineno or 0)]
    assignments = [node for each in around[-1:] for node in ast.walk(each) if isinstance(node, ast.Assign)]
    nodes = list(level)
    for _ in range(DEPTH):
        level = list(_definitions(level, [each for each in assignments if each.lineno <= line]))
        nodes += level
    return nodes


def called(nodes: list[ast.AST]) -> set[str]:
    """The functions' own names, without their modules."""
    return {ast.unparse(node.func).rpartition(".")[2] for node in nodes if isinstance(node, ast.Call)}


def _definitions(nodes: list[ast.AST], assignments: list[ast.Assign]) -> Iterator[ast.AST]:
    named = {ast.unparse(node) for node in nodes if isinstance(node, ast.Name | ast.Attribute)}
    for assignment in assignments:
        if any(ast.unparse(target) in named for target in assignment.targets):
            yield from ast.walk(assignment.value)
