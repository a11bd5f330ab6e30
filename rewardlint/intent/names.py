"""What a name hints at. Names mislead, so they only settle what measurements leave open."""

import re

PENALTY = frozenset({"cost", "costs", "penalty", "penalties", "pen", "punish", "punishment", "fine"})
EFFORT = frozenset(
    {"ctrl", "control", "effort", "energy", "fuel", "power", "torque", "torques", "action", "actions", "act"}
    | {"smooth", "smoothness", "jerk", "acc", "accel", "wear", "fee", "fees", "turnover", "commission"}
    | {
        "slippage",
        "risk",
        "regulariser",
        "regularizer",
        "reg",
        "holding",
        "storage",
        "switch",
        "switching",
        "contact",
        "impact",
    }
)
FAILURE = frozenset(
    {"crash", "crashed", "fall", "fallen", "fell", "death", "dead", "died", "fail", "failed", "failure"}
    | {"collision", "collided", "bankrupt", "ruin", "toppled", "lava", "pit", "hole", "termination"}
)
SAFETY = FAILURE | frozenset(
    {"safety", "unsafe", "violation", "violated", "limit", "limits", "hazard", "danger", "constraint"}
    | {"overspeed", "overheat", "overload", "overflow", "excess", "breach", "keepout", "speeding"}
)
TASK = frozenset(
    {"task", "track", "tracking", "error", "err", "progress", "forward", "distance", "dist", "goal"}
    | {"target", "comfort", "profit", "pnl", "accuracy", "success", "angle", "deviation", "setpoint"}
)
GAIN = frozenset({"saved", "saving", "savings", "avoided", "no", "low", "inverse", "exp", "bonus"})
ALIVE = frozenset({"alive", "healthy", "survive", "survival", "living", "upright"})


def words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def hints(name: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(words(name))
