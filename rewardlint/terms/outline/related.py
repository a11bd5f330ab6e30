"""What a term depends on that stands on other lines: weights, settings, helpers, values left by `reset`."""

import ast
import itertools
import linecache
from collections.abc import Iterator

from rewardlint.evidence.base import Location, Related
from rewardlint.evidence.words import PREVIOUS, hints
from rewardlint.terms.flow.graph import UNKNOWN, Change, Spot, Sym, ancestry, settle
from rewardlint.terms.outline.anatomy import Anatomy, constant, varies
from rewardlint.terms.outline.definitions import assignments_of, definition_line
from rewardlint.terms.outline.differences import Remembered

# More lines than this beside a finding would hide the one that matters.
MAX_RELATED = 4


def related_lines(anatomy: Anatomy, place: Spot | None) -> tuple[Related, ...]:
    """The weights first, then what the term's own line reads."""
    weights = [("the weight", factor.trail) for factor in anatomy.constants]
    on_line = [
        ("the helper" if sym.via == "call" else "the setting", list(_trail(sym)))
        for sym in _formula(anatomy.trail[0])
        if sym.op == "read" and sym.spot and place and _is_inside(sym.spot, place)
    ]
    found = {place.location: None} if place else {}
    lines = []
    for role, trail in (*weights, *on_line):
        reads = [sym for sym in trail if sym.op == "read" and sym.name]
        if reads and (line := _defined(role, trail)) and line not in found:
            found[line] = None
            lines.append(
                _related(f"{role} `{_written(reads[-1] if role != 'the helper' else reads[0])}`", line)
            )
    return tuple(lines[:MAX_RELATED])


def frozen_attributes(term: Sym, place: Spot | None, remembered: Remembered) -> tuple[Related, ...]:
    """Attributes that stand for an earlier value of a changing quantity, and that only `reset` sets."""
    condition = [place.branch[0]] if place and place.branch else []
    found = {}
    for sym in itertools.chain(_formula(term), *map(_formula, condition)):
        is_compared = sym.op == "test" and sym.spot and isinstance(sym.spot.node, ast.Compare)
        for side, other in itertools.permutations(sym.args, 2) if sym.op == "sub" or is_compared else ():
            kept = settle(side)
            is_left_alone = kept.change is Change.BETWEEN_EPISODES and kept.name not in remembered
            if kept.op != "known" or not is_left_alone or not varies(other):
                continue
            sources = {ast.unparse(step.spot.node) for step in _trail(other) if step.spot}
            for file, method, line in assignments_of(kept):
                is_same = line.value and ast.unparse(line.value).removesuffix(".copy()") in sources
                if "reset" in method and (is_same or hints(kept.name, PREVIOUS)):
                    found[kept.name] = _related(f"self.{kept.name}", Location(file=file, line=line.lineno))
    return tuple(found.values())


def _formula(term: Sym) -> Iterator[Sym]:
    # Behind the nearest few hundred values lies the simulator.
    return itertools.islice(ancestry(term), 300)


def _trail(sym: Sym) -> Iterator[Sym]:
    yield sym
    while sym.op in ("read", "set", "same"):
        yield (sym := sym.args[0])


def _is_inside(spot: Spot, place: Spot) -> bool:
    is_expression = not isinstance(place.node, ast.FunctionDef | ast.Lambda)
    return is_expression and spot.frame is place.frame and spot.node in ast.walk(place.node)


def _defined(role: str, trail: list[Sym]) -> Location | None:
    if role == "the helper":
        returns = (option.spot for sym in trail[1:2] for option in (sym, *sym.args) if option.spot)
        return next((spot.frame.definition.locate(spot.frame.definition.node) for spot in returns), None)
    core = trail[-1]
    if constant(core) is None or isinstance(core.value, bool):
        return None
    return core.spot.location if core.spot else definition_line(core)


def _written(read: Sym) -> str:
    entry = settle(read)
    if entry.op == "known" and entry.key is not UNKNOWN and entry.args and entry.args[0].spot:
        return f"{ast.unparse(entry.args[0].spot.node)}[{entry.key!r}]"
    return ast.unparse(read.spot.node) if read.spot and read.via != "call" else read.name


def _related(label: str, place: Location) -> Related:
    excerpt = linecache.getline(place.file, place.line).strip()
    return Related(label=label, excerpt=excerpt or None, **place.model_dump())
