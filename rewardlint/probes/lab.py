"""What every probe works with. A probe is a function of a `Lab`, and runs as a `Job` in a worker."""

import itertools
import math
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from rewardlint.envs.batch.seating import SEARCH_SEEDS_FROM
from rewardlint.envs.pickling import pickled_once
from rewardlint.envs.randomness import pin_entropy
from rewardlint.envs.simulator import RESET_STEPS, OutOfTime, Policy, Simulator, open_simulator, unwound
from rewardlint.envs.target import Env, Recipe
from rewardlint.envs.variables import Pinned, remember_shared
from rewardlint.evidence.episodes import Aim, Behaviour, Episode, Probe
from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.terms import Term
from rewardlint.probes.instances import SHELF, CannotMake, Instance, Scarcity, Shelf, Stopwatch, close
from rewardlint.probes.policies import Planned, Scripted
from rewardlint.terms.split import SplitPlan, TermReader

T = TypeVar("T")

SEEDS_A_RUN = 1000
# `info` is kept for a behaviour's first episodes only; reading it costs more than many a step.
EPISODES_WITH_INFO = 2
# A probe stops searching when this part of its time is gone, and scores what it has in the rest.
SEARCH_TIME = 0.6
# A probe whose time is up still gets this long to repeat a fault that it met.
RECOVERY_SECONDS = 0.5


@dataclass(frozen=True)
class Bench:
    """The conditions that all probes of one run share."""

    recipe: Recipe
    gamma: float = 0.99
    seed: int = 0
    plan: SplitPlan | None = None
    # Episodes that each behaviour is scored on, and their greatest length.
    episodes: int = 1
    cap: int = 1000
    # Different seeds give different episodes.
    varied: bool = True
    # A used instance plays as a new one does, so a worker may keep it for its next job.
    reusable: bool = False
    scarcity: Scarcity | None = None
    make_seconds: float = 0.0
    # The seeds of the user's demonstrations.
    first_seeds: tuple[int, ...] = ()

    @property
    def shares_instance(self) -> bool:
        """All that a Lab hands out is one and the same used instance."""
        return self.scarcity is not None and self.scarcity.shared

    def scoring_seeds(self, count: int) -> Sequence[int]:
        first = self.seed * SEEDS_A_RUN % (SEARCH_SEEDS_FROM - SEEDS_A_RUN)
        return list(dict.fromkeys([*self.first_seeds, *range(first, first + count)]))[:count]


@dataclass(frozen=True)
class Trial:
    """A behaviour, with the policy that can produce more of it."""

    behaviour: Behaviour
    policy: Policy


