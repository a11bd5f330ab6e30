"""Say a piece of the source in words that its author would recognise."""

import ast
from collections.abc import Mapping

from rewardlint.evidence.words import PREVIOUS, hints
from rewardlint.terms import words
from rewardlint.terms.outline.spine import CLIPS

# A name must fit a table's column and be worth typing.
MAX_NAME = 32
MACHINERY = {
    "self",
    "env",
    "unwrapped",
    "np",
    "numpy",
    "jnp",
    "jp",
    "math",
    "torch",
    "data",
    "linalg",
    "info",
}
_CASTS = {"float", "int", "bool", "float32", "float64", "item", "astype", "array", "asarray", "to"}
_CONNECTIVES: dict[type, str] = {ast.Add: "plus", ast.Sub: "minus", ast.Mult: "times", ast.Div: "over"}
_CONNECTIVES |= {ast.Lt: "below", ast.LtE: "below", ast.Gt: "above", ast.GtE: "above", ast.Eq: "is"}
_CONNECTIVES |= {ast.Is: "is", ast.NotEq: "is_not", ast.IsNot: "is_not", ast.In: "in", ast.NotIn: "not_in"}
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


def phrase(node: ast.AST, meanings: Mapping[str, str]) -> str:
    """A name made of a piece of the source, without its weights: `x_minus_limit`, `action_squared`.

    `meanings` gives a better word for a variable such as `a` or `before`.
    """
    kept: list[str] = []
    for word in _said(node, meanings):
        if kept and len("_".join([*kept, word])) > MAX_NAME:
            break
        kept.append(word)
    while kept and kept[-1] in _CONNECTIVES.values():
        kept.pop()
    return "_".join(kept)


def _said(node: ast.AST, meanings: Mapping[str, str]) -> list[str]:
    def said(inner: ast.AST) -> list[str]:
        return _said(inner, meanings)

    match node:
        case ast.Name(name):
            return [] if name in MACHINERY else [words.identifier(meanings.get(name, name))]
        case ast.Attribute(owner, name):
            return [*(said(owner) if words.is_vague(name) else ()), words.identifier(name)]
        case ast.Subscript(slice=ast.Constant(str(key))):
            return [words.identifier(key)]
        case ast.Subscript(container, ast.Constant(int(index))):
            return [*said(container), str(index)]
        case ast.Subscript(container):
            return said(container)
        case ast.BinOp(left, ast.Pow(), ast.Constant(2)):
            return [*said(left), "squared"] if said(left) else []
        case ast.UnaryOp(ast.Not() | ast.Invert(), operand):
            return ["not", *said(operand)]
        case ast.BinOp(left, op, right) | ast.Compare(left, [op, *_], [right, *_]):
            return _joined(said(left), op, said(right), left, right)
        case ast.AugAssign(value=value) | ast.IfExp(body=value):
            return said(value)
        case ast.Call(function, args):
            name = getattr(function, "attr", getattr(function, "id", ""))
            inside = [
                word for part in (getattr(function, "value", None), *args) if part for word in said(part)
            ]
            is_hinge = name in CLIPS and any(isinstance(arg, ast.Constant) for arg in args)
            is_hinge = is_hinge and not words.is_vague("_".join(inside))
            return inside if name in _CASTS or is_hinge or not name else [words.identifier(name), *inside]
    return [word for child in ast.iter_child_nodes(node) for word in said(child)]


def _joined(first: list[str], op: ast.AST, second: list[str], left: ast.expr, right: ast.expr) -> list[str]:
    connective = _CONNECTIVES.get(type(op), "and")
    if first and first == second and words.names_moment(f"{ast.unparse(left)} {ast.unparse(right)}"):
        if connective in ("below", "above"):
            has_fallen = (connective == "below") != hints(ast.unparse(left), PREVIOUS)
            return [*first, "fell" if has_fallen else "rose"]
        return [*first, "change"]
    if isinstance(op, ast.cmpop) and isinstance(right, ast.Constant):
        second = [words.identifier(right.value)]
    return [*first, connective, *second] if first and second else first or second
