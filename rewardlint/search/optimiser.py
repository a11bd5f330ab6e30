"""What every optimiser is: from an objective, starting behaviours and steps to a policy, again and again."""

import importlib
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

from rewardlint.envs.checkpoints import Rewinding
from rewardlint.envs.simulator import Policy
from rewardlint.evidence.episodes import Episode, Probe
from rewardlint.evidence.measurements import ActionFacts
from rewardlint.probes.lab import Lab, Trial
from rewardlint.probes.policies import Basis
from rewardlint.search.objectives import Objective, Search


@dataclass(frozen=True, eq=False)
class Problem:
    """What an optimiser is told before each of its turns."""

    search: Search
    actions: ActionFacts
    basis: Basis
    # The policies that do best on the objective so far, whoever found them. The first is the one to beat.
    guides: Sequence[Policy]
    # One that reaches the goal, if any does.
    finisher: Policy | None
    # The most steps that the finisher takes.
    arrival: int
    # The most steps that any episode has taken.
    longest: int
    # Short random episodes, where the observation is small enough to fit a model to.
    experience: Sequence[Episode]
    # None if planning would prove nothing here.
    rewinding: Rewinding | None
    # The simulator plays many episodes for the price of one.
    batched: bool
    # Nearly every step pays the same, so the reward gives no lead.
    sparse: bool
    # Doing nothing ends in failure, as where something must be balanced.
    unstable: bool
    # A gain on the objective that is worth having.
    worthwhile: float
    # How many turns this search has had.
    turn: int

    @property
    def objective(self) -> Objective:
        return self.search.objective


class Optimiser(ABC):
    """A module in `optimisers/` that holds a subclass with a `method` is all that it takes to add one.

    An instance is pickled between its turns, which may run on different workers.
    """

    # Describes what it finds.
    method: ClassVar[str]
    probe: ClassVar[Probe] = "search"
    # Its steps in a turn, beside the usual.
    appetite: ClassVar[float] = 1.0
    # It works on the others' best, so it has a new chance whenever they gain.
    refines: ClassVar[bool] = False
    # It serves the side searches too. The others do so only once they have led a search.
    versatile: ClassVar[bool] = False
    # It is part of the way through something, and its next turn may finish it.
    busy = False
    # The policy that its last one follows part of the way.
    branches_off: Policy | None = None

    @classmethod
    @abstractmethod
    def suits(cls, problem: Problem) -> bool: ...

    @abstractmethod
    def advance(self, lab: Lab, problem: Problem, steps: int) -> Policy | None:
        """Go on for about this many steps. Gives its best policy, if it has a new one."""


@cache
def optimisers() -> list[type[Optimiser]]:
    package = importlib.import_module("rewardlint.search.optimisers")
    names = [found.name for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")]
    return [
        kind
        for name in names
        for kind in vars(importlib.import_module(name)).values()
        if isinstance(kind, type) and issubclass(kind, Optimiser) and kind.__module__ == name
    ]


@dataclass(frozen=True)
class Turn:
    optimiser: Optimiser
    trial: Trial | None
    steps: int
    # The behaviour that it branches off, on the same seeds.
    partner: Trial | None = None


def take_turn(lab: Lab, optimiser: Optimiser, problem: Problem, steps: int) -> Turn:
    search, trials = problem.search, []
    if policy := optimiser.advance(lab, problem, steps):
        trials = lab.trial(policy, search.name, optimiser.probe, search.aim, optimiser.method)
    partners = []
    if trials and (finisher := optimiser.branches_off):
        partners = lab.trial(
            finisher, "finishes", "search", "goal", "the way to the goal that the stall leaves"
        )
    return Turn(optimiser, next(iter(trials), None), lab.spent, next(iter(partners), None))
