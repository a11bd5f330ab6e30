"""Drive one instance of an environment, and record episodes."""

import math
import re
import reprlib
import time
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, Protocol

import numpy as np

from rewardlint.envs import tracebacks
from rewardlint.envs.actions import actions_of
from rewardlint.envs.hosting import stand_ins
from rewardlint.envs.observations import Undeclared, flattener, flattener_like, for_tensors
from rewardlint.envs.randomness import Randomness
from rewardlint.envs.signals import episode_metric, mask_reader, metric_reader, numbers, success_test
from rewardlint.envs.target import Env, Recipe
from rewardlint.envs.tensors import holds_tensors, without_tensors
from rewardlint.evidence.base import Floats
from rewardlint.evidence.episodes import Ending, Episode, Fault
from rewardlint.evidence.errors import RewardlintError

# From the flat observation and the step's number to an action.
Actor = Callable[[Floats, int], Any]
# The actions since a reset, as (the earlier ones, the last one), down to (None, the seed).
Trail = tuple[Any, Any]
TermSplitter = Callable[[Any, Any], dict[str, float]]

# Seeding and resetting cost about as much as this many cheap steps.
RESET_STEPS = 8


class Policy(Protocol):
    def start(self, sim: "Simulator", seed: int) -> Actor:
        """Called before each episode's reset."""


class OutOfTime(Exception):
    """The wall-clock cap has cut in."""


class Nonconforming(RewardlintError):
    """`reset` or `step` does not return what Gymnasium asks for. An adapter may help."""


