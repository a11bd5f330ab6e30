"""What outlives an episode, and changes the rewards of the next."""

from dataclasses import dataclass

from rewardlint.evidence.base import Location, Record
from rewardlint.evidence.episodes import Episode

# As a share of an episode's summed absolute reward: less than seeds usually differ by.
SLIGHT = 0.02


@dataclass(frozen=True, eq=False)
class Leak:
    """One seed and action sequence, played on a new instance and after the episode `before`."""

    before: Episode
    fresh: Episode
    reused: Episode
    # The variables that make the difference: it vanishes when they are put back.
    kept: tuple[str, ...] = ()
    # Where the first of them is first set.
    origin: Location | None = None
    # A class or a module holds one of them.
    shared: bool = False
    # They are numbers that change only as an episode ends, as a curriculum's level would.
    may_be_meant: bool = False

    @property
    def is_slight(self) -> bool:
        """It hardly moves the return, so other measurements can still be trusted."""
        fresh, reused = self.fresh.rewards, self.reused.rewards
        return len(fresh) == len(reused) and bool(abs(fresh - reused).sum() < SLIGHT * abs(fresh).sum())


class Curriculum(Record):
    """The values of its variables at the start of training, and once it has run its course."""

    first: dict[str, float]
    later: dict[str, float]


@dataclass(frozen=True, eq=False)
class Carryover:
    leak: Leak | None = None
    # Rewards changed, and time ran out before it was known why.
    unexplained: bool = False
    # Wrappers whose running statistics change the rewards.
    normalisers: tuple[str, ...] = ()
    # Generators that episodes draw from, and that `reset(seed=...)` does not seed.
    generators: tuple[str, ...] = ()
    # Rewards change by design as episodes go by, with these variables where any are known.
    schedule: tuple[str, ...] | None = None
    curriculum: Curriculum | None = None
