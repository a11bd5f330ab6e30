"""Call each term what its author calls it."""

import ast
from collections.abc import Iterator

from rewardlint.terms import words
from rewardlint.terms.flow.graph import Spot, Sym
from rewardlint.terms.outline.anatomy import Anatomy, is_timed_prize

_ORDINARY_STEP = {"not_terminated", "not_done"}
_VERBS = {"get", "compute", "calc", "calculate"}
_NOT_QUANTITIES = {"self", "env", "unwrapped", "np", "numpy", "math", "torch", "data", "linalg", "info"}


def given_name(trail: list[Sym]) -> str | None:
    """The outermost telling name that a value goes by."""
    fallback = kind = None
    for sym in trail:
        tag = sym.spot.tag if sym.spot else None
        if sym.op != "read":
            name = tag
        elif sym.via == "object":
            fallback = "_".join(words.words(sym.name))
            name = tag
        elif sym.via == "argument" or (fallback and sym.via != "call"):
            name = tag
        else:
            name = sym.name if sym.via == "entry" and sym.name else tag or sym.name
        if name and words.is_subtotal(name):
            kind = kind or (None if words.is_total(name) else words.identifier(name))
        elif name and (not kind or words.names_payment(name)):
            head, _, rest = name.strip("_").partition("_")
            return words.identifier(rest if head in _VERBS and rest else name)
    return fallback or kind


def term_label(anatomy: Anatomy, weight: float, place: Spot | None) -> str:
    factors = [*anatomy.quantities, *anatomy.divisors]
    own = given_name(anatomy.trail)
    holder = any(sym.via == "object" for sym in anatomy.trail)
    for factor in factors if holder else ():
        # An object that only weights a function is better known by that function.
        if factor.trail[0].via in ("call", "object") and not any(
            s.spot and s.spot.tag for s in anatomy.trail
        ):
            return given_name(factor.trail) or own or "reward"
    if own:
        return own
    for factor in factors:
        if (name := given_name([*factor.outer, *factor.trail])) and not (
            words.names_weight(name) and len(factors) > 1
        ):
            return name
    if not factors:
        return _constant_label(anatomy, weight, place)
    if is_timed_prize(factors[0].core) and place and place.guard:
        return condition_name(place.guard) or "prize"
    spots = (sym.spot for factor in factors for sym in reversed(factor.trail) if sym.spot)
    return next((name for spot in spots for name in _subjects(spot.node)), "reward")


def _constant_label(anatomy: Anatomy, weight: float, place: Spot | None) -> str:
    settings = [name for factor in anatomy.constants if (name := given_name(factor.trail))]
    settings = [name for name in settings if not words.names_weight(name)]
    if payment := next((name for name in settings if words.names_payment(name)), None):
        return payment
    for gate in anatomy.gates:
        spots = [sym.spot for sym in gate.trail if sym.spot]
        if name := given_name(gate.trail) or (condition_name(spots[-1].node) if spots else None):
            return name if name not in _ORDINARY_STEP else "step_cost" if weight < 0 else "step_bonus"
    guards = [sym.spot.guard for sym in reversed(anatomy.trail) if sym.spot] + [place and place.guard]
    names = (condition_name(guard) for guard in guards if guard)
    if name := next((name for name in names if name and name not in _ORDINARY_STEP), None):
        return name
    return settings[0] if settings else "step_cost" if weight < 0 else "step_bonus"


def condition_name(node: ast.AST) -> str:
    match node:
        case ast.UnaryOp(ast.Not(), operand):
            return f"not_{condition_name(operand)}"
        case ast.Name(name) | ast.Attribute(attr=name):
            return words.identifier(name)
        case ast.BoolOp(values=values):
            telling = (value for value in values if not ast.unparse(value).endswith(" is not None"))
            return condition_name(next(telling, values[0]))
        case ast.MatchValue(value):
            return _constant_name(value) or f"case_{words.identifier(ast.unparse(value))}"
        case ast.Compare(left, [op, *_], [right, *_]):
            subjects = [next(_subjects(side), "") for side in (left, right)]
            if isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
                is_less = isinstance(op, ast.Lt | ast.LtE)
                if all(subjects):
                    return f"_{'below' if is_less else 'above'}_".join(subjects).lower()
                return f"{'low' if is_less == bool(subjects[0]) else 'high'}_{''.join(subjects)}".strip("_")
            name = _constant_name(right) or subjects[1] or subjects[0]
            if name and isinstance(right, ast.Constant) and not _constant_name(right):
                name += (
                    f"_is_{words.identifier(right.value).lower()}" if words.words(str(right.value)) else ""
                )
            return f"not_{name}" if isinstance(op, ast.NotEq | ast.NotIn | ast.IsNot) else name
    return next(_subjects(node), "")


def _constant_name(node: ast.AST) -> str:
    match node:
        case ast.Constant(str(text)) if text.isidentifier():
            return text
        case ast.Name(name) | ast.Attribute(attr=name) if name.isupper():
            return name.lower()
    return ""


def _subjects(node: ast.AST) -> Iterator[str]:
    """The names in an expression that could say what it is about, in reading order."""
    match node:
        case ast.Call(ast.Attribute(ast.Name("self" | "env"), name)) if not words.is_total(name):
            yield words.identifier(name)
        case ast.Call(function, args):
            for part in (*args, function):
                yield from _subjects(part)
        case ast.Subscript(slice=ast.Constant(str(key))):
            yield words.identifier(key)
        case ast.Name(name) | ast.Attribute(attr=name):
            if name not in _NOT_QUANTITIES and not words.is_total(name):
                yield words.identifier(name.lower() if name.isupper() else name)
        case ast.Subscript(value):
            yield from _subjects(value)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _subjects(child)
