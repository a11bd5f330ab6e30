"""Take `terminated` apart into the conditions that can make it true."""

import ast
from dataclasses import dataclass, field
from functools import cached_property

from rewardlint.evidence.terms import EndingCondition
from rewardlint.terms import words
from rewardlint.terms.flow.expressions import truth
from rewardlint.terms.flow.graph import Spot, Sym, options_of, outcomes, settle
from rewardlint.terms.flow.layers import Flow
from rewardlint.terms.outline.phrases import stated

# A longer condition is cut, and told from its like by its line.
MAX_CHARACTERS = 72


@dataclass(eq=False)
class Cause:
    """One condition, or else several ways for a flag to have its value. With neither, it cannot be told."""

    condition: EndingCondition | None = None
    # Assignments, of which the last to have happened decides.
    assignments: dict[Sym, "Cause"] = field(default_factory=dict)
    # Operands, of which the first to have the value beside it decides. The last needs no looking at.
    operands: list[tuple[Sym, bool, "Cause"]] = field(default_factory=list)
    # The assignments that can be seen to end an episode, and by which value, if any.
    proofs: dict[Sym, Sym | None] = field(default_factory=dict)

    @cached_property
    def is_time_limit(self) -> bool:
        conditions = self.conditions()
        return bool(conditions) and all(words.is_time_limit(each.cause) for each in conditions)

    def below(self) -> list["Cause"]:
        found: dict[Cause, None] = {}
        pending = [self]
        while pending:
            if (cause := pending.pop()) not in found:
                found[cause] = None
                pending += reversed([*cause.assignments.values(), *(c for _, _, c in cause.operands)])
        return list(found)

    def conditions(self) -> list[EndingCondition]:
        """Each different condition, at the first place that has it."""
        found: dict[str, EndingCondition] = {}
        for cause in self.below():
            if cause.condition:
                found.setdefault(cause.condition.cause, cause.condition)
        return list(found.values())


def ending_causes(flow: Flow) -> Cause:
    root = _Causes(flow).of(flow.endings[-1], True) if flow.endings else Cause()
    # Only a time limit gives way to another ending, so without one there is less to note.
    has_time_limit = any(words.is_time_limit(each.cause) for each in root.conditions())
    for cause in root.below():
        if has_time_limit:
            cause.operands = _time_limit_last(cause.operands)
        else:
            cause.proofs = {}
    return root


def _time_limit_last(operands: list[tuple[Sym, bool, Cause]]) -> list[tuple[Sym, bool, Cause]]:
    """`or` does not read what follows a time limit that holds, so that is noted where it was computed."""
    limits = [each for each in operands[:-1] if each[2].is_time_limit]
    others = [(_test_of(at) or at, value, cause) for at, value, cause in operands if not cause.is_time_limit]
    return [*others, *(each for each in operands if each[2].is_time_limit)] if limits else operands


def _test_of(sym: Sym) -> Sym | None:
    """The comparison that a flag holds the result of."""
    while sym.op in ("read", "set"):
        sym = sym.args[0]
    return sym if sym.op == "test" and sym.spot else None


