"""What the words in an identifier say about its part in a reward."""

import re

from rewardlint.evidence.words import FAILURE, PENALTY, PREVIOUS, SUCCESS, hints
from rewardlint.evidence.words import words as words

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
_KIND = {*PENALTY, "bonus", "bonuses", "shaping", "loss", "score"}
_WEIGHT = {"weight", "weights", "w", "scale", "coef", "coeff", "coefficient", "factor", "gain", "gamma"}
_EARLIER = {*PREVIOUS, "pre", "best"}
_ENDING = {
    *("done", "dones", "terminated", "terminate", "terminal", "termination", "term", "over", "end", "ended"),
    *("finished", "stop", "reset", "buf", "game", "episode", "is", "if", "should", "check", "flag", "reason"),
    *("condition", "conditions", "status", "state", "d", "t"),
}
_EMPTY = {"tmp", "weight", "weights", "scales", "coef", "coeff", "coefs"}
_FUNCTIONS = {
    *("min", "max", "int", "float", "bool", "abs", "len", "sum", "round", "pow", "any", "all", "cmp", "get"),
    *("exp", "log", "sqrt", "square", "tanh", "sin", "cos", "sign", "norm", "dot", "mean", "clip", "clamp"),
    *("minimum", "maximum", "where", "item", "array", "hypot", "float32", "float64"),
}
_LATER = {"new", "next", "after", "now", "cur", "curr", "current", "post"}
_ASKING = {"is", "has", "check", "can", "in", "at"}
TIME_LIMIT = re.compile(r"time_?out|trunc|max_episode|max_steps", re.IGNORECASE)
_CLOCK_RUNS_OUT = re.compile(
    r"\b_?((cur|current|episode|elapsed|num|n)_)?(t|time|(time_?)?steps?|ticks?)(_count(er)?)? (>=?|==) "
)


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


def is_ending_flag(name: str) -> bool:
    """Like `done` or `_check_termination`: it says nothing of how an episode ends."""
    return all(word in _ENDING or word in _TOTAL or word.isdigit() for word in words(name))


def names_outcome(name: str) -> bool:
    """Like `crashed` or `is_healthy`: however many conditions it has, it is one way to end."""
    return not is_ending_flag(name) and hints(name, FAILURE | SUCCESS | {"healthy", "unhealthy", "bounds"})


def names_question(name: str) -> bool:
    """Like `is_win`: as a condition, it says more than its arguments do."""
    return len(words(name)) > 1 and words(name)[0] in _ASKING and not is_ending_flag(name)


def is_time_limit(condition: str) -> bool:
    """Like `self.steps >= 200` or `timeout`."""
    return bool(TIME_LIMIT.search(condition) or _CLOCK_RUNS_OUT.search(condition))


def is_vague(name: str) -> bool:
    """Like `a`, `min`, `before` or `weights`: as the name of a term it would tell its author nothing."""
    is_letter = re.fullmatch(r"_*[a-zA-Z]", name) is not None
    is_about_nothing = all(word in _EMPTY for word in words(timeless(name)))
    return is_letter or name in _FUNCTIONS or is_about_nothing


def identifier(text: object) -> str:
    """A name that can be typed in `--weight NAME=FACTOR`."""
    return re.sub(r"\W+", "_", str(text)).strip("_") or "term"


def timeless(name: str) -> str:
    """`distance` for `prev_distance`, `distance_after` and `distance0`."""
    return "_".join(w for w in words(name) if w not in _EARLIER and w not in _LATER and not w.isdigit())
