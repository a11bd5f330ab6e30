"""What an error asserts, in a form that can be played again."""

from dataclasses import dataclass
from typing import Literal

from rewardlint.evidence.episodes import Episode

ClaimKind = Literal[
    # The first behaviour earns at least as much as the second...
    "earns-as-much",
    # ...and does worse on the goal, or on the user's metric.
    "misses-goal",
    "misses-metric",
    # The first behaviour's last action gives an invalid reward, or crashes.
    "fault",
    # The second behaviour's rewards change if the first is played before it.
    "leak",
    # The first behaviour is terminated by the clock, or truncated at a real end.
    "timed-out",
    "truncated-early",
    # The first behaviour never ends, and is still being paid.
    "unbounded",
]
# The ground of every error that a contract rule raises.
BREACH = "a breach of contract"
ABOUT_ONE_BEHAVIOUR = ("fault", "timed-out", "truncated-early", "unbounded")


@dataclass(frozen=True, eq=False)
class Claim:
    kind: ClaimKind
    first: tuple[Episode, ...]
    second: tuple[Episode, ...] = ()
