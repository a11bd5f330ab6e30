"""Give one object methods of its own, leaving its class and its attributes as they are."""

from typing import Any

_ORIGINAL = "_rewardlint_original"


def patch(target: Any, **methods: Any) -> None:
    """Move the object to a private subclass with the same name."""
    kind = type(target)
    looks = {"__module__": kind.__module__, "__qualname__": kind.__qualname__, "__doc__": kind.__doc__}
    members = {"__slots__": (), "__reduce_ex__": _reduce, _ORIGINAL: kind, **looks, **methods}
    object.__setattr__(target, "__class__", type(kind)(kind.__name__, (kind,), members))


def unpatch(target: Any) -> None:
    while _ORIGINAL in vars(type(target)):
        object.__setattr__(target, "__class__", vars(type(target))[_ORIGINAL])


def _reduce(target: Any, protocol: int) -> Any:
    """Copies and pickles are of the original class, so that they never write on this object's tape."""
    patched = type(target)
    unpatch(target)
    try:
        _, arguments, *rest = reduced = target.__reduce_ex__(protocol)
        is_standard = getattr(reduced[0], "__name__", "") == "__newobj__"
        return (_new, arguments, *rest) if is_standard else reduced
    finally:
        object.__setattr__(target, "__class__", patched)


def _new(kind: Any, *args: Any) -> Any:
    return kind.__new__(kind, *args)