class StepFault(Exception):
    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Simulator:
    """After each step, `observation`, `mask`, `info`, `terms`, `success` and `metric` are its own."""

    # How many episodes `play_batch` plays for the price of one.
    width = 1

    def __init__(self, recipe: Recipe, env: Env, split: TermSplitter | None = None) -> None:
        self.env = env
        self.recipe = recipe
        self.actions = actions_of(env.action_space)
        self.flattener = flattener(env.observation_space)
        self.randomness = Randomness(env)
        self.steps = 0
        # Other work, such as resets, counted in steps.
        self.overhead = 0
        self.deadline = math.inf
        self.terms: dict[str, float] = {}
        self.muted: dict[str, float] = {}
        self.success: Any = None
        # Terms that paid in a planner's trials, which leave no episode to tell of it.
        self.paying: set[str] = set()
        self.metric: float | None = None
        self._read_metric = metric_reader(recipe.metric, env) if recipe.metric else None
        # Whoever restores a saved state should put this back too.
        self.trail: Trail = (None, 0)
        # By the line or the kind of a fault: the latest ways to it, even where the caller swallowed it.
        self.faults: dict[object, deque[Trail]] = defaultdict(lambda: deque(maxlen=2))
        self.ending_cause: Callable[[], str | None] = lambda: None
        self._split = split
        self._weights = dict(recipe.weights) if split else {}
        self._mutes = [name for name, factor in self._weights.items() if not factor]
        self._is_success = success_test(recipe.success, env)
        self._read_mask = mask_reader(env, self.actions.outputs)
        self._masked = not self.actions.continuous
        self._copies = bool(env.action_space.shape) or self.actions.continuous
        self._flatten = self.flattener.read
        self._size: int | None = None

    @property
    def spent(self) -> int:
        """What budgets count."""
        return self.steps + self.overhead

    def reset(self, seed: int) -> Floats:
        self.overhead += RESET_STEPS
        if time.monotonic() > self.deadline:
            raise OutOfTime
        self.trail = (None, seed)
        self.randomness.before_reset(seed)
        try:
            result = self.env.reset(seed=seed)
        except RewardlintError:
            raise
        except (Exception, SystemExit) as error:
            kind = Nonconforming if re.search("unexpected keyword|unpack", str(error)) else RewardlintError
            raise kind(f"reset(seed={seed}) failed:\n{tracebacks.describe(error)}") from None
        self.randomness.after_reset(seed)
        if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Mapping)):
            raise Nonconforming(f"`reset` must return (obs, info), not {reprlib.repr(result)}.")
        self.observation, self.info = result
        self.mask = self._read_mask(*result) if self._masked else None
        if self._size is None:
            self._fit(self.observation)
        try:
            seen = self._flatten(self.observation)
        except (TypeError, ValueError, LookupError) as error:
            raise self._misfit("reset", *result, str(error)) from None
        self._size = len(seen)
        return seen

    def _fit(self, observation: Any) -> None:
        """Where the declared space is absent or wrong, the first observation shows what they are like."""
        plain = without_tensors(observation)
        try:
            fits = len(self._flatten(plain)) == len(self.flattener.levels)
        except (TypeError, ValueError, LookupError):
            fits = False
        if not fits or isinstance(self.env.observation_space, Undeclared):
            self.flattener = flattener_like(plain)
        if holds_tensors(observation):
            self.flattener = for_tensors(self.flattener)
        self._flatten = self.flattener.read

    def step(self, action: Any) -> tuple[Floats, float, bool, bool]:
        """The flat observation, the reward under the user's weights, terminated and truncated."""
        if time.monotonic() > self.deadline:
            raise OutOfTime
        self.steps += 1
        self.trail = (self.trail, action)
        try:
            # Environments may change the action in place.
            obs, paid, terminated, truncated, info = self.env.step(action.copy() if self._copies else action)
        except (Exception, SystemExit) as error:
            raise self._noted(crash(error)) from None
        try:
            reward = paid if type(paid) is float else _as_number(paid)
        except StepFault as error:
            raise self._noted(error) from None
        if self._split:
            self.terms = terms = self._split(paid, info)
            if self._mutes:
                self.muted = {name: terms.get(name, 0.0) for name in self._mutes}
            for name, factor in self._weights.items():
                if name in terms:
                    reward += (factor - 1) * terms[name]
                    terms[name] *= factor
        if not math.isfinite(reward):
            raise self._noted(StepFault(not_finite(reward, self.terms)))
        self.observation, self.info = obs, info
        try:
            success = self._is_success(obs, reward, terminated, truncated, info)
            self.success = success if success is None else bool(success)
            if self._read_metric:
                self.metric = self._read_metric(obs, reward, terminated, truncated, info)
            if self._masked:
                self.mask = self._read_mask(obs, info)
            seen, terminated, truncated = self._flatten(obs), bool(terminated), bool(truncated)
        except (AttributeError, TypeError, ValueError, LookupError) as error:
            raise self._misfit("step", obs, info, str(error)) from None
        if len(seen) != self._size:
            raise self._misfit("step", obs, info, f"`reset` gave {self._size} values")
        return seen, reward, terminated, truncated

    def _noted(self, error: Exception) -> Exception:
        if isinstance(error, StepFault):
            self.faults[error.fault.location or error.fault.kind].append(self.trail)
        return error

    def _misfit(self, method: str, obs: Any, info: Any, detail: str) -> RewardlintError:
        return Nonconforming(
            f"`{method}` must return an observation in {self.env.observation_space} and an `info` dict, "
            f"whose success flag is one boolean. It returned {reprlib.repr(obs)} and {reprlib.repr(info)} "
            f"({detail})."
        )

    def play_batch(self, plays: Sequence[tuple[Policy, int]], cap: int, with_info: int = 0) -> list[Episode]:
        """An episode for each policy and seed. The first `with_info` of them keep `info`."""
        return [self.play(policy, seed, cap, at < with_info) for at, (policy, seed) in enumerate(plays)]

    def play(self, policy: Policy, seed: int, cap: int, keep_info: bool = False) -> Episode:
        """One episode of at most `cap` steps. Actions that a mask forbids are replaced by legal ones."""
        act = policy.start(self, seed)
        seen = self.reset(seed)
        observations, actions, rewards, terms, flags, infos = [seen], [], [], [], [], []
        metrics, muted = [], []
        ending: Ending = "cut"
        fault = rng = None
        step = self.step
        try:
            for t in range(cap):
                action = act(seen, t)
                if self.mask is not None:
                    rng = rng or np.random.default_rng(seed)
                    action = self.actions.allowed(action, self.mask, rng)
                actions.append(action)
                seen, reward, terminated, truncated = step(action)
                observations.append(seen)
                rewards.append(reward)
                terms.append(self.terms)
                flags.append(self.success)
                metrics.append(self.metric)
                if self._mutes:
                    muted.append(self.muted)
                if keep_info:
                    infos.append(numbers(self.info))
                if terminated or truncated:
                    ending = "terminated" if terminated else "truncated"
                    break
        except StepFault as stopped:
            ending, fault = "fault", stopped.fault
        flagged = flags.count(None) < len(flags)
        return Episode(
            seed=seed,
            actions=np.array(actions, float).reshape(len(actions), -1),
            rewards=np.array(rewards),
            terms=columns(terms),
            ending=ending,
            observations=np.array(observations),
            success=np.array(flags, bool) if flagged else None,
            metric=episode_metric(self.recipe.metric, metrics),
            info=columns(infos),
            muted=columns(muted),
            fault=fault,
            cause=self.ending_cause() if ending == "terminated" else None,
            last_info=numbers(self.info) if ending == "terminated" else {},
        )


