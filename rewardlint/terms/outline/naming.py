"""Call each term what its author calls it."""

import ast
import itertools
import re
from collections.abc import Iterator

from rewardlint.terms import words
from rewardlint.terms.flow.expressions import truth
from rewardlint.terms.flow.graph import Spot, Sym, ancestry
from rewardlint.terms.outline.anatomy import Anatomy, is_timed_prize, varies
from rewardlint.terms.outline.phrases import MACHINERY, phrase

_ORDINARY_STEP = {"not_terminated", "not_done"}
_VERBS = {"get", "compute", "calc", "calculate"}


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
    """The author's name for a term or, where that tells nothing, a short piece of its source."""
    name = _own_label(anatomy, weight, place)
    if words.TIME_LIMIT.search(name) and _counts_down(anatomy):
        return "time_left"
    if name != "reward" and not _tells_nothing(name):
        return name
    factors = [*anatomy.quantities, *anatomy.divisors]
    for trail in (anatomy.trail, *(factor.trail for factor in (*factors, *anatomy.gates))):
        if better := given_name([sym for sym in trail if not (sym.name and words.is_vague(sym.name))]):
            return better
    flag = _unsettled(place, place.guard) if place and place.guard else None
    if isinstance(flag, ast.Name | ast.Attribute) and not words.is_vague(condition_name(flag)):
        return condition_name(flag)
    guarded = (sym.spot.branch[0] for sym in reversed(anatomy.trail) if sym.spot and sym.spot.branch)
    cores = [factor.core for factor in (*factors, *anatomy.gates)] or list(guarded)
    meanings = _meanings([*cores[:1], anatomy.trail[0]])
    spots = [core.spot for core in cores[:1] if core.spot] or [
        s.spot for s in reversed(anatomy.trail) if s.spot
    ]
    phrases = (
        phrase(spot.node, meanings) for spot in spots if isinstance(spot.node, ast.expr | ast.AugAssign)
    )
    if found := next((text for text in phrases if text), None):
        return found
    return name if factors else "step_cost" if weight < 0 else "step_bonus"


def _counts_down(anatomy: Anatomy) -> bool:
    """As in `max_steps - step`."""
    cores = (factor.core for factor in anatomy.quantities)
    return any(
        core.op == "sub" and core.args[0].op == "read" and words.TIME_LIMIT.search(core.args[0].name)
        for core in cores
    )


def _tells_nothing(name: str) -> bool:
    first, *others = re.split("_below_|_above_", name.removeprefix("not_"))
    return others == [first] or all(map(words.is_vague, (first, *others)))


def _meanings(values: list[Sym]) -> dict[str, str]:
    """For each variable with a vague name, the nearest telling name among what it is computed from."""
    found: dict[str, str] = {}
    for read in (sym for value in values for sym in _nearby(value)):
        if (
            read.op == "read"
            and read.spot
            and isinstance(read.spot.node, ast.Name)
            and words.is_vague(read.name)
        ):
            names = (s.name for s in _nearby(read) if (s.op == "read" or s.name == "action") and varies(s))
            taken = MACHINERY | set(() if words.names_moment(read.name) else found.values())
            telling = (name for name in names if not words.is_vague(name) and name not in taken)
            found.setdefault(read.name, next(telling, read.name))
    return found


def _nearby(sym: Sym) -> Iterator[Sym]:
    return itertools.islice(ancestry(sym), 40)


def _own_label(anatomy: Anatomy, weight: float, place: Spot | None) -> str:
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
    places = [*(sym.spot for sym in reversed(anatomy.trail)), place]
    names = (_branch_name(spot) for spot in places if spot)
    if name := next((name for name in names if name and name not in _ORDINARY_STEP), None):
        return name
    return settings[0] if settings else "step_cost" if weight < 0 else "step_bonus"


def _branch_name(spot: Spot) -> str:
    test, holds = spot.branch or (None, True)
    match test.spot.node if test and test.spot else None:
        case ast.UnaryOp(ast.Not(), denied) if not holds and not (
            spot.guard and words.is_ending_flag(ast.unparse(denied))
        ):
            return condition_name(denied)
        case ast.Name(flag) if test and holds and words.is_ending_flag(flag):
            if reason := _only_reason(test):
                return reason
    return _guard_name(spot, spot.guard) if spot.guard else ""


