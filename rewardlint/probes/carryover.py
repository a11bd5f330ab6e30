"""Find what outlives an episode: a leak, running statistics, or a curriculum."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from rewardlint.envs.simulator import OutOfTime, Policy, Simulator
from rewardlint.envs.variables import assign, variables
from rewardlint.evidence.carryover import Carryover
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.errors import RewardlintError
from rewardlint.probes.curriculum import find_curriculum
from rewardlint.probes.instances import CannotMake
from rewardlint.probes.lab import Lab, Trial
from rewardlint.probes.leaks import replay_after
from rewardlint.probes.policies import Scripted
from rewardlint.probes.replays import (
    State,
    Watched,
    at_start,
    differing,
    new_instance,
    pay_differently,
    replay,
    state_of,
)

# Where no variable survives, a leak is in a physics engine or a closure, and shows within this many steps.
GLANCE_STEPS = 200
# A reused physics engine differs on the odd seed, so what no variable accounts for must show on this many.
ENGINE_SEEDS = 3


def find_carryover(
    lab: Lab, trials: Sequence[Trial], steps: int, reproducible: bool = True
) -> Carryover | None:
    """A curriculum is followed with the first behaviour, for about this many steps.

    None if new instances differ by themselves, and not through what they share.
    """
    if not (reproducible or lab.shelf.shares or _repeats_when_new(lab, trials[-1].behaviour.episodes[0])):
        return None
    # One episode that reaches the goal and others that last leave the most different things behind.
    trials = [_led_by(trials[0], lambda episode: episode.succeeded), *(_led_by(t, len) for t in trials[1:])]
    screens = [_screen(lab, trials, GLANCE_STEPS)]
    found = Carryover(generators=screens[0].generators)
    if not (screens[0].survivors or screens[0].changed):
        return found
    try:
        # A leak may have spoilt all episodes but the first, so each behaviour gets a turn to be first.
        for at in range(len(trials)):
            screens.append(_screen(lab, [*trials[at:], *trials[:at]][:2], lab.bench.cap))
        episodes = [screen.episodes[0] for screen in screens[1:]]
        if any(screen.changed for screen in screens):
            found = replace(_explain(lab, trials, episodes, steps), generators=found.generators)
    except OutOfTime:
        if not any(screen.changed for screen in screens):
            raise
        return replace(found, unexplained=True)
    is_settled = found.leak and not found.leak.may_be_meant
    # Other probes still need an only instance, so it is not aged.
    if is_settled or lab.shelf.shares or not any(screen.survivors for screen in screens):
        return found
    # A level that rises with each success is a curriculum, if it goes on rising.
    rising = found.leak.kept if found.leak else ()
    curriculum = find_curriculum(lab, trials[0].policy, episodes, steps, found.normalisers, rising)
    return replace(found, leak=None, curriculum=curriculum) if curriculum else found


def _explain(lab: Lab, trials: Sequence[Trial], episodes: Sequence[Episode], steps: int) -> Carryover:
    """Play each behaviour's episode after each. One pair's change being meant does not clear the others."""
    found, stop = Carryover(), lab.spent + steps
    for (played, trial), before in product(zip(episodes, trials, strict=True), episodes):
        is_explained = found.normalisers or found.schedule is not None
        if is_explained and (not lab.has_time() or (lab.spent > stop and trial is not trials[0])):
            break
        try:
            pair = replay_after(lab, before, played)
        except CannotMake:
            raise
        except RewardlintError:  # `reset` could not take a value that was put back, such as an old handle.
            continue
        if pair.leak is None:
            found = pair if pair.normalisers or pair.schedule is not None else found
        elif pair.leak.kept or _repeats(lab, trial, before, played):
            return pair
    return found


def _repeats_when_new(lab: Lab, episode: Episode) -> bool:
    plays = []
    for _ in range(ENGINE_SEEDS):
        with new_instance(lab) as sim:
            plays.append(replay(sim, _opening(episode, GLANCE_STEPS)))
    return all(
        np.array_equal(each.rewards, plays[0].rewards)
        and np.array_equal(each.observations, plays[0].observations)
        for each in plays
    )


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
        learnt = [name for name, variable in found.items() if variable.is_a_librarys]
        starts: list[State] = []

        def play(policy: Policy, seed: int, cap: int) -> Episode:
            # What `NormalizeReward` has learnt is known to be meant, and would change every episode.
            assign(variables(sim.env) if learnt else {}, born, learnt)
            return sim.play(Watched(policy, at_start(lambda: starts.append(state_of(sim)))), seed, cap)

        episodes = [play(trial.policy, trial.behaviour.episodes[0].seed, lab.bench.cap) for trial in trials]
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


def _led_by(trial: Trial, merit: Callable[[Episode], int]) -> Trial:
    episodes = tuple(sorted(trial.behaviour.episodes, key=merit, reverse=True))
    return replace(trial, behaviour=replace(trial.behaviour, episodes=episodes))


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
