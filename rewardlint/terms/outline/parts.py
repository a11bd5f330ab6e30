"""Decide how far to open a reward's sums: down to what a person would list as its terms, and no further."""

from dataclasses import dataclass, field
from typing import Literal

from rewardlint.terms import words
from rewardlint.terms.flow.graph import Sym, settle
from rewardlint.terms.flow.layers import Flow
from rewardlint.terms.outline.anatomy import Anatomy, can_measure, dissect, is_timed_prize, is_zero, varies
from rewardlint.terms.outline.differences import changed_quantity
from rewardlint.terms.outline.keys import Keys
from rewardlint.terms.outline.spine import SQUASHES, spine_of

Kind = Literal["term", "sum", "neg", "set", "either", "times", "over", "adjust"]


@dataclass(eq=False, repr=False)
class Part:
    """A piece of the reward that is linear in the terms. An empty sum is zero."""

    kind: Kind
    sym: Sym
    children: list["Part"] = field(default_factory=list)
    # The factor of "times" and "over"; the value that an "adjust" was applied to.
    operand: Sym | None = None

    def below(self) -> list["Part"]:
        """This part and all inside it, in the order in which they are written."""
        found: dict[Part, None] = {}
        pending = [self]
        while pending:
            part = pending.pop()
            if part not in found:
                found[part] = None
                pending.extend(reversed(part.children))
        return list(found)

    def terms(self) -> list[Sym]:
        return [part.sym for part in self.below() if part.kind == "term"]

    def has_layer(self) -> bool:
        return any(part.sym.op == "layer" for part in self.below())


