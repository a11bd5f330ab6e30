"""The lines that findings about no particular term point at."""

import ast
import inspect
from typing import Any

from rewardlint.evidence.base import Location
from rewardlint.evidence.terms import Landmarks
from rewardlint.terms.flow.graph import Spot, Sym, outcomes, settle
from rewardlint.terms.flow.layers import GYMNASIUM, Flow, Signature, layers_of
from rewardlint.terms.flow.source import absolute, definition_of
from rewardlint.terms.outline.endings import ending_causes
from rewardlint.terms.patch import original_class


def landmarks(env: Any, flow: Flow | None, signature: Signature = GYMNASIUM) -> Landmarks:
    base = original_class(layers_of(env)[0])
    found: dict[str, Any] = dict.fromkeys(Landmarks.model_fields, defined_at(getattr(base, signature.method)))
    found["reset"] = defined_at(getattr(base, "reset", None))
    found["endings"] = ending_causes(flow).conditions() if flow else ()
    result = flow.layers[0].result if flow else None
    boxes = (
        [outcome for outcome in outcomes(result) if outcome.op == "box" and outcome.spot] if result else []
    )
    if flow and boxes and (spot := boxes[-1].spot):
        found["reward"] = returned = spot.location
        signature = flow.signatures[0]
        last_flag = 3 if len(flow.memory.keys(boxes[-1]) or range(5)) == 5 else signature.ended
        for name, index in (("observation", 0), ("terminated", signature.ended), ("truncated", last_flag)):
            value = flow.memory.item(boxes[-1], index)
            found[name] = _computed_at(value) or returned
    timed = (spot for ending in (flow.endings if flow else ()) for spot in _settings(ending))
    found["time_limit"] = next((s.location for s in timed if _reads_a_counter(s)), found["terminated"])
    return Landmarks(**found)


def defined_at(function: Any) -> Location | None:
    function = inspect.unwrap(function)
    if definition := definition_of(function):
        return definition.locate(definition.node)
    code = getattr(function, "__code__", None)
    return code and Location(file=absolute(code.co_filename), line=code.co_firstlineno)


def _computed_at(sym: Sym) -> Location | None:
    spot = None
    while True:
        spot = sym.spot if sym.spot and sym.via != "argument" else spot
        if sym.op == "either":
            # The branch that sets a flag says more than the default.
            telling = [option for option in sym.args if settle(option).value is not False]
            sym = (telling or sym.args)[-1]
        elif (sym.op in ("read", "set") and sym.via != "attribute") or (
            sym.op == "read" and settle(sym).spot and settle(sym).op == "test"
        ):
            sym = sym.args[0]
        else:
            return spot.location if spot else None


def _settings(flag: Sym) -> list[Spot]:
    """Each place that may give a flag its value, the outermost first."""
    found, pending = {}, [flag]
    while pending:
        sym = pending.pop(0)
        if sym not in found:
            found[sym] = sym.spot if sym.op not in ("read", "set") else None
            pending += sym.args if sym.op in ("read", "set", "same", "either") else ()
    return [spot for spot in found.values() if spot]


def _reads_a_counter(spot: Spot) -> bool:
    """Whether the place, or its condition, uses something that its function counts on every call."""
    counters = {
        ast.unparse(line.target)
        for line in ast.iter_child_nodes(spot.frame.definition.node)
        if isinstance(line, ast.AugAssign)
        and (isinstance(line.value, ast.Constant) or ast.unparse(line.value).lower().split(".")[-1] == "dt")
    }
    used = (node for part in (spot.node, spot.guard) if part for node in ast.walk(part))
    return any(isinstance(node, ast.Attribute) and ast.unparse(node) in counters for node in used)
