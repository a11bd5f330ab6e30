"""Find what `reset` forgets, and name it."""

import contextlib
import inspect
import pickle
import re
from collections.abc import Sequence, Sized
from dataclasses import dataclass, replace
from itertools import product
from types import ModuleType

import numpy as np

from rewardlint.envs.simulator import OutOfTime, Policy, Simulator
from rewardlint.envs.variables import Variable, assign, variables
from rewardlint.evidence.base import Location
from rewardlint.evidence.carryover import Carryover, Leak
from rewardlint.evidence.episodes import Episode
from rewardlint.probes.curriculum import find_curriculum
from rewardlint.probes.intended import Intended, find_intended
from rewardlint.probes.lab import Lab, Trial
from rewardlint.probes.policies import Scripted
from rewardlint.probes.replays import (
    State,
    Watched,
    at_start,
    differing,
    new_instance,
    pay_differently,
    replay,
    replay_from,
    state_of,
)

# A reused physics engine may order its contacts differently on the odd seed. So a difference that no
# variable accounts for must show on this many seeds, and start with a jump of more than this share.
ENGINE_SEEDS = 3
ENGINE_NOISE = 0.02
# Of more surviving variables than this, the ones that matter are not singled out.
MOST_TESTED = 12
# Where no variable survives, a leak is in a physics engine or a closure, and shows within this many steps.
GLANCE_STEPS = 200


def find_carryover(lab: Lab, trials: Sequence[Trial], steps: int) -> Carryover:
    """The first behaviour is the one that a curriculum is taken through, for about this many steps."""
    screens = [_screen(lab, trials, GLANCE_STEPS)]
    found = Carryover(generators=screens[0].generators)
    if not (screens[0].survivors or screens[0].changed):
        return found
    episodes = list(screens[0].episodes)
    try:
        # A leak may have spoilt all episodes but the first, so each behaviour gets a turn to be first.
        for at in range(len(trials)):
            screens.append(_screen(lab, [*trials[at:], *trials[:at]][:2], lab.bench.cap))
            episodes[at] = screens[-1].episodes[0]
        changed = any(screen.changed for screen in screens)
        stop = lab.spent + steps
        for (played, trial), before in product(
            zip(episodes, trials, strict=True), episodes if changed else ()
        ):
            if lab.spent > stop and trial is not trials[0]:
                break
            pair = replay_after(lab, before, played)
            if pair.leak and (pair.leak.kept or _repeats(lab, trial, before, played)):
                return replace(found, leak=pair.leak)
            if pair.normalisers or pair.schedule is not None:
                found = replace(found, normalisers=pair.normalisers, schedule=pair.schedule)
    except OutOfTime:
        if not any(screen.changed for screen in screens):
            raise
        return replace(found, unexplained=found.schedule is None and not found.normalisers)
    if any(screen.survivors for screen in screens):
        return replace(
            found, curriculum=find_curriculum(lab, trials[0].policy, episodes, steps, found.normalisers)
        )
    return found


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
    # Against an episode of no steps, whatever only counts resets drops out.
    with new_instance(lab) as sim:
        unplayed, unplayed_start = _Sequel(sim, meant, played).after(before, steps=False)
    with new_instance(lab) as sim:
        sequel = _Sequel(sim, meant, played)
        reused, start = sequel.after(before)
        if pay_differently(unplayed, reused):
            advanced = not set(meant.moved_by_reset).isdisjoint(differing(unplayed_start, start))
            # A `reset` that moves a level on by how the last episode went.
            if advanced and not pay_differently(unplayed, sequel.after(before, extra_reset=True)[0]):
                return by_design
            kept = sequel.causes(before, unplayed, unplayed_start, start)
            leak = _leak(sim, before, unplayed, reused, kept, meant)
            return Carryover(leak) if kept or _jumps(unplayed, reused) else Carryover()
        if not pay_differently(fresh, reused):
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


