"""A simulator that keeps its instances in shared arrays, draws for all at once, and resets them itself."""

import inspect
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from rewardlint.envs.batch.arrays import (
    Rows,
    as_space,
    is_keyed,
    is_tensor,
    leaves,
    on_host,
    per_row,
    row_of,
    set_row,
    space_like,
)
from rewardlint.envs.batch.base import Batch, Start, Step
from rewardlint.envs.batch.outcomes import (
    FINAL_OBSERVATIONS,
    Outcome,
    autoreset_mode,
    finished_step,
    origin_of,
    outcome_of,
    resets_a_step_later,
    width_of,
    wrappers_of,
)
from rewardlint.envs.batch.rewind import Rewinder
from rewardlint.envs.batch.variables import names_used, variables_of
from rewardlint.envs.randomness import GENERATORS, seed_generator
from rewardlint.envs.tensors import TorchDraws
from rewardlint.envs.variables import Variable
from rewardlint.evidence.errors import RewardlintError

# The groups of an observation that a policy is given, and not only its critic.
POLICY_GROUPS = ("policy", "actor", "obs")
ROW_RESETS = ("_reset_idx", "reset_idx")
# How long to wait for an episode to end, where none can be made to.
TRIAL_STEPS = 200

SHARED_DRAWS = (
    "The {} instances share their random numbers, so a seed stands for one row of a seeded reset, and a "
    "witness replays only with as many instances."
)
NO_FINAL_OBSERVATION = (
    "An instance resets before its last observation can be read, so the one before stands in for it."
)


