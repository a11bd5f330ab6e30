"""Recognise one quantity after the step less the same quantity before it."""

import ast
from collections.abc import Mapping, Sequence

from rewardlint.terms import words
from rewardlint.terms.flow.graph import Sym, settle
from rewardlint.terms.outline.anatomy import Factor, dissect, varies

Remembered = Mapping[str, Sequence[Sym]]
# Two uses of one quantity whose weights differ by more than a discount could are two terms.
LEAST_GAMMA = 0.8
_POTENTIALS = {"phi", "potential", "pot"}


def changed_quantity(first: Sym, second: Sym, remembered: Remembered) -> str | None:
    """The name of the quantity, which may be empty, if the two are its values at two moments."""
    one, other = _unscaled(first), _unscaled(second)
    if one.core is other.core or not (varies(one.core) or varies(other.core)):
        return None
    names = [
        [sym.name for sym in side.trail if sym.op in ("read", "same") and sym.name] for side in (one, other)
    ]
    stems = [[stem for name in side if (stem := words.timeless(name))] for side in names]
    is_timed = any(words.names_moment(name) for side in names for name in side)
    is_potential = all(any(_POTENTIALS & set(words.words(name)) for name in side) for side in names)
    shared = [stem for stem in stems[0] if stem in stems[1]]
    is_same = (
        is_potential
        or (is_timed and (shared or not (stems[0] and stems[1])))
        or (_texts(one) & _texts(other) and _weigh_alike(first, second))
        or _is_kept(one, other, remembered)
        or _is_kept(other, one, remembered)
        or (shared and _inputs(one) & _inputs(other))
    )
    return next(iter([*shared, *stems[0], *stems[1]]), "") if is_same else None


def written_sign(sym: Sym) -> float:
    """Positive if a value has the sign of the first named quantity in it, negative if the opposite."""
    named = next((step for step in _unscaled(sym).trail if step.op == "read" and step.name), sym)
    return dissect(sym).weight * dissect(named).weight


def _weigh_alike(first: Sym, second: Sym) -> bool:
    low, high = sorted(abs(dissect(side).weight) for side in (first, second))
    return low >= LEAST_GAMMA * high


def _unscaled(sym: Sym) -> Factor:
    """A value without its discount, weight or gate, and every name that it goes by on the way."""
    trail = dissect(sym).trail
    core = trail[-1]
    varying = [arg for arg in core.args if varies(arg)] if core.op in ("mul", "div") else []
    if len(varying) != 1:
        return Factor(core, trail)
    inner = _unscaled(varying[0])
    return Factor(inner.core, trail + inner.trail)


def _texts(factor: Factor) -> set[str]:
    """How it is computed, wherever the same words would mean the same quantity."""
    texts = set()
    for sym in factor.trail:
        if sym.spot and sym.op != "set" and not sym.spot.turns and not isinstance(sym.spot.node, ast.Name):
            text = ast.unparse(sym.spot.node)
            if sym.via == "call" or "self." in text or "env." in text:
                texts.add(text)
        if sym.via in ("call", "object"):
            # Inside a helper, the same words may stand for different arguments.
            break
    return texts


def _inputs(factor: Factor) -> set[str]:
    """The attributes that the arguments of a helper come from."""
    call = next((sym for sym in factor.trail if sym.via == "call" and sym.spot), None)
    found: set[str] = set()
    for argument in call.key if call else ():
        trail = dissect(argument).trail
        found.update(words.timeless(sym.name) for sym in trail if sym.op == "read")
    return found - {"", "self"}


def _is_kept(now: Factor, before: Factor, remembered: Remembered) -> bool:
    """Whether `before` is an attribute in which the step leaves `now` for the next one."""
    kept = [value for sym in before.trail if sym.via == "attribute" for value in remembered.get(sym.name, ())]
    return any(settle(value) in now.trail or _texts(Factor(value, [value])) & _texts(now) for value in kept)
