"""Find the values that stand for the whole reward, by their way to `step`'s result and not by name."""

from typing import Literal

from rewardlint.terms.flow.graph import Sym
from rewardlint.terms.outline.anatomy import dissect, varies

CLIPS = {"clip", "clamp", "min", "max", "minimum", "maximum", "clamp_min", "clamp_max"}
SQUASHES = CLIPS | {"tanh", "round", "nan_to_num"}

# "whole": the variable or call that holds the reward. "running": that variable at an earlier moment.
# "near": the reward but for a sign, a factor or a clip, or under a second name. That may as well be one
# quantity, such as a distance.
Standing = Literal["whole", "running", "near"]
_PASSES_ON = ("read", "set", "same", "either", "carried", "layer")


def spine_of(reward: Sym) -> dict[Sym, Standing]:
    found: dict[Sym, Standing] = {}
    seen = set()
    # A value, how it stands to the reward (None for an addend), and its function's variable for the reward.
    pending: list[tuple[Sym, Standing | None, str]] = [(reward, "whole", "")]
    while pending:
        if (visit := pending.pop()) in seen:
            continue
        seen.add(visit)
        sym, standing, holder = visit
        if _is_running_sum(sym, holder):
            found[sym] = "running"
            standing = standing and "whole"
        elif sym.op == "read" and sym.name and sym.spot:
            if standing is None:
                continue
            is_call = sym.via in ("call", "object")
            standing = "near" if holder and not is_call else standing
            holder = "" if is_call else sym.name if standing == "whole" else holder
        if standing and found.get(sym, "near") == "near":
            found[sym] = standing
        if sym.op in _PASSES_ON:
            pending += [(arg, standing, holder) for arg in sym.args]
        elif sym.op in ("add", "sub"):
            pending += [(arg, standing if sym.name == "where" else None, holder) for arg in sym.args]
        else:
            carriers = [arg for arg in sym.args if _is_running_sum(arg, holder)] or _carriers(sym)
            pending += [(arg, standing and "near", holder) for arg in carriers]
    return found


def _carriers(sym: Sym) -> list[Sym]:
    """The operands that a value is, but for a sign, a factor or a clip."""
    if sym.op == "neg" or (sym.op == "other" and sym.name in (*SQUASHES, "sum")):
        return list(sym.args)
    if sym.op not in ("mul", "div"):
        return []
    left, right = sym.args
    return [left] * _is_factor(right) + [right] * (sym.op == "mul" and _is_factor(left))


def _is_factor(sym: Sym) -> bool:
    return not varies(sym) and not any(factor.core.op == "either" for factor in dissect(sym).quantities)


def _is_running_sum(sym: Sym, holder: str) -> bool:
    is_variable = sym.op in ("read", "same") and sym.via not in ("call", "object") and bool(sym.name)
    return is_variable and (sym.name == holder or (sym.op == "same" and sym.name != "sum" and not holder))
