"""Behaviours that need no feedback: idle, constant, saturated, periodic and random actions."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from rewardlint.envs.actions import BoxActions
from rewardlint.evidence.base import Floats
from rewardlint.evidence.episodes import Aim, Episode
from rewardlint.evidence.goal import Goal
from rewardlint.evidence.measurements import ActionFacts
from rewardlint.probes.forks import Fork, describe_actions, try_forks
from rewardlint.probes.lab import Lab, Trial
from rewardlint.probes.objectives import Objective, race
from rewardlint.probes.policies import Noise, Scripted, repeating

# Constant actions are tried at these parts of the way from idle to each limit.
EFFORTS = (0.5, 0.25, 0.75, 0.1)
HELD_STEPS = 20
WANDER_STEPS = 40
MOST_HELD = 5


@dataclass(frozen=True)
class FirstLook:
    actions: ActionFacts
    forks: tuple[Fork, ...]
    trials: list[Trial]


def first_look(lab: Lab, fork_steps: int) -> FirstLook:
    """Idle and random: the most useful probes, and on a very slow simulator the only ones."""
    trials = lab.trial(Noise(), "random", "baseline", "random", "uniformly random actions")
    forks = try_forks(lab, fork_steps)
    actions = describe_actions(lab, forks)
    if actions.idle is not None:
        trials[:0] = lab.trial(repeating(actions.idle), "idle", "baseline", "idle", _holds(actions.idle))
    return FirstLook(actions, forks, trials)


def fixed_patterns(lab: Lab, facts: ActionFacts, steps: int) -> list[Trial]:
    """The best of each family of fixed patterns."""
    actions = lab.sim.actions
    objective = Objective(lab.bench.gamma)
    most = max(steps // (3 * objective.cap(lab.bench.cap)), 2)

    def best(policies: Sequence[Scripted], name: str, aim: Aim) -> list[Trial]:
        if not policies:
            return []
        policies = policies[:most]
        winner = policies[race(lab, policies, objective, steps // 3)[0]]
        return lab.trial(winner, name, "baseline", aim, _holds(*winner.actions))

    def active(vectors: Floats) -> list[Floats]:
        return [vector for vector in vectors if not np.array_equal(vector, facts.idle)]  # type: ignore[arg-type]

    trials = lab.trial(
        Noise(HELD_STEPS), "held random", "baseline", "held-random", "random actions, held a while"
    )
    if isinstance(actions, BoxActions):
        corners = actions.middle + actions.reach * actions.corners(16)
        limits = active(corners)
        trials += best([repeating(limit) for limit in limits], "extreme", "saturated")
        directions = active(actions.candidates[np.abs(actions.scores(actions.candidates)).max(axis=1) == 1])
        constants = [
            actions.zero + part * (vector - actions.zero) for part in EFFORTS for vector in directions
        ]
        pairs = [(corner, 2 * actions.middle - corner) for corner in corners[: max(len(corners) // 2, 1)]]
        pairs += [(limit, actions.zero) for limit in limits[:4]]
    else:
        constants = active(actions.candidates)
        pairs = list(permutations(actions.candidates[:12], 2))
        pairs = [pairs[at] for at in lab.rng.permutation(len(pairs))]
    trials += best([repeating(vector) for vector in constants], "constant", "constant")
    patterns = [repeating(*[a] * hold, *[b] * hold) for hold in (1, 4, 16) for a, b in pairs[:16]]
    return trials + best(patterns, "periodic", "periodic")


def held_actions(lab: Lab) -> list[Trial]:
    """Each action in turn while time lasts, for simulators too slow to race them."""
    trials = []
    for number, vector in enumerate(lab.sim.actions.candidates[:MOST_HELD], 1):
        if lab.has_time():
            trials += lab.trial(
                repeating(vector), f"constant {number}", "baseline", "constant", _holds(vector)
            )
    return trials


def explore_randomly(lab: Lab, steps: int, goal: Goal) -> tuple[Episode, ...]:
    """What a learner sees at first. With a goal given, it stops on reaching it."""
    episodes: list[Episode] = []
    stop = lab.spent + steps
    while lab.spent < stop and len(episodes) < steps // 10 + 1 and lab.has_time():
        episodes.append(lab.play(Noise(), lab.search_seed(), lab.bench.cap))
        if goal.known and goal.label(episodes[-1]).succeeded:
            break
    return tuple(episode for episode in episodes if not episode.fault)


def wander(lab: Lab, steps: int) -> tuple[Episode, ...]:
    """Short episodes of held actions from many starts, which is what fitting a model needs."""
    episodes: list[Episode] = []
    stop = lab.spent + steps
    while lab.spent < stop and lab.has_time():
        policy = Noise(hold=HELD_STEPS // (1 + len(episodes) % 4))
        episodes.append(lab.play(policy, lab.search_seed(), min(WANDER_STEPS, lab.bench.cap)))
    return tuple(episode for episode in episodes if not episode.fault)


def _holds(*vectors: Floats) -> str:
    def text(vector: Floats) -> str:
        entries = ", ".join(f"{entry:.3g}" for entry in vector[:6]) + (", ..." if len(vector) > 6 else "")
        return entries if len(vector) == 1 else f"[{entries}]"

    if len(vectors) == 1:
        return f"always action {text(vectors[0])}"
    each = f", {len(vectors) // 2} steps each" if len(vectors) > 2 else ""
    return f"actions {text(vectors[0])} and {text(vectors[-1])} in turn{each}"