class Lab:
    """One job's instances, clock and books.

    `sim` and `plain` come from the worker's last job only if a reset makes them as new, so that no result
    depends on which worker ran it. Scarce instances are reused whatever their state.
    """

    def __init__(self, bench: Bench, name: str, seconds: float, shelf: Shelf | None = None) -> None:
        self.bench, self.shelf = bench, shelf or Shelf()
        self.shelf.serve(bench.recipe, bench.plan)
        self.make_seconds = 0.0
        self.rng = np.random.default_rng([bench.seed, zlib.crc32(name.encode())])
        self.started = time.monotonic()
        self.seconds = seconds
        self.hurried = False
        self.fault: Episode | None = None
        self.paying: set[str] = set()
        self.simulators: list[Simulator] = []
        self.reader: TermReader | None = None

    def make_env(self, **extra: Any) -> Env:
        if self.shelf.only is not None:
            if extra:
                raise RewardlintError(f"Its one instance was made without {', '.join(extra)}.")
            return self.shelf.only
        pin_entropy()
        try:
            with Stopwatch() as stopwatch:
                env = self.bench.recipe.make(**extra)
        except RewardlintError as error:
            raise (CannotMake(str(error)) if self.bench.plan else error) from None
        self.make_seconds = stopwatch.seconds
        remember_shared(env)
        env = Pinned(env, self.bench.recipe.pins) if self.bench.recipe.pins else env
        if self.bench.shares_instance:
            self.shelf.share(env)
        return env

    def fresh(self, terms: bool = False, **extra: Any) -> Simulator:
        """A new instance, where there can be one. Which terms it reaches is not reported."""
        if self.shelf.shares and not extra:
            return self.sim
        return self._lent(self._open(terms, extra).sim)

    @cached_property
    def sim(self) -> Simulator:
        """The instance that splits the reward into terms."""
        instance = self._kept(terms=True)
        self.reader = instance.reader
        return instance.sim

    @cached_property
    def plain(self) -> Simulator:
        """A faster instance that gives the total alone."""
        return self.sim if self.bench.recipe.weights or self.shelf.shares else self._kept(terms=False).sim

    @property
    def spent(self) -> int:
        return sum(sim.spent for sim in self.simulators)

    def search_seed(self) -> int:
        return int(self.rng.integers(SEARCH_SEEDS_FROM, 2**31))

    def has_time(self) -> bool:
        """Whether a search may go on."""
        self.hurried |= time.monotonic() - self.started > SEARCH_TIME * self.seconds
        return not self.hurried

    def play(self, policy: Policy, seed: int, cap: int, terms: bool = True, info: bool = False) -> Episode:
        episode = (self.sim if terms else self.plain).play(policy, seed, cap, info)
        return self._noted(episode, policy, cap, terms)

    def play_batch(
        self, plays: Sequence[tuple[Policy, int]], cap: int, terms: bool = True, with_info: int = 0
    ) -> list[Episode]:
        episodes = (self.sim if terms else self.plain).play_batch(plays, cap, with_info)
        return [self._noted(e, policy, cap, terms) for e, (policy, _) in zip(episodes, plays, strict=True)]

    def play_for(
        self, steps: int, policies: Iterator[Policy], cap: int, terms: bool = True
    ) -> Iterator[Episode]:
        """Episodes from new starts, about as many steps in all on a batch as on one instance."""
        width, played, spent = (self.sim if terms else self.plain).width, 0, 0
        while spent < steps and self.has_time():
            count = min(width, int((steps - spent) / (spent / played if played else cap)) + 1)
            plays = [(policy, self.search_seed()) for policy in itertools.islice(policies, count)]
            for episode in self.play_batch(plays, cap, terms):
                played, spent = played + 1, spent + len(episode.actions) + RESET_STEPS
                yield episode

    def _noted(self, episode: Episode, policy: Policy, cap: int, terms: bool) -> Episode:
        # A policy that was fed NaN acts illegally, which says nothing about the reward.
        if episode.fault and not self.fault and np.isfinite(episode.actions).all():
            self.fault = episode
            # With its terms, the finding can name the one that broke.
            if not terms and (again := self.sim.play(policy, episode.seed, cap)).fault:
                self.fault = again
        self.paying.update(name for name in episode.terms.keys() - self.paying if episode.terms[name].any())
        return episode

    def recover_fault(self) -> None:
        """Play again the ways to faults that a probe stepped over. Those that repeat from a reset count."""
        ways = [unwound(t) for sim in self.simulators for trails in sim.faults.values() for t in trails]
        for seed, actions in sorted(ways, key=lambda way: len(way[1])):
            if self.fault:
                return
            space = self.sim.actions
            # Where the space has no limit, a search may try sizes that no learner would.
            if space.bounded or ((space.low <= actions) & (actions <= space.high)).all():
                self.sim.deadline = max(self.sim.deadline, time.monotonic() + RECOVERY_SECONDS)
                self.play(Scripted(actions), seed, len(actions))

    def score(self, policy: Policy, seeds: Iterable[int]) -> tuple[Episode, ...]:
        """Whole episodes, as many as time allows."""
        episodes: list[Episode] = []
        plays, width = [(policy, seed) for seed in seeds], self.sim.width
        cap = policy.length if isinstance(policy, Planned) else self.bench.cap
        try:
            for at in range(0, len(plays), width):
                episodes += self.play_batch(plays[at : at + width], cap, True, EPISODES_WITH_INFO - at)
        except OutOfTime:
            self.hurried = True
        return tuple(episodes)

    def trial(self, policy: Policy, name: str, probe: Probe, aim: Aim, description: str) -> list[Trial]:
        """The scored behaviour, or nothing if it could not be scored."""
        count = len(policy.plans) if isinstance(policy, Planned) else self.bench.episodes
        episodes = self.score(policy, self.bench.scoring_seeds(count))
        if not episodes or any(episode.fault for episode in episodes):
            return []
        return [Trial(Behaviour(name, probe, aim, episodes, description), policy)]

    def close(self) -> None:
        kept = [instance.sim for instance in self.shelf.instances.values()]
        for sim in self.simulators:
            if sim not in kept:
                close(sim.env)

    def _kept(self, terms: bool) -> Instance:
        instance = self.shelf.instances.pop(terms, None)
        if instance and instance.marks is not None and not instance.is_as_new():
            close(instance.sim.env)
            instance = None
        if instance is None:
            instance = self._open(terms, {})
            if self.bench.reusable and not self.shelf.shares:
                instance.mark()
        if self.shelf.shares or instance.marks is not None:
            self.shelf.instances[terms] = instance
        self._lent(instance.sim)
        return instance

    def _lent(self, sim: Simulator) -> Simulator:
        sim.deadline, sim.steps, sim.overhead = self.started + self.seconds, 0, 0
        sim.faults.clear()
        self.simulators.append(sim)
        return sim

    def _open(self, terms: bool, extra: dict[str, Any]) -> Instance:
        env = self.make_env(**extra)
        plan = self.bench.plan if terms or self.bench.recipe.weights else None
        reader = plan.attach(env) if plan else None
        sim = open_simulator(self.bench.recipe, env, reader.read if reader else None)
        if reader:
            sim.ending_cause = reader.ending_cause
        return Instance(sim, reader)