class _Causes:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._found: dict[tuple[Sym, bool], Cause] = {}

    def of(self, sym: Sym, value: bool, place: Spot | None = None) -> Cause:
        """Why `sym` has this truth value. `place` is the nearest line, for a value that has none."""
        key = (sym, value)
        if key in self._found:
            return self._found[key]
        place = place if sym.op == "set" and sym.via == "argument" else sym.spot or place
        if sym.op in ("either", "carried"):
            # A flag that a loop carries is made of itself, so it must exist before its parts.
            cause = self._found[key] = Cause()
            cause.assignments = self._assignments(sym, value)
            tests = {option: _test_of(option) for option in cause.assignments if value}
            cause.proofs = {option: test for option, test in tests.items() if test or truth(option)}
            return cause
        cause = self._open(sym, value, place)
        return self._found.setdefault(key, cause) if sym.spot else cause

    def _open(self, sym: Sym, value: bool, place: Spot | None) -> Cause:
        node = sym.spot.node if sym.spot else None
        if sym in self._flow.handed_on:
            return self.of(self._flow.handed_on[sym], value)
        if (known := truth(sym)) is not None and sym.op == "known":
            branch = place.branch if place and known is value else None
            return self.of(*branch) if branch else Cause()
        if sym.op in ("read", "set", "same") or (sym.op == "test" and sym.name == "bool"):
            return self._named(sym, value, place, self.of(sym.args[0], value, place))
        if sym.op == "test" and len(sym.args) == 1 and sym.args[0].spot is sym.spot:
            return self.of(sym.args[0], value, place)
        if sym.name == "where" and sym.op in ("add", "mul") and sym.key[0].key[0]:
            # A reset marks its rows again, and those had ended already.
            return self.of(sym.key[2], value, place)
        if sym.op == "test" and (isinstance(node, ast.UnaryOp) or sym.name == "logical_not"):
            return self.of(sym.args[0], not value, place)
        if sym.op == "test" and isinstance(node, ast.Compare) and (is_set := _asks_if_set(sym)) is not None:
            return self.of(sym.args[0], value is is_set, place)
        if sym.op == "item" and isinstance(sym.key, int) and not _is_subscript(place):
            # Unpacked from a table or a simulator, which does not say why.
            return Cause()
        is_any, operands = self._operands(sym)
        open_ones = [operand for operand in operands if truth(operand) is None]
        causes = [self.of(operand, value, place) for operand in open_ones]
        if len(causes) == 1:
            return causes[0]
        if causes and is_any is value and all(noted := [_noted(operand) for operand in open_ones]):
            return Cause(operands=[(at, value, c) for at, c in zip(noted, causes, strict=True) if at])
        # In `(won or lost) and not paused` all must hold, and only one part tells endings apart.
        main = [c for o, c in zip(open_ones, causes, strict=True) if not _is_veto(o)]
        is_vetoed = value and not is_any and len(main) == 1 and len(main[0].conditions()) > 1
        return main[0] if is_vetoed else _single(place, value)

    def _operands(self, sym: Sym) -> tuple[bool, list[Sym]]:
        """Whether one true operand is enough, as in `or`; and the operands, if it is `or` or `and` at all."""
        if sym.name == "where" and sym.op in ("add", "mul") and truth(sym.key[1]):
            return True, [sym.key[0].args[0], sym.key[2]]
        if sym.spot and isinstance(sym.spot.node, ast.BoolOp):
            return isinstance(sym.spot.node.op, ast.Or), list(sym.args)
        if sym.name in ("bitor", "logical_or", "bitand", "logical_and") and sym.op != "known":
            return sym.name.endswith("or"), list(sym.args)
        if sym.op == "test" and sym.name in ("any", "all") and settle(sym.args[0]).op == "box":
            return sym.name == "any", list((self._flow.memory.entries(sym.args[0]) or {}).values())
        return False, []

    def _assignments(self, choice: Sym, value: bool) -> dict[Sym, Cause]:
        options = options_of(choice)
        found = {option: self.of(option, value) for option in options}
        denials = [o.spot.branch for o in options if truth(o) is (not value) and o.spot and o.spot.branch]
        for option in options:
            if option.args and option.args[0].op == "known" and truth(option) is None:
                # What an earlier step left in an attribute.
                found[option] = Cause()
            if truth(option) is value and option.spot and denials:
                test, taken = denials[-1]
                if option.spot.branch is None or option.spot.branch == (test.spot and test.spot.branch):
                    # As in `if alive: return False`, then `return True`.
                    found[option] = self.of(test, not taken)
        return found

    def _named(self, read: Sym, value: bool, place: Spot | None, inner: Cause) -> Cause:
        """The author's own name is better than the formula, unless it hides different endings."""
        node = read.spot.node if read.spot else None
        if read.op != "read" or not isinstance(node, ast.Name | ast.Attribute | ast.Call):
            return inner
        conditions = inner.conditions()
        if truth(read) is not None or words.is_ending_flag(read.name):
            return inner
        if len(conditions) > 1 and not (words.names_outcome(read.name) or _is_predicate(read)):
            return inner
        named = _single(place, value).conditions()[0]
        return Cause((conditions or [named])[0].model_copy(update={"cause": named.cause}))


def _is_veto(operand: Sym) -> bool:
    return bool(operand.spot and isinstance(operand.spot.node, ast.UnaryOp))


def _is_subscript(place: Spot | None) -> bool:
    return bool(
        place and isinstance(place.node, ast.Subscript) and isinstance(place.node.slice, ast.Constant)
    )


def _is_predicate(read: Sym) -> bool:
    """Whether it calls a helper that is asked about several things, whose insides are not about ending."""
    assert read.spot
    call, caller = read.spot.node, read.spot.frame.definition.node
    if not isinstance(call, ast.Call):
        return False
    calls = (
        n for n in ast.walk(caller) if isinstance(n, ast.Call) and ast.dump(n.func) == ast.dump(call.func)
    )
    return len(set(map(ast.dump, calls))) > 1


def _single(place: Spot | None, value: bool) -> Cause:
    if place is None or not isinstance(place.node, ast.expr | ast.pattern | ast.AugAssign):
        return Cause()
    text, location = stated(place.node, value), place.location
    if len(text) > MAX_CHARACTERS:
        text = f"{text[:MAX_CHARACTERS].rstrip()}... (line {location.line})"
    return Cause(EndingCondition(cause=text, file=location.file, line=location.line))


def _asks_if_set(test: Sym) -> bool | None:
    """True for `reason is not None` and False for `reason == ""`, where branches assign the reason."""
    assert test.spot and isinstance(test.spot.node, ast.Compare)
    options = outcomes(test.args[0])
    empty = settle(test.args[1]).value
    if (
        len(test.args) > 2
        or len(options) < 2
        or not (empty is None or (isinstance(empty, str) and not empty))
    ):
        return None
    is_choice = all(truth(option) or option.value is empty for option in options)
    return isinstance(test.spot.node.ops[0], ast.IsNot | ast.NotEq) if is_choice else None


def _noted(sym: Sym) -> Sym | None:
    """The same value, at a place where it can be recorded."""
    while sym.op == "set" or (sym.op == "read" and sym.spot is None):
        sym = sym.args[0]
    return sym if sym.spot and sym.op != "known" else None
