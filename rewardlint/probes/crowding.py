"""Find out whether a second instance can exist beside the first, and whether it is worth making."""

import contextlib
import os
import signal
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from rewardlint.envs.simulator import Actor, Simulator
from rewardlint.evidence.base import Floats
from rewardlint.evidence.errors import RewardlintError
from rewardlint.probes.instances import Scarcity, Stopwatch, allows_one, close, has_own_simulator
from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Noise

# A run makes some dozens of instances, which it can afford up to this time for each.
SLOW_SECONDS = 1.0
# If the first instance took this share of the job's time, there is none for a second.
UNAFFORDABLE_SHARE = 0.25
# A second instance that needs this much longer than the first is waiting for it to go.
PATIENCE_FACTOR, PATIENCE_SECONDS = 3, 5.0
# The test episode's length, unless that takes more than this share of the job's time.
STEPS, TIME_SHARE = 20, 0.005
# The other instance gets a short turn on every third step, since each turn costs a reset.
TURN_EVERY, TURN_STEPS = 3, 2
# An environment that ignores its seed seldom repeats itself this often by chance.
REPEATS = 6


class Crowded(RewardlintError):
    """Two instances cannot share a process, and trying it may have spoilt this one."""

    def __init__(self, scarcity: Scarcity, make_seconds: float) -> None:
        super().__init__(scarcity, make_seconds)
        self.scarcity, self.make_seconds = scarcity, make_seconds


def find_scarcity(lab: Lab, first: Simulator) -> Scarcity | None:
    """`first` must be new, and the only instance so far."""
    if lab.bench.scarcity:
        return lab.bench.scarcity
    if allows_one(first.env):
        return Scarcity("It sets `single_instance`", True, shared=not has_own_simulator(first.env))
    if has_own_simulator(first.env):
        return None
    seconds = _warm_up(lab, first)
    if lab.make_seconds > max(UNAFFORDABLE_SHARE * lab.seconds, SLOW_SECONDS):
        return _slow(lab, machine_wide=True)
    _try_a_second(lab, first, seconds)
    return _slow(lab, machine_wide=False) if lab.make_seconds > SLOW_SECONDS else None


def _slow(lab: Lab, machine_wide: bool) -> Scarcity:
    return Scarcity(f"An instance takes {lab.make_seconds:.0f} s to start", machine_wide)


def _warm_up(lab: Lab, sim: Simulator) -> float:
    """Seconds a step. Some simulators start at their first reset, which counts as making them."""
    times = []
    for _ in range(2):
        with Stopwatch() as stopwatch:
            _take_turn(sim, 0)
        times.append(stopwatch.seconds)
    lab.make_seconds += max(times[0] - times[1], 0)
    return times[1] / TURN_STEPS


def _try_a_second(lab: Lab, first: Simulator, seconds_a_step: float) -> None:
    steps = int(min(max(TIME_SHARE * lab.seconds / seconds_a_step, TURN_STEPS), STEPS))
    patience = PATIENCE_SECONDS + PATIENCE_FACTOR * (lab.make_seconds + (steps + STEPS) * seconds_a_step)
    alone = _outcome(first, steps)
    repeatable = _outcome(first, steps) == alone
    try:
        with _time_limit(patience):
            second = Simulator(first.recipe, lab.make_env())
            lab.simulators.append(second)
            _warm_up(lab, second)
            beside = _outcome(second, steps)
        disturbed = repeatable and (beside != alone or _disturbed(first, second, steps, alone))
        disturbed = disturbed and len({_outcome(first, steps) for _ in range(REPEATS)}) == 1
    except (RewardlintError, _Waiting) as error:
        cause = str(error).strip().splitlines()[-1].strip()
        scarcity = Scarcity(f"A second instance fails beside the first ({cause})", machine_wide=True)
        raise Crowded(scarcity, lab.make_seconds) from None
    if disturbed:
        reason = "Two instances in one process differ or disturb each other, as when they share a simulator"
        raise Crowded(Scarcity(reason, not _fork_is_harmless(first, steps, patience)), lab.make_seconds)
    close(second.env)


def _disturbed(first: Simulator, second: Simulator, steps: int, alone: bytes) -> bool:
    """Whether making, playing or closing one instance changes what the other does."""
    changed = _outcome(first, steps) != alone
    for one, other in ((second, first), (first, second)):
        # Each episode is compared with its neighbours only, since a curriculum may move on meanwhile.
        before, during, after = (
            _outcome(one, steps, each) for each in (_nothing, partial(_take_turn, other), _nothing)
        )
        changed |= during not in (before, after)
    close(second.env)
    return changed or _outcome(first, steps) != after


def _fork_is_harmless(sim: Simulator, steps: int, patience: float) -> bool:
    """What instances share is in the process's memory if a forked copy can play without being noticed."""

    def in_a_copy(t: int) -> None:
        if (child := os.fork()) == 0:
            try:
                _take_turn(sim, t)
                os._exit(0)
            finally:
                os._exit(1)
        # A child that hangs ends with this worker, which is about to be replaced.
        if os.waitpid(child, 0)[1]:
            raise _Waiting

    with contextlib.suppress(RewardlintError, _Waiting), _time_limit(patience):
        return sys.platform != "win32" and _outcome(sim, steps) == _outcome(sim, steps, in_a_copy)
    return False


def _nothing(t: int) -> None:
    pass


@dataclass(frozen=True)
class _Interrupted:
    """Random actions, with something else happening between some of the steps."""

    interrupt: Callable[[int], None] = _nothing

    def start(self, sim: Simulator, seed: int) -> Actor:
        act = Noise(hold=TURN_EVERY).start(sim, seed)

        def interrupted(seen: Floats, t: int) -> object:
            if t % TURN_EVERY == 1:
                self.interrupt(t)
                # Sharing NumPy's global generator does no harm.
                sim.randomness.reseed(t)
            return act(seen, t)

        return interrupted


def _outcome(sim: Simulator, steps: int, interrupt: Callable[[int], None] = _nothing) -> bytes:
    episode = sim.play(_Interrupted(interrupt), 0, steps)
    return episode.rewards.tobytes() + episode.observations.tobytes()


def _take_turn(sim: Simulator, seed: int) -> None:
    sim.play(Noise(), seed, TURN_STEPS)


class _Waiting(Exception):
    pass


@contextlib.contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    def give_up(*_: object) -> None:
        raise _Waiting(f"it was still waiting after {seconds:.0f} s")

    if sys.platform == "win32":
        yield
        return
    before = signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