class ArrayBatch(Batch):
    def __init__(self, env: Any) -> None:
        self.env, self.width = env, width_of(env)
        self._layers = wrappers_of(env)
        self._base = self._layers[-1]
        self._held: dict[str, Rows] = {}
        self._reset_name: str | None = None
        self._torch_draws = TorchDraws()
        self.tap = None
        self.action_space = self._action_space()
        self._resets_by_mask = autoreset_mode(env) == "DISABLED"
        self._seed_all(0)
        first = self._reset(0)[0]
        self._group = next((k for k in POLICY_GROUPS if is_keyed(first) and k in first.keys()), None)  # noqa: SIM118
        self._device = next((leaf.device for leaf in leaves(first) if is_tensor(leaf)), None)
        if self._device is None:
            self._group = None
        self.single_instance = self._device is not None or hasattr(self._base, "device")
        self._rewinder = Rewinder(self._layers, self.width)
        self.observation_space = self._observation_space(self._observed(first))
        self.origin = origin_of(env)
        self.remarks = (SHARED_DRAWS.format(self.width),)
        self._try_holding_resets()
        self.shares_starts = self._device is not None and self._can_share_starts()

    def _action_space(self) -> gym.Space[Any]:
        for layer in self._layers:
            if (space := getattr(layer, "single_action_space", None)) is not None:
                return as_space(space)
        space = getattr(self.env, "action_space", None)
        if space is None:
            return spaces.Box(-np.inf, np.inf, (int(self.env.num_actions),), np.float32)
        space = as_space(space)
        if isinstance(space, spaces.Box) and len(space.shape) > 1 and space.shape[0] == self.width:
            return spaces.Box(space.low[0], space.high[0], dtype=np.float32)
        return space

    def _observation_space(self, first: Any) -> gym.Space[Any]:
        name = "observation_space" if hasattr(self.env, "env_method") else "single_observation_space"
        declared = getattr(self.env, name, None)
        is_plain = self._device is None and isinstance(declared, gym.Space)
        return declared if is_plain else space_like(row_of(first, 0))  # type: ignore[return-value]

    def variables(self) -> dict[str, Variable]:
        return variables_of(self._base)

    def is_curriculum(self, causes: Sequence[str]) -> bool:
        """A row's own reset sets them, or a curriculum manager is at work where no variable shows it."""
        if causes:
            return set(causes) <= names_used(self._base, ROW_RESETS)
        return bool(getattr(getattr(self._base, "curriculum_manager", None), "active_terms", None))

    def lend(self, borrower: object) -> None:
        self._rewinder.lend(borrower)

    def close(self) -> None:
        getattr(self.env, "close", lambda: None)()

    def reset(self, seeds: Sequence[int]) -> Start:
        first = seeds[0] - seeds[0] % self.width
        self._seed_all(first)
        self._draws = random.Random(first)
        sources = np.array(seeds) - first
        with nullcontext() if (sources == np.arange(self.width)).all() else _shared_draws(sources):
            observations, info = self._reset(first)
        self._last = self._observed(observations)
        self._held = {name: on_host(getattr(self._base, name)) for name in self._held}
        return Start(self._last, per_row(info, self.width))

    def _reset(self, seed: int) -> tuple[Any, Any]:
        env, base = self.env, self._base
        if hasattr(env, "reset"):
            takes_seed = "seed" in inspect.signature(env.reset).parameters
            if not takes_seed and hasattr(env, "env_method"):
                env.seed(seed)
            result = env.reset(seed=seed) if takes_seed else env.reset()
        else:  # rsl_rl asks for no `reset`.
            result = None
            torch = sys.modules["torch"]
            if name := next((name for name in ROW_RESETS if hasattr(base, name)), None):
                getattr(base, name)(torch.arange(self.width, device=base.device))
            elif self._run_out_the_clock():
                env.step(torch.zeros((self.width, *(self.action_space.shape or ())), device=base.device))
            else:
                raise RewardlintError(
                    f"{type(env).__name__} has no `reset`, `reset_idx` or `episode_length_buf`."
                )
        result = env.get_observations() if result is None else result
        if not isinstance(result, tuple) or hasattr(env, "env_method"):
            return result, {}
        return result[0], result[1] if is_keyed(result[1]) else {}

    def _run_out_the_clock(self) -> bool:
        """Make every episode end on the next step."""
        if not (hasattr(self._base, "episode_length_buf") and hasattr(self._base, "max_episode_length")):
            return False
        self._base.episode_length_buf[:] = self._base.max_episode_length
        return True

    def _seed_all(self, seed: int) -> None:
        random.seed(seed)
        np.random.seed(seed)
        torch = sys.modules.get("torch")
        if torch and not str(getattr(self._base, "device", "cpu")).startswith(("cpu", "cuda")):
            torch.manual_seed(seed)
        elif torch:
            self._torch_draws.manual_seed(seed)
        own = [
            value
            for layer in self._layers
            for value in vars(layer).values()
            if _is_generator(value.__class__)
        ]
        for salt, generator in enumerate(own, 1):
            seed_generator(generator, seed ^ (salt << 20))

    def step(self, actions: Rows, tapped: bool) -> Step:
        # Rows that reset use up random numbers, which must not change the other rows' next draws.
        self._seed_all(self._draws.getrandbits(31))
        if self._device is not None:
            actions = sys.modules["torch"].from_numpy(actions).to(self._device)
        with self._resets_held(), nullcontext() if tapped else self.untapped():
            self._result = result = self.env.step(actions)
            observations = self._observed(outcome_of(result).observations)
            self._held = {name: on_host(getattr(self._base, name)) for name in self._held}
            terms, causes = (self.tap.parts(), self.tap.endings()) if tapped and self.tap else ({}, {})
            terms, causes = self._together(terms), self._together(causes)
        # Resets may write into what `step` has returned, and a learner would see that.
        outcome = outcome_of(result)
        step = finished_step(outcome, observations, self.width, self._observed)
        step.terms, step.causes = terms, causes
        ended = step.terminated | step.truncated
        if ended.any():
            if self._resets_by_mask:
                self.env.reset(options={"reset_mask": ended})
            elif not self._shows_last_observation(outcome):
                for row in np.flatnonzero(ended):
                    set_row(observations, row, row_of(self._last, row))
                self.remarks = (self.remarks[0], NO_FINAL_OBSERVATION)
        self._last = observations
        return step

    def _shows_last_observation(self, outcome: Outcome) -> bool:
        infos = [outcome.info] if is_keyed(outcome.info) else outcome.info
        is_given = any(key in info for info in infos for key in FINAL_OBSERVATIONS)
        return is_given or self._reset_name is not None or resets_a_step_later(self.env)

    def _observed(self, observations: Any) -> Any:
        has_group = self._group and is_keyed(observations)
        return on_host(observations[self._group] if has_group else observations)

    def _together(self, named: dict[str, Any]) -> dict[str, Rows]:
        """One transfer from the device for them all."""
        rows = [values.reshape(-1) for values in named.values()]
        table = (
            on_host(sys.modules["torch"].stack(rows))
            if rows and all(map(is_tensor, rows))
            else map(on_host, rows)
        )
        return dict(zip(named, table, strict=True))

    def attribute_names(self) -> list[str]:
        held = getattr(self._base, "__dict__", {})
        # Grids and images would be slow to fetch from the device.
        return [name for name, value in held.items() if len(getattr(value, "shape", ())) in (1, 2)]

    def attribute(self, name: str) -> Rows | None:
        if name not in self._held:
            value = getattr(self._base, name, None)
            if getattr(value, "shape", ())[:1] != (self.width,):
                return None
            self._held[name] = on_host(value)
        return self._held[name]

    @contextmanager
    def _resets_held(self) -> Iterator[None]:
        """Put off the resets of rows until the step is over, so that it shows where their episodes ended."""
        if self._reset_name is None:
            yield
            return
        calls: list[Any] = []
        vars(self._base)[self._reset_name] = lambda *args, **named: calls.append((args, named))
        try:
            yield
        finally:
            del vars(self._base)[self._reset_name]
        for args, named in calls:
            getattr(self._base, self._reset_name)(*args, **named)

    def _try_holding_resets(self) -> None:
        """Only if an episode's end then pays the same: a reward that is read after the reset must stay so."""
        name = next((name for name in ROW_RESETS if hasattr(type(self._base), name)), None)
        usual = self._first_ending(TRIAL_STEPS if name else 1)
        if name and usual:
            self._reset_name = name
            held = self._first_ending(TRIAL_STEPS)
            is_same = held is not None and all(
                np.allclose(getattr(usual, part), getattr(held, part), rtol=1e-4, equal_nan=True)
                for part in ("rewards", "terminated", "truncated")
            )
            self._reset_name = name if is_same else None
            self.remarks = self.remarks[:1] if is_same else self.remarks

    def _can_share_starts(self) -> bool:
        """Not where a start is drawn outside torch, or depends on the row, as its terrain does."""
        starts = []
        for seeds in (range(self.width), [0] * self.width):
            self._rewinder.rewind()
            try:
                starts.append(leaves(self.reset(seeds).observations))
            except Exception:  # Code that torch cannot run under a mode of ours.
                return False
        return all(np.allclose(own[:1], shared, atol=1e-4) for own, shared in zip(*starts, strict=True))

    def _first_ending(self, most: int) -> Step | None:
        self._rewinder.rewind()
        self.reset(range(self.width))
        space = self.action_space
        space.seed(0)
        actions = np.clip([space.sample() for _ in range(min(self.width, 16))], -1e3, 1e3).astype(space.dtype)
        actions = np.resize(actions, (self.width, *actions.shape[1:]))
        try:
            for t in range(most):
                if t == 2:
                    self._run_out_the_clock()
                step = self.step(actions.copy(), tapped=False)
                self.origin = origin_of(self.env, self._result)
                if (step.terminated | step.truncated).any():
                    return step
        except RewardlintError:
            raise
        except Exception:  # The probes meet this fault again, and report it.
            return None
        return None


@cache
def _is_generator(kind: type) -> bool:
    return issubclass(kind, GENERATORS) or hasattr(kind, "manual_seed")


def _shared_draws(sources: Rows) -> Any:
    from rewardlint.envs.batch.draws import SharedDraws

    return SharedDraws(sources)
