"""The first look at an environment: whether it runs, how fast, for how long, and what its terms are."""

import statistics
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rewardlint.envs.actions import actions_of
from rewardlint.envs.origin import Origin, origin_of
from rewardlint.envs.randomness import Randomness
from rewardlint.envs.signals import mask_reader
from rewardlint.envs.simulator import Policy, Simulator, StepFault, open_simulator
from rewardlint.envs.target import Env, Recipe, layers
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.errors import RewardlintError
from rewardlint.probes.crowding import find_scarcity
from rewardlint.probes.instances import Scarcity
from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Basis, Noise, Scripted, repeating
from rewardlint.probes.state import find_layout
from rewardlint.terms.batched.plan import plan_rows, prepare_split
from rewardlint.terms.split import SplitPlan, plan_split

# An episode still going after this many steps is taken to have no time limit.
ENDLESS_STEPS = 10_000
SAMPLE_STEPS = 1200
SPLIT_STEPS = 300
FEWEST_STEPS = 3
# Steps are timed and their calls counted for this long, or for this share of the time.
TIMING_STEPS, TIMING_SHARE = 40, 0.01
# The survey's parts each take at most this share of its time.
PART_OF_TIME = 0.08


@dataclass(frozen=True)
class Survey:
    plan: SplitPlan
    basis: Basis
    # From a TimeLimit wrapper.
    limit: int | None
    longest: int
    # Some episode was still going when the survey stopped it.
    unending: bool
    seconds_a_step: float
    # Mean function calls in a step: a measure of its cost that is the same on every machine.
    calls_a_step: float
    # Its state lives outside Python, as a physics engine's does.
    native: bool
    reproducible: bool
    # A used instance plays as a new one does.
    forgets: bool
    # Its adapter cannot give an instance that has never played.
    is_always_used: bool
    scarcity: Scarcity | None
    make_seconds: float
    # Making a process's first instance, with all that it imports.
    load_seconds: float
    varied: bool
    # Episodes that it plays at once.
    width: int
    observed_whole: bool
    renders: bool
    lacks_truncation_flag: bool
    origin: Origin

    @property
    def remarks(self) -> tuple[str, ...]:
        shared = [self.scarcity.remark] if self.scarcity and self.scarcity.shared else []
        return (*self.plan.remarks, *shared)


