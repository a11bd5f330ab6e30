"""Say a piece of the source in words that its author would recognise."""

import ast

_OPPOSITES: dict[type, type] = {ast.Lt: ast.GtE, ast.Gt: ast.LtE, ast.Eq: ast.NotEq}
_OPPOSITES |= {ast.Is: ast.IsNot, ast.In: ast.NotIn}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}


def negated(node: ast.expr) -> ast.expr:
    match node:
        case ast.UnaryOp(ast.Not(), operand):
            return operand
        case ast.Compare(left, [op], comparators):
            return ast.Compare(left, [_OPPOSITES[type(op)]()], comparators)
    return ast.UnaryOp(ast.Not(), node)


def stated(node: ast.AST, value: bool) -> str:
    """The source that says that a condition has this value."""
    if isinstance(node, ast.pattern):
        return f"case {ast.unparse(node)}"
    return ast.unparse(negated(node) if isinstance(node, ast.expr) and not value else node)
