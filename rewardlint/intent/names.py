"""What a term's name hints at, for `run` and `review` alike.

Names mislead, so they only settle what measurements leave open.
"""

from rewardlint.evidence.words import FAILURE as FAILURE
from rewardlint.evidence.words import PENALTY as PENALTY
from rewardlint.evidence.words import hints as hints

EFFORT = frozenset(
    {"ctrl", "control", "effort", "energy", "fuel", "power", "torque", "torques", "action", "actions", "act"}
    | {"smooth", "smoothness", "jerk", "acc", "accel", "wear", "fee", "fees", "turnover", "commission"}
    | {"slippage", "risk", "regulariser", "regularizer", "reg", "holding", "storage", "switch", "switching"}
    | {"contact", "impact"}
)
SAFETY = FAILURE | frozenset(
    {"safety", "unsafe", "violation", "violated", "limit", "limits", "hazard", "danger", "constraint"}
    | {"overspeed", "overheat", "overload", "overflow", "excess", "breach", "keepout", "speeding"}
)
TASK = frozenset(
    {"task", "track", "tracking", "error", "err", "progress", "forward", "distance", "dist", "goal"}
    | {"target", "comfort", "profit", "pnl", "accuracy", "success", "angle", "deviation", "setpoint"}
    | {"correct", "correctness"}
)
GOAL = frozenset(
    {"goal", "success", "finish", "finished", "complete", "completion", "win", "solved", "arrival", "arrived"}
)
SHAPING = frozenset(
    {"shaping", "shaped", "shape", "potential", "closer", "proximity", "near", "approach", "heading", "dense"}
    | {"aux", "auxiliary", "curiosity", "intrinsic", "novelty", "exploration", "checkpoint", "waypoint"}
)
# These lead towards a goal where there is one, and are the task where there is none.
GUIDES = frozenset({"progress", "distance", "dist"})
MOTION = frozenset({"speed", "velocity", "vel"})
GAIN = frozenset({"saved", "saving", "savings", "avoided", "no", "low", "inverse", "exp", "bonus"})
ALIVE = frozenset({"alive", "healthy", "survive", "survival", "living", "upright"})


def sounds_like_a_term(name: str) -> bool:
    return hints(name, ALIVE | EFFORT | PENALTY | SAFETY | TASK | GOAL | SHAPING)
