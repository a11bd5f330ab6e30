"""The words in an identifier, and those that more than one layer looks for."""

import re
from functools import cache

PENALTY = frozenset({"cost", "costs", "penalty", "penalties", "pen", "punish", "punishment", "fine"})
REWARD = frozenset({"reward", "rewards", "rew", "rwd"})
FAILURE = frozenset(
    {"crash", "crashed", "fall", "fallen", "fell", "death", "dead", "died", "fail", "failed", "failure"}
    | {"collision", "collided", "bankrupt", "ruin", "toppled", "lava", "pit", "hole", "termination"}
)
PREVIOUS = frozenset({"prev", "previous", "last", "old", "prior", "before", "earlier", "former"})
SUCCESS = frozenset({"success", "goal", "reached", "solved", "won"})


@cache
def words(name: str) -> tuple[str, ...]:
    """The lower-case words of a snake_case or CamelCase name, in any script."""
    return tuple(word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+", name))


def hints(name: str, vocabulary: frozenset[str] | set[str]) -> bool:
    return not vocabulary.isdisjoint(words(name))