def survey(lab: Lab) -> Survey:
    sim = open_simulator(Recipe(lab.bench.recipe.target, success=lab.bench.recipe.success), lab.make_env())
    load_seconds = time.monotonic() - lab.started
    lab.simulators.append(sim)
    is_batched = prepare_split(sim.env)
    scarcity = find_scarcity(lab, sim)
    if scarcity and scarcity.shared:
        lab.shelf.share(sim.env)
    seconds, calls = _time_steps(lab, sim)
    affordable = max(int(PART_OF_TIME * lab.seconds / seconds), FEWEST_STEPS)
    limits = [limit for layer in layers(sim.env) if (limit := vars(layer).get("_max_episode_steps"))]
    limit = min(limits, default=None)

    episodes = _sample(lab, sim, min(SAMPLE_STEPS, affordable))
    unending = False
    if limit is None:
        still = repeating(sim.actions.candidates[len(sim.actions.candidates) // 2])
        for policy in (Noise(), still):
            episodes.append(sim.play(policy, lab.search_seed(), min(ENDLESS_STEPS, affordable)))
            unending |= episodes[-1].ending == "cut"

    script = Scripted(episodes[0].actions[: min(50, affordable // 2)])
    first, again, used, other = (
        twin.play(script, seed, len(script.actions))
        for twin, seed in ((lab.fresh(), 1), (lab.fresh(), 1), (sim, 1), (sim, 2))
    )
    varied = not _same(first, other) or len({e.observations[0].tobytes() for e in episodes}) > 1
    return Survey(
        plan=(plan_rows if is_batched else plan_split)(
            lab.make_env, lambda env: _play_raw(env, min(SPLIT_STEPS, affordable // 2 + 1))
        ),
        basis=Basis.fit(episodes[:-2] if limit is None else episodes, sim.flattener.levels),
        limit=limit,
        longest=max(map(len, episodes)),
        unending=unending,
        seconds_a_step=seconds,
        calls_a_step=calls,
        native=is_batched or affordable < SAMPLE_STEPS or find_layout(sim, lab.rng) is None,
        reproducible=_same(first, again),
        forgets=not is_batched and _same(first, used),
        is_always_used=getattr(sim.env.unwrapped, "is_always_used", False),
        scarcity=scarcity,
        make_seconds=max(lab.make_seconds, lab.bench.make_seconds),
        load_seconds=load_seconds,
        varied=varied or _draws(sim, script),
        width=sim.width,
        observed_whole=sim.flattener.whole,
        lacks_truncation_flag=getattr(sim.env.unwrapped, "lacks_truncation_flag", False),
        origin=origin_of(sim.env),
        renders="rgb_array" in (sim.env.metadata.get("render_modes") or ()),
    )


def _time_steps(lab: Lab, sim: Simulator) -> tuple[float, float]:
    """Seconds and function calls a step. Raises if no action gets through even one step."""
    candidates = sim.actions.candidates
    tried: list[Policy] = [Noise(), *(repeating(candidates[at]) for at in (0, len(candidates) // 2, -1))]
    attempts = ((policy, sim.play(policy, lab.search_seed(), 1)) for policy in tried)
    for policy, attempt in attempts:  # noqa: B007
        if not attempt.fault or attempt.fault.kind != "crash":
            break
    else:
        assert attempt.fault
        raise RewardlintError(f"`step` fails at once, whatever the action:\n{attempt.fault.message}")

    calls = 0

    def count(frame: Any, event: str, argument: Any) -> None:
        nonlocal calls
        calls += event.endswith("call")

    seconds = statistics.median(_step_times(lab, sim, policy, None))
    steps = len(_step_times(lab, sim, policy, count))
    return seconds, calls / steps


def _step_times(lab: Lab, sim: Simulator, policy: Policy, profiler: Any) -> list[float]:
    """The profiler sees the steps alone, without the policy or the resets."""
    times: list[float] = []
    rng, over = np.random.default_rng(0), True
    while len(times) < TIMING_STEPS and (not times or sum(times) < TIMING_SHARE * lab.seconds):
        if over:
            act, seen = policy.start(sim, len(times)), sim.reset(len(times))
        action = act(seen, len(times))
        if sim.mask is not None:
            action = sim.actions.allowed(action, sim.mask, rng)
        started = time.perf_counter()
        sys.setprofile(profiler)
        try:
            seen, _, terminated, truncated = sim.step(action)
            over = terminated or truncated
        except StepFault:
            over = True
        finally:
            sys.setprofile(None)
        times.append(time.perf_counter() - started)
    return times


def _sample(lab: Lab, sim: Simulator, steps: int) -> list[Episode]:
    episodes: list[Episode] = []
    stop = sim.spent + steps
    while sim.spent < stop and len(episodes) < 100:
        policy = Noise(hold=1 if len(episodes) % 2 == 0 else 12)
        # Two long episodes show how far things go, and many short ones how the starts vary.
        length = max(steps // (4 if len(episodes) < 2 else 40), 1)
        episodes.append(sim.play(policy, lab.search_seed(), min(stop - sim.spent, length)))
    return episodes


def _same(first: Episode, second: Episode) -> bool:
    return np.array_equal(first.rewards, second.rewards) and np.array_equal(
        first.observations, second.observations, equal_nan=True
    )


def _draws(sim: Simulator, script: Scripted) -> bool:
    """Whether anything random happens, even if it has shown no effect yet."""
    sim.randomness.ignores_seed = True
    sim.randomness.before_reset(0)
    untouched = sim.randomness.fingerprint()
    sim.play(script, 0, len(script.actions))
    return sim.randomness.fingerprint() != untouched


def _play_raw(env: Env, steps: int) -> Iterator[tuple[Any, ...]]:
    """The same varied episodes on any instance, step by step as the environment returns them."""
    actions, randomness = actions_of(env.action_space), Randomness(env)
    read_mask = mask_reader(env, actions.outputs)
    rng = np.random.default_rng(0)
    seed = taken = 0
    while taken < steps:
        seed += 1
        randomness.before_reset(seed)
        obs, info = env.reset(seed=seed)
        vectors = actions.sample(rng, 100).repeat(1 if seed % 2 else 10, axis=0)
        for action in actions.natives(vectors[: min(100, steps - taken)]):
            mask = None if actions.continuous else read_mask(obs, info)
            taken += 1
            try:
                result = env.step(action if mask is None else actions.allowed(action, mask, rng))
            except Exception:  # The probes meet this fault again, and report it.
                break
            yield result
            obs, _, terminated, truncated, info = result
            if terminated or truncated:
                break
