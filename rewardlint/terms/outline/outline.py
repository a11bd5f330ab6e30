"""List a reward's terms, each with its name, its line and what its formula shows."""

import itertools
import textwrap
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

from rewardlint.evidence.terms import UNEXPLAINED, Term
from rewardlint.terms import words
from rewardlint.terms.flow.graph import Change, Spot, Sym, settle
from rewardlint.terms.flow.layers import Flow
from rewardlint.terms.outline.anatomy import Anatomy, can_measure, dissect, expression, is_hinge, origin
from rewardlint.terms.outline.differences import changed_quantity, written_sign
from rewardlint.terms.outline.keys import Keys
from rewardlint.terms.outline.naming import given_name, term_label
from rewardlint.terms.outline.parts import Part, Splitter
from rewardlint.terms.outline.related import frozen_attributes, related_lines
from rewardlint.terms.outline.spine import CLIPS


@dataclass
class Outline:
    root: Part
    terms: dict[str, Term] = field(default_factory=dict)
    # Several parts share a name where they are one term written in several places.
    names: dict[Part, str] = field(default_factory=dict)
    # What must be other than zero for a part that pays nothing to count as reached; None if only pay counts.
    conditions: dict[Part, list[Sym] | None] = field(default_factory=dict)


@dataclass
class _Draft:
    part: Part
    term: Term
    # Drafts with the same name and identity are one term.
    identity: Any
    conditions: list[Sym] | None = None
    sign: float = 0.0


def outline(flow: Flow) -> Outline:
    keys = Keys(flow)
    result = Outline(Splitter(flow, keys).part(flow.reward))
    drafts = [
        _draft_term(part, scales, flow, keys) if part.kind == "term" else _draft_adjustment(part, flow)
        for part, scales in _walk(result.root)
    ]
    _pair_differences(drafts, flow)
    _join_step_pay(drafts, result.root)
    only = drafts[0] if len(drafts) == 1 else None
    if only and only.term.source == "code" and only.term.weight is None and not only.term.is_difference:
        name = given_name(dissect(only.part.sym).trail) or "reward"
        only.term = only.term.model_copy(update={"name": "reward" if words.is_vague(name) else name})
    chosen: dict[Any, str] = {}
    for draft in sorted(drafts, key=lambda draft: draft.term.is_adjustment):
        base = draft.term.name
        if (base, draft.identity) not in chosen:
            name = chosen[base, draft.identity] = unused_name(base, result.terms)
            result.terms[name] = draft.term.model_copy(update={"name": name})
        result.names[draft.part] = chosen[base, draft.identity]
        result.conditions[draft.part] = draft.conditions
    return result


def vector_terms(flow: Flow) -> list[Term]:
    """The entries of a vector reward, if the code lists them."""
    entries = flow.memory.entries(flow.reward.args[0]) or {}
    keys = Keys(flow)
    terms: dict[str, Term] = {}
    for index, entry in entries.items():
        term = _draft_term(Part("term", entry), [], flow, keys).term
        name = f"reward_{index}" if term.name == "reward" or settle(entry).op == "item" else term.name
        name = unused_name(name, terms)
        terms[name] = term.model_copy(update={"name": name})
    return list(terms.values())


def logged_terms(flow: Flow, group: str | None, wanted: Container[Any]) -> dict[Any, Term]:
    """What the source says of the entries of `info`, or of one dictionary in it, by their keys."""
    entries = flow.memory.known_entries(flow.memory.item(flow.info, group) if group else flow.info)
    keys = Keys(flow)
    drafts = {
        key: _draft_term(Part("term", entry), [], flow, keys)
        for key, entry in entries.items()
        if key in wanted
    }
    return {key: draft.term for key, draft in drafts.items() if draft.term.expression}


def why_whole(listed: Outline) -> str | None:
    """Why a reward that may have parts was found to have just one term."""
    parts = [part for part in listed.names if part.kind == "term"]
    if len({listed.names[part] for part in parts}) != 1 or (anatomy := dissect(parts[0].sym)).is_constant:
        return None
    term, cores = (
        listed.terms[listed.names[parts[0]]],
        [f.core for f in anatomy.quantities + anatomy.divisors],
    )
    if len(cores) > 1:
        why = "is a product of quantities that change"
    elif cores[0].op == "item" or cores[0].name == "index":
        why = "is taken from a table, or from code that could not be followed"
    elif cores[0].op == "other" and cores[0].change is Change.EVERY_STEP:
        why = "comes from code that could not be followed"
    elif cores[0].op == "other" and cores[0].name in ("sum", "average", "reduce"):
        why = "adds up values that the source does not list"
    elif not term.is_difference and " + " in (term.expression or ""):
        why = "reads as one quantity, with a sum inside it"
    else:
        return None
    shown = textwrap.shorten(term.expression or term.name, 60, placeholder=" ...")
    return f"`{shown}` on line {term.line} {why}"


def unused_name(base: str, taken: dict[str, Term]) -> str:
    names = itertools.chain([base], (f"{base}_{count}" for count in itertools.count(2)))
    return next(name for name in names if name not in taken and name != UNEXPLAINED)


