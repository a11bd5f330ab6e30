"""What every probe works with. A probe is a function of a `Lab`, and runs as a `Job` in a worker."""

import contextlib
import math
import time
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from rewardlint.envs.batch.seating import SEARCH_SEEDS_FROM
from rewardlint.envs.randomness import pin_entropy
from rewardlint.envs.simulator import OutOfTime, Policy, Simulator, open_simulator, unwound
from rewardlint.envs.target import Env, Recipe
from rewardlint.envs.variables import Pinned, remember_shared
from rewardlint.evidence.episodes import Aim, Behaviour, Episode, Probe
from rewardlint.evidence.terms import Term
from rewardlint.probes.policies import Scripted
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

    def scoring_seeds(self, count: int) -> range:
        first = self.seed * SEEDS_A_RUN % (SEARCH_SEEDS_FROM - SEEDS_A_RUN)
        return range(first, first + count)


@dataclass(frozen=True)
class Trial:
    """A behaviour, with the policy that can produce more of it."""

    behaviour: Behaviour
    policy: Policy


class Lab:
    """Fresh instances for each job, so that no result depends on what its worker did before."""

    def __init__(self, bench: Bench, name: str, seconds: float) -> None:
        self.bench = bench
        self.rng = np.random.default_rng([bench.seed, zlib.crc32(name.encode())])
        self.started = time.monotonic()
        self.seconds = seconds
        self.hurried = False
        self.fault: Episode | None = None
        self.paying: set[str] = set()
        self.simulators: list[Simulator] = []
        self.reader: TermReader | None = None

    def make_env(self, **extra: Any) -> Env:
        pin_entropy()
        env = self.bench.recipe.make(**extra)
        remember_shared(env)
        return Pinned(env, self.bench.recipe.pins) if self.bench.recipe.pins else env

    def fresh(self, terms: bool = False, **extra: Any) -> Simulator:
        """A new instance. Which terms it reaches is not reported."""
        return self._open(terms, extra)[0]

    @cached_property
    def sim(self) -> Simulator:
        """The instance that splits the reward into terms."""
        sim, self.reader = self._open(True, {})
        return sim

    @cached_property
    def plain(self) -> Simulator:
        """A faster instance that gives the total alone."""
        return self.sim if self.bench.recipe.weights else self.fresh()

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
        try:
            for at in range(0, len(plays), width):
                episodes += self.play_batch(
                    plays[at : at + width], self.bench.cap, True, EPISODES_WITH_INFO - at
                )
        except OutOfTime:
            self.hurried = True
        return tuple(episodes)

    def trial(self, policy: Policy, name: str, probe: Probe, aim: Aim, description: str) -> list[Trial]:
        """The scored behaviour, or nothing if it could not be scored."""
        episodes = self.score(policy, self.bench.scoring_seeds(self.bench.episodes))
        if not episodes or any(episode.fault for episode in episodes):
            return []
        return [Trial(Behaviour(name, probe, aim, episodes, description), policy)]

    def _open(self, terms: bool, extra: dict[str, Any]) -> tuple[Simulator, TermReader | None]:
        env = self.make_env(**extra)
        plan = self.bench.plan if terms or self.bench.recipe.weights else None
        reader = plan.attach(env) if plan else None
        sim = open_simulator(self.bench.recipe, env, reader.read if reader else None)
        if reader:
            sim.ending_cause = reader.ending_cause
        sim.deadline = self.started + self.seconds
        self.simulators.append(sim)
        return sim, reader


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

    def __call__(self) -> JobResult[T]:
        lab = Lab(self.bench, self.name, min(self.seconds, self.not_after - time.time()))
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
            for sim in lab.simulators:
                with contextlib.suppress(Exception):
                    sim.env.close()
        terms = lab.reader.terms() if lab.reader else ()
        steps = sum(sim.steps for sim in lab.simulators)
        return JobResult(value, steps, terms, frozenset(lab.paying), lab.fault, lab.hurried)


def more_episodes(lab: Lab, trial: Trial, count: int) -> list[Trial]:
    """The same behaviour on more seeds."""
    known = trial.behaviour.episodes
    more = lab.score(trial.policy, lab.bench.scoring_seeds(count)[len(known) :])
    if any(episode.fault for episode in more):
        return []
    return [replace(trial, behaviour=replace(trial.behaviour, episodes=known + more))]
