"""Give one object methods of its own, leaving its class and its attributes as they are.

The object moves to a private pair of subclasses with its class's name. The lower one holds the tracing
`step`, which comes and goes; the upper one holds what must run around that.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_ORIGINAL = "_rewardlint_original"


def patch(target: Any, *, outermost: bool = False, **members: Any) -> Callable[[], Any]:
    """Returns a function that gives the object as `super()` in one of these methods would."""
    if _ORIGINAL not in vars(type(target)):
        lower = _subclass(type(target), {"__reduce_ex__": _reduce})
        _become(target, _subclass(lower, {_ORIGINAL: type(target)}))
    holder = type(target) if outermost else type(target).__mro__[1]
    for name, member in members.items():
        setattr(holder, name, member)
    return lambda: super(holder, target)


def unpatch(target: Any, method: str) -> None:
    """Remove the tracing `step`, and the subclasses too if nothing else needs them."""
    upper = type(target)
    if _ORIGINAL in vars(upper):
        if method in vars(lower := upper.__mro__[1]):
            delattr(lower, method)
        if method not in vars(upper):
            _become(target, original_class(target))


@contextmanager
def unpatched(target: Any) -> Iterator[None]:
    """The object is of its own class for a while."""
    patched = type(target)
    _become(target, original_class(target))
    try:
        yield
    finally:
        _become(target, patched)


def original_class(target: Any) -> Any:
    return vars(type(target)).get(_ORIGINAL, type(target))


def inner_step(target: Any, method: str) -> Any:
    """The `step` that runs beneath any outermost patch."""
    upper = type(target)
    holder: Any = upper.__mro__[1] if _ORIGINAL in vars(upper) else upper
    return getattr(holder, method)


def _subclass(kind: Any, members: dict[str, Any]) -> Any:
    looks = {"__module__": kind.__module__, "__qualname__": kind.__qualname__, "__doc__": kind.__doc__}
    return type(kind)(kind.__name__, (kind,), {"__slots__": (), **looks, **members})


def _become(target: Any, kind: type) -> None:
    object.__setattr__(target, "__class__", kind)


def _reduce(target: Any, protocol: int) -> Any:
    """Copies and pickles are of the original class, so that they never write on this object's tape."""
    with unpatched(target):
        maker, *rest = target.__reduce_ex__(protocol)
    # Pickle would refuse its own `__newobj__` for a class other than the object's.
    return (_new if getattr(maker, "__name__", "") == "__newobj__" else maker, *rest)


def _new(kind: Any, *args: Any) -> Any:
    return kind.__new__(kind, *args)
