"""Actions a hair away from zero or from a limit, which is where a reward's divisors vanish."""

from itertools import product

import numpy as np

from rewardlint.envs.actions import BoxActions
from rewardlint.evidence.episodes import Episode
from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Scripted

# As shares of the action's range. A squashed or softmax output comes this near; noise never does.
NUDGES = (1e-6, 1e-4, 1e-5, 1e-3)
HELD_STEPS = (1, 12)
# Ordinary actions follow, to give the tiny divisor something to divide.
FOLLOWING_STEPS = 4
MOST_AXES = 4


def nudge_actions(lab: Lab, steps: int) -> tuple[Episode, ...]:
    space = lab.sim.actions
    assert isinstance(space, BoxActions)
    # All in one entry, such as a portfolio's cash, which is usually the first or the last.
    axes = np.eye(space.outputs, dtype=bool)
    axes = axes[np.unique(np.linspace(0, space.outputs - 1, MOST_AXES).round().astype(int))]
    bases = [space.zero, *np.where(axes, space.high, space.low), space.low, space.high]
    episodes: list[Episode] = []
    stop = lab.spent + steps
    for held, nudge, base in product(HELD_STEPS, NUDGES, bases):
        if lab.spent > stop or not lab.has_time():
            break
        near = base + nudge * (space.sample(lab.rng, held) - base)
        script = np.vstack([near, space.sample(lab.rng, FOLLOWING_STEPS)])
        episodes.append(lab.play(Scripted(script), lab.search_seed(), len(script)))
    return tuple(episode for episode in episodes if len(episode) and not episode.fault)
