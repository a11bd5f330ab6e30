"""Take one term apart: a constant weight, the gates that switch it on, and the quantities it pays for."""

import ast
from dataclasses import dataclass, field

import numpy as np

from rewardlint.terms import words
from rewardlint.terms.flow.graph import UNKNOWN, Change, Spot, Sym, outcomes

_HINGES = {"max", "min", "maximum", "minimum", "clip", "clamp", "relu"}
_CLOCKS = {"step", "steps", "time", "elapsed"}
_KEEP_ZERO = {"pow", "power", "square", "abs", "absolute", "sqrt", "sum", "tanh", "int"}


@dataclass
class Factor:
    """One factor of a product, and the names and assignments through which it was reached."""

    core: Sym
    trail: list[Sym]
    # The trails of the products that it is inside, short of the whole term's.
    outer: tuple[Sym, ...] = ()


@dataclass
class Anatomy:
    weight: float = 1.0
    has_weight: bool = False
    # From the whole term down to its first product.
    trail: list[Sym] = field(default_factory=list)
    constants: list[Factor] = field(default_factory=list)
    gates: list[Factor] = field(default_factory=list)
    quantities: list[Factor] = field(default_factory=list)
    divisors: list[Factor] = field(default_factory=list)
    # Choices between this term and zero.
    branches: list[Sym] = field(default_factory=list)

    @property
    def is_constant(self) -> bool:
        return not self.quantities and not self.divisors

    @property
    def varies(self) -> bool:
        return any(varies(factor.core) for factor in (*self.quantities, *self.divisors))

    @property
    def conditions(self) -> list[Sym]:
        """What must all be other than zero for the term to have been computed in earnest."""
        hinged = [f for f in self.quantities if is_hinge(f.core)]
        return [*self.branches, *(_recordable(factor) for factor in (*self.gates, *hinged))]


def dissect(sym: Sym) -> Anatomy:
    anatomy = Anatomy()
    _gather(sym, anatomy, anatomy.trail, ())
    return anatomy


def _gather(sym: Sym, anatomy: Anatomy, trail: list[Sym], outer: tuple[Sym, ...]) -> None:
    while True:
        trail.append(sym)
        inner = _only_source(sym)
        if inner is None or inner in trail:
            break
        if sym.op == "neg" or (sym.op == "sub" and inner is sym.args[1]):
            anatomy.weight = -anatomy.weight
        if sym.op == "either":
            anatomy.branches.append(sym)
        sym = inner
    factor = Factor(sym, trail, outer)
    inside = () if trail is anatomy.trail else (*outer, *trail)
    if sym.op in ("mul", "div"):
        _gather(sym.args[0], anatomy, [], inside)
        if sym.op == "mul":
            _gather(sym.args[1], anatomy, [], inside)
        elif (below := dissect(sym.args[1])).is_constant and below.weight and not below.conditions:
            anatomy.weight /= below.weight
        else:
            anatomy.divisors.append(Factor(sym.args[1], below.trail))
        anatomy.has_weight |= sym.op == "div" and not anatomy.divisors
    elif (value := constant(sym)) is not None:
        anatomy.weight *= value
        anatomy.has_weight = True
        anatomy.constants.append(factor)
    else:
        (anatomy.gates if is_gate(factor) else anatomy.quantities).append(factor)


def _only_source(sym: Sym) -> Sym | None:
    """The one value that this one is, but for its sign or for being zero instead."""
    if sym.op in ("read", "set", "same", "neg") or (sym.op == "mask" and sym.key[1]):
        return sym.args[0]
    if sym.op in ("either", "add", "sub"):
        paying = [arg for arg in sym.args if not is_zero(arg)]
        return paying[0] if len(paying) == 1 else None
    return None


def _recordable(factor: Factor) -> Sym:
    """The outermost place where a factor can be recorded, which costs the least to reach."""
    places = (sym for sym in factor.trail if sym.op == "mask" or (sym.spot and sym.op != "set"))
    return next(places, factor.core)


def constant(sym: Sym) -> float | None:
    value = sym.value
    if sym.op != "known" or sym.change is Change.EVERY_STEP:
        return None
    is_setting = sym.key is not UNKNOWN or words.names_payment(sym.name) or words.names_weight(sym.name)
    if sym.change is Change.BETWEEN_EPISODES and not is_setting:
        # Such as a wind that `reset` draws: its value today is no weight.
        return None
    if isinstance(value, bool | np.bool_):
        return float(value) if sym.change is Change.NEVER else None
    return float(value) if isinstance(value, int | float | np.integer | np.floating) else None


def is_zero(sym: Sym) -> bool:
    """Whether it is a zero written as such. A weight that is set to zero still makes a term."""
    while sym.op in ("read", "set", "same", "neg"):
        sym = sym.args[0]
    is_literal = sym.op == "known" and sym.name in ("", "absent") and sym.change is Change.NEVER
    return is_literal and (sym.value is None or constant(sym) == 0)


