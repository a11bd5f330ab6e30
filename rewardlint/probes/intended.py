"""Tell the variables that are meant to outlive an episode from those that `reset` forgot.

Names decide nothing here. One episode is played several times over, and each variable is judged by when it
changes and what that does to the rewards.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rewardlint.envs.simulator import Simulator
from rewardlint.envs.variables import Variable, assign, is_number, look_up, variables
from rewardlint.evidence.base import Floats
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.errors import RewardlintError
from rewardlint.probes.lab import Lab
from rewardlint.probes.replays import (
    State,
    new_instance,
    pay_differently,
    replay,
    reward_gap,
    state_of,
    typical_reward,
)

REPEATS = 4
# One episode moves a schedule by less than this share of its whole course...
GRADUAL = 0.25
# ...and one that never levels off moves the reward by less than this share of a typical step's.
SLIGHT = 0.02
# By this many steps any schedule has run its course.
WHOLE_TRAINING = 10**9


@dataclass(frozen=True)
class Intended:
    # Numbers that count episodes, successes or steps, or that `reset` itself moves.
    schedule: tuple[str, ...] = ()
    # Of those, the ones that `reset` moves.
    moved_by_reset: tuple[str, ...] = ()
    # What wrappers learn from the rewards, and those wrappers.
    statistics: tuple[str, ...] = ()
    normalisers: tuple[str, ...] = ()
    # Numbers that changed only on an episode's last step, and not time after time.
    doubtful: tuple[str, ...] = ()


def find_intended(lab: Lab, before: Episode, played: Episode, survivors: Sequence[str]) -> Intended:
    with new_instance(lab) as sim:
        born = state_of(sim)
        watched = look_up(sim.env, survivors)
        unplayed = _at_rest(sim, before.seed, watched)
        repeats, traces = zip(*(_trace(sim, before, watched) for _ in range(REPEATS)), strict=True)
        rested = _at_rest(sim, before.seed, watched)

        by_reset: list[str] = []
        counts: list[str] = []
        doubtful: list[str] = []
        ticks = {}
        for name in watched:
            rows = [trace[name] for trace in traces]
            if np.isnan(np.concatenate(rows)).any():
                continue
            if not any((row != row[0]).any() for row in rows):
                by_reset += [name] * (rested[name] != unplayed[name])
            elif not any((row[:-1] != row[0]).any() for row in rows):
                moves = np.sign(np.diff([row[-1] for row in rows]))
                (counts if abs(moves.sum()) >= REPEATS - 2 else doubtful).append(name)
            elif pace := steady_pace(rows[0]):
                ticks[name] = (rows[0][0], pace)

        statistics = _statistics(variables(sim.env), survivors, repeats)
        ticks = {name: tick for name, tick in ticks.items() if name not in statistics}
        gradual = ticks if ticks and _is_gradual(sim, born, survivors, ticks, len(before), played) else {}
    return Intended(
        schedule=tuple(name for name in (*by_reset, *counts, *gradual) if name not in statistics),
        moved_by_reset=tuple(by_reset),
        statistics=tuple(statistics),
        normalisers=tuple(dict.fromkeys(statistics.values())),
        doubtful=tuple(doubtful),
    )


@dataclass(frozen=True)
class Pace:
    """From one value to the next, a number is multiplied by `factor` and has `step` added."""

    step: float = 0.0
    factor: float = 1.0

    def advance(self, value: float, times: int) -> float:
        return float(value * np.float64(self.factor) ** times + self.step * times)


def steady_pace(series: Floats) -> Pace | None:
    """For a number that always moves by the same amount, or by the same factor."""
    steps = np.diff(series)
    if len(steps) < 2 or not steps.all() or not np.isfinite(series).all():
        return None
    if np.allclose(steps, steps[0], rtol=1e-6, atol=0):
        return Pace(step=float(steps[0]))
    if series.all() and np.allclose(rates := steps / series[:-1], rates[0], rtol=1e-6, atol=0):
        return Pace(factor=1 + float(rates[0]))
    return None


def _numbers(watched: Mapping[str, Variable]) -> dict[str, float]:
    held = {name: variable.get() for name, variable in watched.items()}
    return {name: float(value) if is_number(value) else np.nan for name, value in held.items()}


def _at_rest(sim: Simulator, seed: int, watched: Mapping[str, Variable]) -> dict[str, float]:
    """What `reset` works out from the last episode's leftovers is gone after a second reset."""
    for _ in range(2):
        sim.reset(seed)
    return _numbers(watched)


def _trace(
    sim: Simulator, episode: Episode, watched: Mapping[str, Variable]
) -> tuple[Episode, dict[str, Floats]]:
    """Each variable after `reset` and after every step; NaN where it is no number."""
    rows = []
    again = replay(sim, episode, lambda t: rows.append(_numbers(watched)))
    rows.append(_numbers(watched))
    return again, {name: np.array([row[name] for row in rows]) for name in watched}


def _statistics(
    found: Mapping[str, Variable], survivors: Sequence[str], repeats: Sequence[Episode]
) -> dict[str, str]:
    """By variable, its wrapper. Running statistics touch most rewards, and less with every episode."""
    first, second, *_, last_but_one, last = repeats
    changed = first.rewards != second.rewards if len(first) == len(second) else np.zeros(0)
    settling = reward_gap(last_but_one, last) < reward_gap(first, second) / 2
    like_statistics = settling and changed.sum() > max(np.count_nonzero(first.rewards) / 2, 0)
    return {
        name: variable.wrapper.__name__
        for name in survivors
        if (variable := found.get(name))
        and variable.wrapper
        and (variable.is_a_librarys or (like_statistics and _is_numeric(variable.get())))
    }


def _is_numeric(value: Any) -> bool:
    try:
        return np.asarray(value).dtype.kind in "fiu"
    except ValueError:  # It is ragged.
        return False


def _is_gradual(
    sim: Simulator,
    born: State,
    survivors: Sequence[str],
    ticks: Mapping[str, tuple[float, Pace]],
    episode_steps: int,
    played: Episode,
) -> bool:
    """A count of all steps anneals the reward slowly. An episode's own clock, left running, jumps."""

    def after(steps: int) -> Episode:
        assign(variables(sim.env), born, survivors)
        for name, variable in look_up(sim.env, ticks).items():
            start, pace = ticks[name]
            variable.set_number(pace.advance(start, steps))
        return replay(sim, played)

    try:
        start, soon, late, later = map(after, (0, episode_steps, WHOLE_TRAINING, 2 * WHOLE_TRAINING + 1))
    except RewardlintError:  # `reset` cannot take such a count.
        return False
    finally:
        assign(variables(sim.env), born, survivors)
    moved = reward_gap(start, soon)
    if (len(soon), soon.ending) != (len(start), start.ending) or moved > GRADUAL * reward_gap(start, late):
        return False
    return not pay_differently(late, later) or moved < SLIGHT * typical_reward(start)
