"""What the words in an identifier say about its part in a reward."""

import re
from functools import cache

_REWARD = {"reward", "rewards", "rew", "rews", "rwd", "r"}
_TOTAL = _REWARD | {
    *("total", "tot", "sum", "step", "raw", "final", "net", "new", "cur", "current", "combined", "overall"),
    *("shaped", "scaled", "weighted", "clipped", "normalized", "normalised", "unclipped", "immediate"),
    *(
        "ret",
        "res",
        "result",
        "out",
        "value",
        "val",
        "v",
        "acc",
        "term",
        "terms",
        "part",
        "parts",
    ),
    *("component", "components", "get", "compute", "calc", "calculate", "evaluate", "call", "fn", "func"),
    *("function", "lambda", "wrapper", "wrapped", "inner", "last", "env", "and", "done", "info", "f"),
}
_KIND = {"cost", "costs", "penalty", "penalties", "pen", "bonus", "bonuses", "shaping", "loss", "score"}
_WEIGHT = {"weight", "weights", "w", "scale", "coef", "coeff", "coefficient", "factor", "gain", "gamma"}
_EARLIER = {"prev", "previous", "last", "old", "before", "prior", "former", "pre", "best"}
_LATER = {"new", "next", "after", "now", "cur", "curr", "current", "post"}


@cache
def words(name: str) -> tuple[str, ...]:
    """The lower-case words of a snake_case or CamelCase name."""
    return tuple(word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+", name))


def is_total(name: str) -> bool:
    """Like `total_reward`: it says nothing of what is paid for."""
    return all(word in _TOTAL for word in words(name))


def is_subtotal(name: str) -> bool:
    """Like `costs` or `total_reward`: it may well gather several terms."""
    return all(word in _TOTAL or word in _KIND for word in words(name))


def names_reward(name: str) -> bool:
    return any(word in _REWARD for word in words(name))


def names_payment(name: str) -> bool:
    return any(word in _REWARD or word in _KIND for word in words(name))


def names_weight(name: str) -> bool:
    return any(word in _WEIGHT for word in words(name))


def names_moment(name: str) -> bool:
    return any(word in _EARLIER or word in _LATER for word in words(name))


def identifier(text: object) -> str:
    """A name that can be typed in `--weight NAME=FACTOR`."""
    return re.sub(r"\W+", "_", str(text)).strip("_") or "term"


def timeless(name: str) -> str:
    """`distance` for `prev_distance`, `distance_after` and `distance0`."""
    return "_".join(w for w in words(name) if w not in _EARLIER and w not in _LATER and not w.isdigit())