def is_gate(factor: Factor) -> bool:
    options = [_uncast(option) for option in outcomes(factor.core)]
    tests = [o for o in options if o.op in ("test", "mask") or isinstance(o.value, bool | np.bool_)]
    if tests and all(o in tests or o.op == "known" for o in options):
        return True
    names = [words.words(sym.name) for sym in factor.trail]
    return any(name and name[0] in ("is", "has") for name in names)


def _uncast(sym: Sym) -> Sym:
    while sym.op in ("read", "set", "same"):
        sym = sym.args[0]
    return sym


def is_hinge(sym: Sym, depth: int = 0) -> bool:
    """Whether it is written to be zero until something happens, like `max(0, x - limit)` or a count."""
    sym = _uncast(sym)
    if depth > 8:
        return False
    if sym.op in ("either", "carried"):
        return any(is_zero(option) or is_hinge(option, depth + 4) for option in sym.args)
    if sym.op == "add":
        return all(is_zero(arg) or is_hinge(arg, depth + 1) for arg in sym.args)
    if sym.op in ("mul", "div"):
        return any(is_hinge(arg, depth + 1) for arg in sym.args[: 2 if sym.op == "mul" else 1])
    if sym.op != "other" or not sym.args:
        return sym.op in ("test", "mask")
    if sym.name in _HINGES and any(map(is_zero, sym.args)):
        return True
    counts = sym.name in ("len", "count", "count_nonzero") or (
        sym.name == "sum" and _uncast(sym.args[0]).op == "other"
    )
    return counts or (sym.name in _KEEP_ZERO | _HINGES and is_hinge(sym.args[0], depth + 1))


def is_timed_prize(sym: Sym) -> bool:
    """Whether it is a prize that shrinks with the time taken, like `1 - 0.9 * steps / limit` on arrival."""
    node = sym.spot.node if sym.op == "sub" and sym.spot and sym.spot.guard else None
    if not (isinstance(node, ast.BinOp) and isinstance(node.left, ast.Constant)):
        return False
    return bool(_CLOCKS & set(words.words(ast.unparse(node.right))))


def varies(sym: Sym) -> bool:
    """Whether, conditions aside, it reads something that changes during an episode."""
    seen, pending = {sym}, [sym]
    while pending:
        sym = pending.pop()
        if sym.op == "test" or isinstance(sym.value, bool | np.bool_):
            continue
        if sym.change is Change.EVERY_STEP:
            return True
        fresh = set(sym.args if sym.op != "known" else ()) - seen
        seen |= fresh
        pending.extend(fresh)
    return False


def can_measure(sym: Sym) -> bool:
    if sym.spot is not None and sym.op not in ("set", "box"):
        return True
    if sym.op in ("known", "item") and sym.key is not UNKNOWN and sym.args and sym.args[0].spot:
        return True
    if sym.op == "known":
        return constant(sym) is not None or is_zero(sym)
    is_derived = sym.op in ("read", "set", "either", "same", "neg", "add", "sub", "mul", "div", "mask")
    return sym.op == "layer" or (is_derived and all(map(can_measure, sym.args)))


def origin(sym: Sym) -> Spot | None:
    """Where a person would go to change a term."""
    anatomy = dissect(sym)
    best = None
    for step in anatomy.trail:
        is_given = step.op == "set" and step.via == "argument"
        best = step.spot if step.spot and not is_given else best
        if step.op == "read" and not words.names_payment(step.name) and step.spot and not step.spot.turns:
            # A helper that only measures something, or a piece of state, is not the term.
            is_state = step.via == "attribute" and not anatomy.has_weight
            if is_state or (
                step.via == "call" and step.name and not anatomy.has_weight and not anatomy.branches
            ):
                return best
    core = anatomy.trail[-1]
    if core.op == "either":
        options = (origin(option) for option in core.args if option.op == "set" and not is_zero(option))
        return next(options, None) or best
    if core.op in ("mul", "div") and _is_generic(core, anatomy):
        paid_for = max(reversed(core.args), key=lambda arg: len((a := dissect(arg)).quantities + a.gates))
        return origin(paid_for) or best
    return best


def _is_generic(product: Sym, anatomy: Anatomy) -> bool:
    """Whether a product is the one line that weights every term."""
    given = any(s.op == "set" and s.via == "argument" for f in anatomy.constants for s in f.trail)
    held = any(s.via == "object" or s.via == "call" for f in anatomy.quantities for s in f.trail[:1])
    has_literal = any(f.core.spot and len(f.trail) == 1 for f in anatomy.constants)
    if product.spot is None:
        return True
    is_looped = bool(product.spot.turns) and not has_literal
    return is_looped or (given and held) or (given and product.spot.tag is not None)


def expression(spot: Spot | None) -> str | None:
    if spot is None or isinstance(spot.node, ast.FunctionDef | ast.Lambda):
        return None
    return ast.unparse(spot.node)
