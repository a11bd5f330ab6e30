"""What array code does in the place of branches: `where`, masks, and buffers that are written in place."""

import ast
from typing import Any

import numpy as np

from rewardlint.terms.flow.graph import Op, Spot, Sym, fixed, literal, settle

# The key of a "mask": whether it is given by indexing rather than by a condition, and the side that it keeps.
Side = tuple[bool, bool]

# Methods that change a tensor's type, device or shape, and none of its values.
CASTS = {
    *("item", "astype", "squeeze", "unsqueeze", "float", "double", "to", "type", "type_as", "bool", "copy"),
    *("clone", "detach", "contiguous", "cpu", "cuda", "numpy", "view", "reshape", "flatten", "ravel"),
}
OPERATIONS: dict[str, Op] = {"add": "add", "sub": "sub", "subtract": "sub", "mul": "mul", "multiply": "mul"}
OPERATIONS |= {"div": "div", "divide": "div"}
_SYNONYMS = {"tensor": "array", "as_tensor": "asarray", "stop_gradient": "squeeze", "select": "where"}
_SYNONYMS |= {"clone": "squeeze", "mul": "multiply", "sub": "subtract", "div": "divide"}


def numpy_namesake(function: Any) -> Any:
    """NumPy's function for one of torch's or JAX's. Any other stands for itself."""
    module, name = getattr(function, "__module__", None), getattr(function, "__name__", None)
    if isinstance(module, str) and isinstance(name, str) and module.partition(".")[0] in ("torch", "jax"):
        return vars(np).get(_SYNONYMS.get(name, name), function)
    return function


def filled(function: Any, args: list[Sym], named: dict[str, Sym], spot: Spot) -> Sym | None:
    """The one number in every row of `zeros(n)`, `ones_like(x)` or `full(n, 3.0)`."""
    if function is np.zeros or function is np.zeros_like:
        return literal(0, spot)
    if function is np.ones or function is np.ones_like:
        return literal(1, spot)
    if function is np.full or function is np.full_like:
        return args[1] if args[1:] else named.get("fill_value")
    return None


def where(condition: Sym, taken: Sym, other: Sym, spot: Spot, *, is_index: bool = False) -> Sym:
    """`taken` in the rows that the condition picks and `other` in the rest, as a sum of the two."""
    inside, outside = (mask(condition, (is_index, side)) for side in (True, False))
    change = settle(taken)
    if change.op in ("add", "sub") and settle(change.args[0]) is settle(other):
        return Sym(change.op, (other, Sym("mul", (inside, change.args[1]))), spot)
    halves = [(gate, value) for gate, value in ((outside, other), (inside, taken)) if not _is_nothing(value)]
    if len(halves) == 1:
        return Sym("mul", halves[0], spot, "where", key=(inside, taken, other))
    addends = tuple(Sym("mul", half) for half in halves)
    return Sym("add", addends, spot, "where", key=(inside, taken, other)) if halves else literal(0, spot)


def changed_rows(op: Op, buffer: Sym, index: Sym, operand: Sym) -> Sym:
    """What `buffer[index] += operand`, or another such operation, leaves in the buffer."""
    inside = Sym("mul", (mask(index, (True, True)), operand))
    if op in ("add", "sub"):
        return Sym(op, (buffer, inside))
    return Sym(op, (buffer, Sym("add", (mask(index, (True, False)), inside))))


def mask(condition: Sym, side: Side) -> Sym:
    # A test of its own has the condition noted even where that is a plain variable or a setting.
    return Sym("mask", (Sym("test", (condition,), condition.spot),), key=side)


def is_flag(sym: Sym) -> bool:
    """Whether it is 0 or 1 in every row, so that `1 - it` is a condition and no sum."""
    sym = settle(sym)
    if sym.op == "same" or (sym.name == "where" and sym.op in ("add", "mul")):
        return all(map(is_flag, sym.args if sym.op == "same" else sym.key[1:]))
    return sym.op == "test" or (type(fixed(sym)) in (int, float) and fixed(sym) in (0, 1))


def is_every_row(index: ast.expr) -> bool:
    """Whether an index is `:`, `...` or `:, None`."""
    match index:
        case ast.Slice(None, None, None):
            return True
        case ast.Constant(value):
            return value is ... or value is None
        case ast.Tuple(elements):
            return all(map(is_every_row, elements))
    return False


def _is_nothing(sym: Sym) -> bool:
    return type(fixed(sym)) in (int, float) and not fixed(sym) and not settle(sym).name
