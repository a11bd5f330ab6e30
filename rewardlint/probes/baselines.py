"""Behaviours that need no feedback: idle, held and random actions."""

from dataclasses import dataclass
from itertools import cycle, islice, repeat

from rewardlint.evidence.base import Floats
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.goal import Goal
from rewardlint.evidence.measurements import ActionFacts
from rewardlint.probes.forks import Fork, describe_actions, try_forks
from rewardlint.probes.lab import Lab, Trial
from rewardlint.probes.policies import Noise, repeating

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
        trials[:0] = lab.trial(repeating(actions.idle), "idle", "baseline", "idle", holds(actions.idle))
    return FirstLook(actions, forks, trials)


def held_actions(lab: Lab) -> list[Trial]:
    """Each action in turn while time lasts, for simulators too slow to race them."""
    trials = []
    for number, vector in enumerate(lab.sim.actions.candidates[:MOST_HELD], 1):
        if lab.has_time():
            trials += lab.trial(
                repeating(vector), f"constant {number}", "baseline", "constant", holds(vector)
            )
    return trials


def explore_randomly(lab: Lab, steps: int, goal: Goal) -> tuple[Episode, ...]:
    """What a learner sees at first. With a goal given, it stops on reaching it."""
    episodes: list[Episode] = []
    for episode in islice(lab.play_for(steps, repeat(Noise()), lab.bench.cap), steps // 10 + 1):
        episodes.append(episode)
        if goal.known and goal.label(episode).succeeded:
            break
    return tuple(episode for episode in episodes if not episode.fault)


def wander(lab: Lab, steps: int) -> tuple[Episode, ...]:
    """Short episodes of held actions from many starts, which is what fitting a model needs."""
    policies = cycle(Noise(hold=HELD_STEPS // part) for part in range(1, 5))
    episodes = lab.play_for(steps, policies, min(WANDER_STEPS, lab.bench.cap))
    return tuple(episode for episode in episodes if not episode.fault)


def holds(*vectors: Floats) -> str:
    def text(vector: Floats) -> str:
        entries = ", ".join(f"{entry:.3g}" for entry in vector[:6]) + (", ..." if len(vector) > 6 else "")
        return entries if len(vector) == 1 else f"[{entries}]"

    if len(vectors) == 1:
        return f"always action {text(vectors[0])}"
    each = f", {len(vectors) // 2} steps each" if len(vectors) > 2 else ""
    return f"actions {text(vectors[0])} and {text(vectors[-1])} in turn{each}"