class Splitter:
    def __init__(self, flow: Flow, keys: Keys) -> None:
        self._flow, self._keys = flow, keys
        self._parts: dict[Sym, Part] = {}
        self._spine = spine_of(flow.reward)

    def part(self, sym: Sym) -> Part:
        if sym not in self._parts:
            if sym.op == "carried":
                # A loop's running sum is made of itself, so it must exist before its children.
                self._parts[sym] = Part("either", sym)
                self._parts[sym].children = [self.part(option) for option in sym.args]
            else:
                self._parts.setdefault(sym, self._open(sym) or Part("term", sym))
        return self._parts[sym]

    def _open(self, sym: Sym) -> Part | None:
        """None if the value is one term."""
        if sym.op == "known":
            return Part("sum", sym) if is_zero(sym) else None
        if sym.op in ("set", "layer", "either"):
            return Part("either" if sym.op == "either" else "set", sym, [self.part(arg) for arg in sym.args])
        if sym.op == "sub" and changed_quantity(sym.args[0], sym.args[1], self._flow.remembered) is not None:
            return None
        if is_timed_prize(sym):
            return None
        opened: Part | None = None
        if sym.op in ("add", "sub"):
            left, right = (self.part(arg) for arg in sym.args)
            opened = Part("sum", sym, [left, right if sym.op == "add" else Part("neg", sym, [right])])
        elif sym.op in ("read", "same", "neg"):
            opened = Part("neg" if sym.op == "neg" else "sum", sym, [self.part(sym.args[0])])
            if sym.op == "read" and self._is_one_term(sym, opened):
                return None
        elif sym.op in ("mul", "div"):
            opened = self._open_product(sym)
        elif sym.op == "other":
            opened = self._open_function(sym)
        if opened is None or sym.spot is None or opened.has_layer():
            return opened
        terms = opened.terms()
        is_better_here = len(terms) == 1 and terms[0].spot is None and terms[0].op in ("known", "item")
        return None if is_better_here or not all(map(can_measure, terms)) else opened

    def _is_one_term(self, read: Sym, opened: Part) -> bool:
        terms = opened.terms()
        if not terms or opened.has_layer():
            return False
        anatomies = [dissect(term) for term in terms]
        cores = [anatomy.trail[-1] for anatomy in anatomies]
        if read.via == "attribute" and any(core.op == "known" and core.name == read.name for core in cores):
            # State that is built on its own last value.
            return True
        if self._spine.get(read) == "running" or (len(terms) > 1 and self._is_the_sum(read, opened)):
            return False
        key = self._keys.of(read)
        if key and key.is_term and all(self._keys.of_term(term) in (None, key) for term in terms):
            return True
        if words.is_total(read.name):
            # As in `pay("speed", value)`, where the call gives the name.
            is_tagged = read.via == "argument" and read.spot is not None and read.spot.tag is not None
            return is_tagged and len(terms) == 1 and not any(term.spot and term.spot.tag for term in terms)
        if len(terms) == 1:
            return True
        if words.is_subtotal(read.name):
            return False
        if all(anatomy.is_constant for anatomy in anatomies) and any(
            p.kind == "either" for p in opened.below()
        ):
            return False
        is_named = [_is_named(anatomy) for anatomy in anatomies]
        listed = sum(named and _stands_alone(a) for named, a in zip(is_named, anatomies, strict=True))
        return listed < 2 and not (words.names_payment(read.name) and all(is_named))

    def _open_product(self, sym: Sym) -> Part | None:
        left, right = sym.args
        for inner, factor in [(left, right), (right, left)][: 2 if sym.op == "mul" else 1]:
            part, scale = self.part(inner), dissect(factor)
            is_reward = self._is_reward(inner) or self._is_scaled_sum(sym, part, factor)
            if (
                inner.op == "mask"
                or not can_measure(factor)
                or not (is_reward or (not scale.varies and self._is_list(part)))
            ):
                continue
            if sym.op == "div" and scale.varies and (len(part.terms()) > 1 or part.has_layer()):
                return Part("adjust", sym, [part], inner)
            return Part("times" if sym.op == "mul" else "over", sym, [part], factor)
        return None

    def _is_scaled_sum(self, product: Sym, part: Part, factor: Sym) -> bool:
        """Whether the reward is a list of terms times something that changes, such as a discount."""
        if product not in self._spine or self._is_list(self.part(factor), 1):
            return False
        anatomies = [dissect(term) for term in part.terms()]
        if any(anatomy.is_constant and abs(anatomy.weight) == 1 for anatomy in anatomies):
            # `speed * (1 - 0.1 * slip)` is a speed with a discount.
            return False
        paying = [anatomy for anatomy in anatomies if not anatomy.is_constant]
        is_listed = all(_stands_alone(a) or _is_named(a) for a in paying) and any(map(_stands_alone, paying))
        return len(paying) > 2 or (len(paying) == 2 and is_listed)

    def _open_total(self, sym: Sym) -> Part | None:
        """`np.sum(sales - orders - holding)` has three terms, each of which is an array's total."""
        part = self.part(sym.args[0])
        if self._flow.signature.has_rows or any(inner.operand for inner in part.below()):
            return None
        formulas = [term for term in part.terms() if dissect(term).trail[-1].op == "mul" and varies(term)]
        is_list = len(formulas) == len(part.terms()) > 2
        return Part("sum", sym, [part]) if is_list or self._spine.get(sym.args[0]) == "running" else None

    def _open_function(self, sym: Sym) -> Part | None:
        if sym.name == "sum" and len(sym.args) == 1 and (total := self._open_total(sym)):
            return total
        candidates = []
        for arg in sym.args:
            if arg.op != "box" and can_measure(arg):
                part = self.part(arg)
                is_sum = len(part.terms()) > 1 or part.has_layer()
                if sym.name in SQUASHES:
                    is_total = self._is_reward(arg) or self._is_list(part, 1)
                else:
                    # `exp(-cost)` or `norm(result)` is a term, however many addends are inside.
                    is_total = part.has_layer() or (words.names_reward(arg.name) and self._is_reward(arg))
                if is_sum and is_total:
                    candidates.append(Part("adjust", sym, [part], arg))
        return candidates[0] if len(candidates) == 1 else None

    def _is_reward(self, sym: Sym) -> bool:
        """Whether a value is the reward so far, or a named share of it with several terms."""
        part = self.part(sym)
        if part.kind == "term" or part.has_layer():
            return part.kind != "term"
        if self._spine.get(sym) == "running" or (len(part.terms()) > 1 and self._is_the_sum(sym, part)):
            return True
        while sym.op in ("same", "neg") and not sym.name:
            sym = sym.args[0]
        if len(part.terms()) > 1:
            # `r` is as often a radius or a position.
            is_payment = words.names_payment(sym.name) and sym.name != "r"
            is_whole = part.kind == "adjust" or is_payment or sym.name == "sum"
            return is_whole or (bool(sym.name) and words.is_total(sym.name) and self._is_list(part, 1))
        return words.names_reward(sym.name) and words.is_total(sym.name) and sym.name != "r"

    def _is_the_sum(self, sym: Sym, part: Part) -> bool:
        """Whether a value with several addends is the reward's own sum, whatever it is called."""
        standing = self._spine.get(sym)
        if standing is None or self._is_state(sym, part):
            return False
        if standing != "near" or sym.via == "attribute":
            # An attribute that the reward only reads is more often a quantity than a list of terms.
            return standing != "near"
        core = dissect(sym).trail[-1]
        is_product = core.op in ("mul", "div") and not any(arg in self._spine for arg in core.args)
        if is_product and not words.is_vague(sym.name):
            # Such as a bill, which is a price that changes times an amount.
            return False
        anatomies = [dissect(term) for term in part.terms()]
        if len(anatomies) > 2:
            return any(_stands_alone(anatomy) or _is_named(anatomy) for anatomy in anatomies)
        if any(anatomy.is_constant and not anatomy.conditions for anatomy in anatomies):
            return False
        # `price - entry` is one quantity, and `reach + hold` are two.
        is_difference = any(inner.kind == "neg" and inner.sym.op == "sub" for inner in part.below())
        return any(map(_stands_alone, anatomies)) or (all(map(_is_named, anatomies)) and not is_difference)

    def _is_state(self, sym: Sym, part: Part) -> bool:
        """Whether a sum is the next value of an attribute that is in it, as `0.7 * self.heat + load` is."""
        cores = (factor.core for term in part.terms() for factor in dissect(term).quantities)
        kept = (
            value
            for core in cores
            if core.op == "known"
            for value in self._flow.remembered.get(core.name, ())
        )
        return any(settle(value) is settle(sym) for value in kept)

    def _is_list(self, part: Part, enough: int = 2) -> bool:
        """Whether an unnamed sum lists terms, unlike `x**2 + y**2` or `1 - cosine`."""
        anatomies = [dissect(term) for term in part.terms()]
        alone = sum(map(_stands_alone, anatomies))
        if len(anatomies) < 2 or alone >= 2:
            return len(anatomies) >= 2
        if any(anatomy.is_constant for anatomy in anatomies):
            return False
        return alone >= enough or (all(map(_is_named, anatomies)) and (alone > 0 or len(anatomies) > 2))


def _is_named(anatomy: Anatomy) -> bool:
    """Whether it has a variable, a key or a function to itself."""
    first = anatomy.trail[0]
    if first.op == "mul":
        return any(words.names_payment(f.trail[0].name) for f in anatomy.quantities) or bool(
            first.spot and first.spot.turns
        )
    return first.op == "read" and (first.via != "attribute" or words.names_payment(first.name))


def _stands_alone(anatomy: Anatomy) -> bool:
    """Whether it looks like a term in its own right: it has a weight, a condition or the name of one."""
    is_weighted = anatomy.has_weight and bool(anatomy.quantities or anatomy.gates or anatomy.branches)
    names = (sym for sym in anatomy.trail if sym.op == "read")
    return is_weighted or any(words.names_payment(sym.name) or sym.via == "object" for sym in names)