@dataclass(frozen=True)
class _Screen:
    episodes: list[Episode]
    # One of them was paid differently when it was played again.
    changed: bool
    # Some variable of the user's had another value after the second `reset` than after the first.
    survivors: bool
    generators: tuple[str, ...]


def _screen(lab: Lab, trials: Sequence[Trial], repeated_steps: int) -> _Screen:
    """Play each behaviour, and then its first actions again, all on one instance."""
    with new_instance(lab) as sim:
        found, born = variables(sim.env), state_of(sim)
        learnt = [
            name
            for name, each in found.items()
            if each.is_a_librarys and isinstance(each.get(), float | np.ndarray)
        ]
        starts: list[State] = []

        def play(policy: Policy, seed: int, cap: int) -> Episode:
            # What `NormalizeReward` has learnt is known to be meant, and would change every episode.
            assign(variables(sim.env) if learnt else {}, born, learnt)
            return sim.play(Watched(policy, at_start(lambda: starts.append(state_of(sim)))), seed, cap)

        episodes = [play(trial.policy, _telling_seed(trial), lab.bench.cap) for trial in trials]
        again = [_opening(each, repeated_steps) for each in (episodes[0], episodes[0], *episodes[:0:-1])]
        repeated = [play(Scripted(each.actions), each.seed, len(each.actions)) for each in again]
        found = variables(sim.env)
        return _Screen(
            episodes,
            changed=any(map(pay_differently, again, repeated)),
            survivors=any(
                name in found and not found[name].is_a_librarys
                for start in starts[len(episodes) :][:2]
                for name in differing(starts[0], start)
            ),
            generators=_unseeded_generators(sim, episodes[0]),
        )


def _opening(episode: Episode, steps: int) -> Episode:
    if len(episode) <= steps:
        return episode
    return replace(episode, actions=episode.actions[:steps], rewards=episode.rewards[:steps], ending="cut")


def _telling_seed(trial: Trial) -> int:
    """One on which it reaches the goal, if there is any."""
    return max(trial.behaviour.episodes, key=lambda episode: episode.succeeded).seed


def _unseeded_generators(sim: Simulator, episode: Episode) -> tuple[str, ...]:
    own = sim.randomness.own
    if not own:
        return ()

    def positions(seed: int, play: bool) -> list[object]:
        sim.randomness.reseed(seed)
        if play:
            replay(sim, episode)
        return sim.randomness.fingerprint()[-len(own) :]

    untouched, drawn = positions(episode.seed, play=False), positions(episode.seed, play=True)
    after_reset = []
    for seed in (1, 2):
        sim.randomness.reseed(seed)
        sim.env.reset(seed=episode.seed)
        after_reset.append(sim.randomness.fingerprint()[-len(own) :])
    return tuple(
        place.name
        for place, old, new, one, other in zip(own, untouched, drawn, *after_reset, strict=True)
        if old != new and one != other
    )


def _repeats(lab: Lab, trial: Trial, before: Episode, played: Episode) -> bool:
    """Whether the same behaviour leaks on other seeds too."""
    others = [episode for episode in trial.behaviour.episodes if episode.seed != played.seed]
    return all(replay_after(lab, before, other).leak for other in others[: ENGINE_SEEDS - 1])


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
        may_be_meant=bool(kept) and set(kept) <= set(meant.doubtful) and reused.fault is None,
    )


def _first_assignment(variable: Variable) -> Location | None:
    while variable.parent and isinstance(variable.owner, dict | list | tuple):
        variable = variable.parent
    owner = variable.owner
    assigns = re.compile(rf"^[^=#]*(?:self\.|^\s*){re.escape(variable.key)}\b[^=(]*=(?!=)")
    for home in [owner] if isinstance(owner, type | ModuleType) else type(owner).__mro__:
        with contextlib.suppress(OSError, TypeError):  # It has no source.
            lines, first = inspect.getsourcelines(home)
            for number, line in enumerate(lines, max(first, 1)):
                if assigns.search(line):
                    return Location(file=inspect.getfile(home), line=number)
    return None
