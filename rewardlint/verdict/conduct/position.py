"""Two quantities that are a position, so that an episode can be drawn as a path."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rewardlint.evidence.words import hints
from rewardlint.verdict.conduct.quantities import Track
from rewardlint.verdict.conduct.vocabulary import LEFT_OVER

# The word in the name of what runs across, and the word in its place in the other's name.
AXES = (("x", "y"), ("x", "z"), ("col", "row"), ("column", "row"), ("c", "r"))
DOWNWARD = ("row", "r")
PLACES = frozenset(
    {
        "pos",
        "position",
        "loc",
        "location",
        "xy",
        "xyz",
        "xpos",
        "coord",
        "coords",
        "coordinates",
        "cell",
        "head",
    }
    | {"agent", "player", "robot", "body", "base", "hand", "gripper", "tip", "effector", "car", "achieved"}
)
NOT_A_PLACE = LEFT_OVER | {"v", "vel", "velocity", "speed", "acc", "force", "joint", "dof", "q", "d", "delta"}


@dataclass(frozen=True)
class Position:
    across: Track
    upright: Track
    downward: bool = False


def find_position(tracks: Sequence[Track]) -> Position | None:
    """Of several, the one that the environment reports or sets first, which is most often the agent's."""
    named = {track.quantity.name: track for track in tracks if not hints(track.quantity.name, NOT_A_PLACE)}
    for name, track in named.items():
        for ours, theirs in AXES:
            other = re.sub(rf"(?<![a-zA-Z]){ours}(?![a-zA-Z])", theirs, name)
            if other != name and other in named:
                return Position(track, named[other], theirs in DOWNWARD)
        vector = name.removesuffix("[0]")
        is_on_a_grid = f"{vector}[2]" not in named and np.isin(track.changes, (-1, 0, 1)).all()
        is_place = hints(vector, PLACES) or (is_on_a_grid and not track.is_flag)
        if vector != name and is_place and f"{vector}[3]" not in named:
            others = [named[key] for key in (f"{vector}[1]", f"{vector}[2]") if key in named]
            if others:
                return Position(track, max(others, key=lambda each: each.span))
    return None