def open_simulator(recipe: Recipe, env: Env, split: TermSplitter | None = None) -> Simulator:
    """An adapter names a subclass of its own as `simulator_class`, to play whole batches at once."""
    kind: type[Simulator] = getattr(env.unwrapped, "simulator_class", Simulator)
    return kind(recipe, env, split)


def retraced(trail: Trail) -> tuple[int, list[Any]]:
    """Its seed, and its actions in order, as the environment took them."""
    actions = []
    while trail[0] is not None:
        trail, action = trail
        actions.append(action)
    return trail[1], actions[::-1]


def unwound(trail: Trail) -> tuple[int, Floats]:
    """Its seed, and its actions as rows."""
    seed, actions = retraced(trail)
    return seed, np.array(actions, float).reshape(len(actions), -1)


def columns(rows: Sequence[Mapping[str, float]]) -> dict[str, Floats]:
    """Rows to columns, with zero where a row lacks a name."""
    names = sorted(set().union(*rows))
    return {name: np.array([row.get(name, 0.0) for row in rows]) for name in names}


def _as_number(reward: Any) -> float:
    if isinstance(reward, np.generic | Real) and not isinstance(reward, str):
        return float(reward)
    values = np.asarray(without_tensors(reward))
    if values.dtype.kind not in "fiub" or not values.size:
        raise StepFault(Fault("not-a-number", f"the reward is {reward!r}, which is not a number"))
    return float(values.sum())


def not_finite(reward: float, terms: Mapping[str, float]) -> Fault:
    bad = tuple(name for name, value in terms.items() if not math.isfinite(value))
    return Fault("not-finite", f"the reward is {reward}", terms=bad)


def crash(error: BaseException) -> Exception:
    if isinstance(error, StepFault | RewardlintError):  # From an adapter.
        return error
    if "(expected 5, got" in str(error) or ("unpack" in str(error) and not tracebacks.user_frames(error)):
        return Nonconforming(f"`step` must return (obs, reward, terminated, truncated, info), but: {error}.")
    if stand_ins.explains(error):
        absent = ", ".join(stand_ins.FINDER.absent)
        return RewardlintError(f"`step` fails without {absent}, not installed:\n{tracebacks.describe(error)}")
    if isinstance(error, MemoryError):
        return RewardlintError(f"The environment ran out of memory:\n{tracebacks.describe(error)}")
    fault = Fault("crash", tracebacks.describe(error), tracebacks.origin(error))
    return StepFault(fault)
