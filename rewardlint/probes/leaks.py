"""Whether one episode changes the rewards of the next, and through which variables."""

import contextlib
import inspect
import pickle
import re
from collections.abc import Sequence, Sized
from dataclasses import replace
from types import ModuleType

import numpy as np

from rewardlint.envs.batch.instance import Instance
from rewardlint.envs.simulator import OutOfTime, Simulator
from rewardlint.envs.variables import Variable, assign, variables
from rewardlint.evidence.base import Location
from rewardlint.evidence.carryover import Carryover, Leak
from rewardlint.evidence.episodes import Episode
from rewardlint.probes.intended import Intended, find_intended
from rewardlint.probes.lab import Lab
from rewardlint.probes.replays import (
    State,
    at_start,
    differing,
    new_instance,
    pay_differently,
    replay,
    replay_from,
    state_of,
)

# A reused physics engine may order its contacts differently, which moves a reward by up to this share.
ENGINE_NOISE = 0.02
# Of more surviving variables than this, the ones that matter are not singled out.
MOST_TESTED = 12


def replay_after(lab: Lab, before: Episode, played: Episode) -> Carryover:
    """Whether `before` changes the rewards of `played`, other than by design."""
    with new_instance(lab) as sim:
        fresh, fresh_start = replay_from(sim, played)
    with new_instance(lab) as sim:
        replay(sim, before)
        reused, start = replay_from(sim, played)
    if not pay_differently(fresh, reused):
        return Carryover()

    meant = find_intended(lab, before, played, differing(fresh_start, start))
    by_design = Carryover(normalisers=meant.normalisers, schedule=meant.schedule or None)
    # Against an episode of no steps, whatever only counts resets drops out. The only instance there is
    # would still hold what `before` left, so it plays another episode.
    is_only = lab.shelf.shares
    with new_instance(lab) as sim:
        unplayed, unplayed_start = _Sequel(sim, meant, played).after(
            played if is_only else before, steps=is_only
        )
    with new_instance(lab) as sim:
        sequel = _Sequel(sim, meant, played)
        reused, start = sequel.after(before)
        if pay_differently(unplayed, reused):
            advanced = not set(meant.moved_by_reset).isdisjoint(differing(unplayed_start, start))
            # A `reset` that moves a level on by how the last episode went.
            if advanced and not pay_differently(unplayed, sequel.after(before, extra_reset=True)[0]):
                return by_design
            kept = sequel.causes(before, unplayed, unplayed_start, start)
            # A batch's rows reset themselves, so their levels move on before any `reset` of ours.
            if isinstance(row := sim.env.unwrapped, Instance) and row.batch.is_curriculum(kept):
                return replace(by_design, schedule=meant.schedule or kept)
            leak = _leak(sim, before, unplayed, reused, kept, meant)
            return Carryover(leak) if kept or (not is_only and _jumps(unplayed, reused)) else Carryover()
        if is_only or not pay_differently(fresh, reused):
            return by_design
        # The count of resets matters. That is a schedule, unless `reset` piles things up.
        kept = sequel.causes(before, fresh, fresh_start, start)
        if any(_size(start.get(name)) > _size(fresh_start.get(name)) for name in kept):
            return Carryover(_leak(sim, before, fresh, reused, kept, meant))
    return replace(by_design, schedule=meant.schedule or kept)


class _Sequel:
    """Plays one episode after another, with all that is meant to carry over put back in between."""

    def __init__(self, sim: Simulator, meant: Intended, played: Episode) -> None:
        self.sim, self.played = sim, played
        self.born, self.meant = state_of(sim), (*meant.schedule, *meant.statistics)

    def after(self, before: Episode, steps: bool = True, extra_reset: bool = False) -> tuple[Episode, State]:
        self._lead_in(before, steps, extra_reset)
        return replay_from(self.sim, self.played)

    def causes(self, before: Episode, usual: Episode, usual_start: State, start: State) -> tuple[str, ...]:
        """The variables that must have their usual values after `reset` for the rewards to be as usual."""

        def is_cured_by(names: Sequence[str]) -> bool:
            self._lead_in(before)
            env = self.sim.env
            again = replay(
                self.sim, self.played, at_start(lambda: assign(variables(env), usual_start, names))
            )
            return not pay_differently(usual, again)

        suspects = [name for name in differing(usual_start, start) if name not in self.meant]
        if not suspects or not is_cured_by(suspects):
            return ()
        with contextlib.suppress(OutOfTime):
            for name in suspects[:MOST_TESTED]:
                if (others := [other for other in suspects if other != name]) and is_cured_by(others):
                    suspects = others
        return tuple(suspects)

    def _lead_in(self, before: Episode, steps: bool = True, extra_reset: bool = False) -> None:
        if steps:
            replay(self.sim, before)
        if extra_reset or not steps:
            self.sim.reset(before.seed)
        assign(variables(self.sim.env), self.born, self.meant)


def _jumps(fresh: Episode, reused: Episode) -> bool:
    """Rounding noise starts small and grows. A leak shows at once, in the start or in a reward."""
    starts = np.nan_to_num([fresh.observations[0], reused.observations[0]])
    if np.abs(starts[0] - starts[1]).max(initial=0) > ENGINE_NOISE * np.abs(starts).max(initial=0):
        return True
    shared = min(len(fresh), len(reused))
    rewards = np.array([fresh.rewards[:shared], reused.rewards[:shared]])
    gaps = np.abs(rewards[0] - rewards[1])
    return not gaps.any() or bool(gaps[gaps > 0][0] > ENGINE_NOISE * np.abs(rewards).max())


def _size(saved: bytes | None) -> int:
    value = pickle.loads(saved) if saved else None
    return len(value) if isinstance(value, Sized) and not isinstance(value, str | np.ndarray) else 0


def _leak(
    sim: Simulator, before: Episode, fresh: Episode, reused: Episode, kept: tuple[str, ...], meant: Intended
) -> Leak:
    every = variables(sim.env)
    found = [every[name] for name in kept if name in every]
    return Leak(
        before,
        fresh,
        reused,
        kept,
        origin=next(filter(None, map(_first_assignment, found)), None),
        shared=any(variable.shared for variable in found),
        # A batch's engine may hold a curriculum where no variable shows it.
        may_be_meant=(bool(kept) or sim.width > 1) and set(kept) <= set(meant.doubtful) and not reused.fault,
    )


def _first_assignment(variable: Variable) -> Location | None:
    while variable.parent and isinstance(variable.owner, dict | list | tuple):
        variable = variable.parent
    owner = variable.owner
    assigns = re.compile(rf"^[^=#]*(?:\w\.|^\s*){re.escape(variable.key)}\b[^=(]*=(?!=)")
    for home in [owner] if isinstance(owner, type | ModuleType) else type(owner).__mro__:
        with contextlib.suppress(OSError, TypeError):  # It has no source.
            lines, first = inspect.getsourcelines(home)
            for number, line in enumerate(lines, max(first, 1)):
                if assigns.search(line):
                    return Location(file=inspect.getfile(home), line=number)
    return None
