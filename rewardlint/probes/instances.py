"""The instances that a worker keeps from one job to the next."""

import contextlib
import math
import pickle
import sys
import time
from dataclasses import dataclass

from rewardlint.envs.simulator import Simulator
from rewardlint.envs.snapshots import Slot, attributes
from rewardlint.envs.target import Env, layers
from rewardlint.evidence.errors import RewardlintError
from rewardlint.terms.split import TermReader

# An attribute that pickles to more than this is taken for a data set or a physics model.
MOST_BYTES = 100_000


@dataclass(frozen=True)
class Scarcity:
    """Why there are few instances."""

    reason: str
    # The whole machine has room for only one.
    machine_wide: bool
    # Each process makes one in all its life. An adapter may see to that itself, and hand out views of it.
    shared: bool = True

    @property
    def remark(self) -> str:
        where = "one instance in one worker" if self.machine_wide else "one instance for each worker"
        return f"{self.reason}, so the run used {where}."


@dataclass
class Instance:
    sim: Simulator
    reader: TermReader | None
    # Its attributes after its first reset, pickled; None for a large one.
    marks: dict[Slot, bytes | None] | None = None

    def mark(self) -> None:
        """Leaves no marks where some state cannot be read, as in Box2D, whose worlds remember."""
        self.sim.reset(0)
        with contextlib.suppress(Exception):
            pickled = ((slot, pickle.dumps(value)) for slot, value in attributes(self.sim.env))
            self.marks = {slot: mark if len(mark) <= MOST_BYTES else None for slot, mark in pickled}

    def is_as_new(self) -> bool:
        """Whether a reset undoes all that earlier jobs have done."""
        try:
            self.sim.deadline = math.inf
            self.sim.reset(0)
            marks = self.marks or {}
            now = {slot: marks[slot] and pickle.dumps(value) for slot, value in attributes(self.sim.env)}
        except Exception:  # It has gained an attribute, or has been broken.
            return False
        return now == self.marks


class Shelf:
    def __init__(self) -> None:
        # Where instances are scarce: the one that all jobs share.
        self.only: Env | None = None
        # By whether they split the reward into terms.
        self.instances: dict[bool, Instance] = {}
        self._conditions: tuple[object, object] = (None, None)

    @property
    def shares(self) -> bool:
        return self.only is not None

    def serve(self, recipe: object, plan: object) -> None:
        """Give up the instances that were set up for another recipe or plan."""
        if recipe is not self._conditions[0] or plan is not self._conditions[1]:
            self._conditions = (recipe, plan)
            self._empty()

    def share(self, env: Env) -> None:
        """Probes close the instances that they are given, but this one must stay open."""
        self.only, vars(env)["close"] = env, _stay_as_is

    def clear(self) -> None:
        self._empty()
        if self.only is not None:
            del vars(self.only)["close"]
            close(self.only)
        self.only = None

    def _empty(self) -> None:
        while self.instances:
            _, instance = self.instances.popitem()
            if instance.sim.env is not self.only:
                close(instance.sim.env)
            elif instance.reader:
                instance.reader.detach()


SHELF = Shelf()


class CannotMake(RewardlintError):
    """Making an instance failed, though the survey made some."""


class Stopwatch:
    """Times a block from the start of its last import, since only the first instance pays for imports."""

    def __enter__(self) -> "Stopwatch":
        self._started = time.perf_counter()
        sys.meta_path.insert(0, self)
        return self

    def find_spec(self, *_: object, **__: object) -> None:
        self._started = time.perf_counter()

    def __exit__(self, *_: object) -> None:
        sys.meta_path.remove(self)
        self.seconds = time.perf_counter() - self._started


def allows_one(env: Env) -> bool:
    holders = (*layers(env), getattr(env.unwrapped, "simulator_class", None))
    return any(getattr(holder, "single_instance", False) is True for holder in holders)


def has_own_simulator(env: Env) -> bool:
    return hasattr(env.unwrapped, "simulator_class")


def close(env: Env) -> None:
    """Only once: a second `close` may hit a later instance that got the same client id."""
    with contextlib.suppress(Exception):
        env.close()
    vars(env)["close"] = _stay_as_is


def _stay_as_is() -> None:
    pass