def _walk(root: Part) -> list[tuple[Part, list[Part]]]:
    """Each term and adjustment, with the signs and factors that it is under."""
    found, seen = [], set()
    pending: list[tuple[Part, list[Part]]] = [(root, [])]
    while pending:
        part, scales = pending.pop()
        if part in seen:
            continue
        seen.add(part)
        if part.kind in ("term", "adjust"):
            found.append((part, scales))
        scales = [*scales, part] if part.kind in ("neg", "times", "over") else scales
        pending.extend((child, scales) for child in reversed(part.children))
    return found


def _draft_term(part: Part, scales: list[Part], flow: Flow, keys: Keys) -> _Draft:
    whole = part.sym
    for scale in reversed(scales):
        factor = (scale.operand,) if scale.operand else ()
        whole = Sym(
            "neg" if scale.kind == "neg" else "mul" if scale.kind == "times" else "div", (whole, *factor)
        )
    own, anatomy = dissect(part.sym), dissect(whole)
    place = origin(part.sym) or _step_of(flow, part)
    quantity = _difference(own, flow)
    key = keys.of_term(part.sym)
    name = term_label(own, anatomy.weight, place)
    if quantity is not None and not any(
        sym.op == "read" and not words.is_total(sym.name) for sym in own.trail
    ):
        is_named = any(sym.op == "read" and not words.is_total(sym.name) for sym in own.quantities[0].trail)
        name = name if is_named else _change_name(quantity)
    if key and not key.is_term and words.names_payment(name):
        key = None
    is_plain = any(not is_hinge(factor.core) for factor in anatomy.quantities) or not anatomy.weight
    conditions = anatomy.conditions if is_plain or not anatomy.conditions else None
    term = Term(
        name=key.name if key else name,
        source=key.source if key else "code",
        **(place.location.model_dump() if place else {}),
        expression=expression(place),
        weight=anatomy.weight + 0.0 if anatomy.has_weight else None,
        related=related_lines(anatomy, place),
        frozen=frozen_attributes(part.sym, place, flow.remembered),
        reached=False,
        written_to_vary=anatomy.varies,
        is_difference=quantity is not None,
    )
    is_measurable = conditions is not None and all(map(can_measure, conditions))
    return _Draft(
        part,
        term,
        (term.expression, term.weight, anatomy.weight),
        conditions if is_measurable else None,
        written_sign(whole),
    )


def _step_of(flow: Flow, part: Part) -> Spot | None:
    return part.sym.spot or flow.layers[0].start


def _difference(anatomy: Anatomy, flow: Flow) -> str | None:
    cores = [factor.core for factor in anatomy.quantities]
    if len(cores) != 1 or cores[0].op not in ("sub", "add"):
        return None
    first, second = cores[0].args
    is_opposed = (cores[0].op == "sub") == (written_sign(first) * written_sign(second) > 0)
    return changed_quantity(first, second, flow.remembered) if is_opposed else None


def _change_name(quantity: str) -> str:
    is_telling = "potential" in quantity or (words.names_payment(quantity) and not words.is_total(quantity))
    return quantity if is_telling else f"{quantity}_change" if quantity else "progress"


def _draft_adjustment(part: Part, flow: Flow) -> _Draft:
    sym = part.sym
    name = "normalisation" if sym.op == "div" else "clip" if sym.name in CLIPS else sym.name or "adjustment"
    place = sym.spot
    if name in ("index", "pow", "lmap"):
        name = "normalisation" if name == "lmap" else "adjustment"
    term = Term(
        name="_".join(words.words(name)) or "adjustment",
        source="code",
        **(place.location.model_dump() if place else {}),
        expression=expression(place),
        reached=False,
        is_adjustment=True,
    )
    return _Draft(part, term, place.frame.path if place else sym)


def _pair_differences(drafts: list[_Draft], flow: Flow) -> None:
    """Join the halves of a difference that are written apart: `+= gamma * after`, then `-= before`."""
    halves = [
        d for d in drafts if d.part.kind == "term" and d.term.source == "code" and d.term.written_to_vary
    ]
    for first, second in itertools.combinations(halves, 2):
        if first.term.is_difference or second.term.is_difference or first.sign * second.sign >= 0:
            continue
        quantity = changed_quantity(first.part.sym, second.part.sym, flow.remembered)
        if quantity is not None:
            facts = {"name": _change_name(quantity), "is_difference": True, "weight": None}
            first.term = second.term = first.term.model_copy(update=facts)
            second.identity = first.identity


def _join_step_pay(drafts: list[_Draft], root: Part) -> None:
    """A branch that pays the same constant as an ordinary step is no term of its own."""
    constants = {d.part: d for d in drafts if d.part.kind == "term" and d.part.sym.op == "known"}
    for choice in root.below():
        branches = [option.terms() for option in choice.children] if choice.kind == "either" else []
        alone = [d for d in constants.values() if [d.part.sym] in branches]
        for usual, other in itertools.permutations(alone, 2):
            if usual.term.name in ("step_cost", "step_bonus") and usual.term.weight == other.term.weight:
                other.term, other.identity = usual.term, usual.identity
