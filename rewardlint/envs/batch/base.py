"""The one form in which every batched simulator is driven."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, Protocol

from gymnasium import Space

from rewardlint.envs.batch.arrays import Rows
from rewardlint.envs.variables import Variable
from rewardlint.evidence.base import Bools, Floats
from rewardlint.evidence.episodes import Fault


@dataclass
class Start:
    observations: Any
    info: dict[str, Any] = field(default_factory=dict)


@dataclass
class Step:
    """NumPy arrays with a row an instance. A row that ends here holds nothing of its next episode."""

    observations: Any
    rewards: Floats
    terminated: Bools
    truncated: Bools
    info: dict[str, Any] = field(default_factory=dict)
    terms: dict[str, Rows] = field(default_factory=dict)
    # For each condition that ends episodes, the rows that met it.
    causes: dict[str, Rows] = field(default_factory=dict)
    # By row, where instances can crash one at a time.
    faults: dict[int, Fault] = field(default_factory=dict)


class Tap(Protocol):
    """Reads the step just taken, on the simulator's own device."""

    def parts(self) -> dict[str, Any]: ...

    def endings(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Origin:
    """The user's method that computes the reward, and the indices or fields of its result that matter."""

    env: Any
    method: str = "step"
    reward: int | str = 1
    ended: int | str = 2


class Batch(ABC):
    """All rows start together. One that has ended is stepped along with the rest, and means nothing."""

    width: int
    observation_space: Space[Any]
    action_space: Space[Any]
    origin: Origin
    tap: Tap | None = None
    # Within it, the tap costs nothing and sees nothing.
    untapped: Callable[[], AbstractContextManager[Any]] = nullcontext
    # A seed gives the same episode in any row. If not, it stands for one row of one reset.
    seeds_apart = False
    # Though rows are not seeded apart, one can be given the start of another.
    shares_starts = False
    # A second copy is impossible, or costs more than it gives.
    single_instance = False
    # `lend` cannot make it forget earlier episodes.
    is_always_used = False
    # Its step is compiled, with whatever tap it then has.
    is_compiled = False
    # The time limit that training would add, where the simulator has none of its own.
    usual_limit: int | None = None
    remarks: tuple[str, ...] = ()

    @abstractmethod
    def reset(self, seeds: Sequence[int]) -> Start:
        """A seed for each row. Unless `seeds_apart`, all are among the seeds of one reset: see `seating`."""

    @abstractmethod
    def step(self, actions: Rows, tapped: bool) -> Step:
        """Without `tapped`, the terms and causes may be left out."""

    def attribute(self, name: str) -> Rows | None:
        """What each instance held under this name at the end of the last step."""
        return None

    def attribute_names(self) -> list[str]:
        """Those that `attribute` may know."""
        return []

    def variables(self) -> dict[str, Variable]:
        """The user's own, for all rows at once, where they can be read and set."""
        return {}

    def is_curriculum(self, causes: Sequence[str]) -> bool:
        """Whether it is by design that these variables, or unknown ones, depend on the last episode."""
        return False

    def lend(self, borrower: object) -> None:
        """Become what this borrower last saw or, to a new one, a simulator that has never run."""
        return

    def close(self) -> None:
        return