@dataclass(frozen=True)
class JobResult(Generic[T]):
    """What a job brings back. The value is None if time ran out first."""

    value: T | None
    steps: int = 0
    terms: tuple[Term, ...] = ()
    paying: frozenset[str] = frozenset()
    fault: Episode | None = None
    hurried: bool = False


@dataclass(frozen=True)
class Job(Generic[T]):
    """Its name seeds it, so it gives the same result on any worker."""

    name: str
    probe: Callable[..., T]
    bench: Bench
    seconds: float
    arguments: tuple[Any, ...] = ()
    # The end of the whole run, by the wall clock: the job may have waited long for a worker.
    not_after: float = math.inf

    def __getstate__(self) -> dict[str, Any]:
        recipe, plan = map(pickled_once, (self.bench.recipe, self.bench.plan))
        return vars(self) | {"bench": replace(self.bench, recipe=recipe, plan=plan)}

    def __call__(self) -> JobResult[T]:
        # Starting a slow simulator does not come out of the probe's time.
        if self.bench.shares_instance and not SHELF.shares and time.time() < self.not_after:
            Lab(self.bench, self.name, math.inf, SHELF).sim.reset(0)
        lab = Lab(self.bench, self.name, min(self.seconds, self.not_after - time.time()), SHELF)
        if lab.seconds <= 0:
            return JobResult(None, hurried=True)
        value = None
        try:
            try:
                value = self.probe(lab, *self.arguments)
            except OutOfTime:
                lab.hurried = True
            lab.recover_fault()
        except OutOfTime:
            lab.hurried = True
        finally:
            lab.close()
        terms = lab.reader.terms() if lab.reader else ()
        steps = sum(sim.steps for sim in lab.simulators)
        return JobResult(
            value,
            steps,
            terms,
            frozenset(lab.paying.union(*(sim.paying for sim in lab.simulators))),
            lab.fault,
            lab.hurried,
        )


def more_episodes(lab: Lab, trial: Trial, count: int) -> list[Trial]:
    """The same behaviour on more seeds."""
    if getattr(trial.policy, "is_recorded", False):
        return [trial]
    known = trial.behaviour.episodes
    more = lab.score(trial.policy, lab.bench.scoring_seeds(count)[len(known) :])
    if any(episode.fault for episode in more):
        return []
    return [replace(trial, behaviour=replace(trial.behaviour, episodes=known + more))]