def _only_reason(flag: Sym) -> str:
    """What sets a flag such as `terminated`, if there is one way for that to happen."""
    while flag.op in ("read", "set", "same") or (flag.op == "test" and flag.name == "bool"):
        flag = flag.args[0]
    match flag.spot.node if flag.spot and flag.op != "known" else None:
        case (ast.Compare() | ast.BoolOp(ast.And())) as node if not _tells_nothing(condition_name(node)):
            return condition_name(node)
    return ""


def _guard_name(spot: Spot, guard: ast.AST) -> str:
    guard = _unsettled(spot, guard)
    first = guard.values[0] if isinstance(guard, ast.BoolOp) else guard
    return (_first_time(spot) if condition_name(first).startswith("not_") else "") or condition_name(guard)


def _unsettled(spot: Spot, guard: ast.AST) -> ast.AST:
    """A condition without the comparisons that the settings decide, such as `self.task == "hover"`."""
    test = spot.branch[0] if spot.branch else None
    if not (isinstance(guard, ast.BoolOp) and test and test.spot and test.spot.node is guard):
        return guard
    open_ones = [arg.spot.node for arg in test.args if arg.spot and truth(arg) is None]
    values = [value for value in guard.values if value in open_ones or not isinstance(value, ast.Compare)]
    return guard if not values else values[0] if len(values) == 1 else ast.BoolOp(guard.op, values)


def _first_time(spot: Spot) -> str:
    """`passed`, under `if not gate.passed:` whose block sets that flag: it pays for passing."""
    for block in ast.walk(spot.frame.definition.node):
        if isinstance(block, ast.If) and block.test is spot.guard:
            for line in ast.walk(block):
                for test in getattr(block.test, "values", [block.test]):
                    if flag := _flag_set(test, line):
                        return flag
    return ""


def _flag_set(test: ast.expr, line: ast.AST) -> str:
    match test, line:
        case ast.UnaryOp(ast.Not(), flag), ast.Assign([target], ast.Constant(True | 1)):
            return condition_name(flag) if ast.unparse(flag) == ast.unparse(target) else ""
        case ast.Compare(_, [ast.NotIn()], [seen]), ast.Call(ast.Attribute(kept, "add" | "append")):
            return condition_name(seen) if ast.unparse(seen) == ast.unparse(kept) else ""
    return ""


def condition_name(node: ast.AST) -> str:
    match node:
        case ast.UnaryOp(ast.Not(), operand):
            return f"not_{condition_name(operand)}"
        case ast.Name(name) | ast.Attribute(attr=name):
            return words.identifier(name)
        case ast.BoolOp(values=values):
            telling = (value for value in values if not ast.unparse(value).endswith(" is not None"))
            # `not paused and landed` pays for landing.
            return condition_name(min(telling, key=lambda v: isinstance(v, ast.UnaryOp), default=values[0]))
        case ast.Call(ast.Name(name)) if words.names_question(name):
            return words.identifier(name)
        case ast.Compare(
            ast.Call(ast.Attribute(attr="norm"), [ast.BinOp(one, ast.Sub(), other)]), [ast.Lt() | ast.LtE()]
        ) if all(ends := [next(_subjects(end), "") for end in (one, other)]):
            return "_near_".join(ends)
        case ast.MatchValue(value):
            return _constant_name(value) or f"case_{words.identifier(ast.unparse(value))}"
        case ast.Compare(left, [op, *_], [right, *_]):
            subjects = [next(_subjects(side), "") for side in (left, right)]
            if isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
                is_less = isinstance(op, ast.Lt | ast.LtE)
                if not subjects[0] and words.is_time_limit(ast.unparse(node)) and not is_less:
                    return "time_limit"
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
            if name not in MACHINERY and not words.is_total(name):
                yield words.identifier(name.lower() if name.isupper() else name)
        case ast.Subscript(value):
            yield from _subjects(value)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _subjects(child)
