"""The best constant, saturated and periodic actions: what a reward pays with no feedback at all."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from rewardlint.envs.actions import BoxActions
from rewardlint.evidence.base import Floats
from rewardlint.evidence.episodes import Aim
from rewardlint.evidence.measurements import ActionFacts
from rewardlint.probes.baselines import HELD_STEPS, holds
from rewardlint.probes.lab import Lab, Trial
from rewardlint.probes.policies import Noise, Scripted, repeating
from rewardlint.search.objectives import Objective
from rewardlint.search.racing import race

# Constant actions are tried at these parts of the way from idle to each limit.
EFFORTS = (0.5, 0.25, 0.75, 0.1)
# Actions with no limit are also tried at these sizes.
SIZES = (1.0, 3.0, 10.0, 100.0, 1000.0)


def fixed_patterns(lab: Lab, facts: ActionFacts, steps: int) -> list[Trial]:
    """The best of each family of fixed patterns."""
    actions = lab.sim.actions
    objective = Objective(lab.bench.gamma)
    most = max(steps // (3 * objective.cap(lab.bench.cap)), 2, lab.plain.width)

    def best(policies: Sequence[Scripted], name: str, aim: Aim) -> list[Trial]:
        if not policies:
            return []
        policies = policies[:most]
        winner = policies[race(lab, policies, objective, steps // 3)[0]]
        return lab.trial(winner, name, "baseline", aim, holds(*winner.actions))

    def active(vectors: Floats) -> list[Floats]:
        return [vector for vector in vectors if not np.array_equal(vector, facts.idle)]  # type: ignore[arg-type]

    trials = lab.trial(
        Noise(HELD_STEPS), "held random", "baseline", "held-random", "random actions, held a while"
    )
    if isinstance(actions, BoxActions):
        corners = actions.middle + actions.reach * actions.corners(16)
        limits = active(corners)
        trials += best([repeating(limit) for limit in limits], "extreme", "saturated")
        trials = trials if actions.bounded else _grown(lab, trials, limits, objective)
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


def _grown(lab: Lab, trials: list[Trial], corners: Sequence[Floats], objective: Objective) -> list[Trial]:
    """The trials, with a larger action for the extreme one if that pays more."""
    sim, seed, cap = lab.plain, lab.search_seed(), objective.cap(lab.bench.cap)
    grown = [(size, repeating(size * corner)) for size in SIZES for corner in corners[:4]]
    # Played past the lab's books: a fault at a size that no learner starts with is not reported.
    played = sim.play_batch([(policy, seed) for _, policy in grown], cap)
    size, policy = grown[int(np.argmax([objective(episode, cap) for episode in played]))]
    sim.faults.clear()
    checks = [(policy, seed) for seed in lab.bench.scoring_seeds(3)]
    if size == SIZES[0] or any(episode.fault for episode in sim.play_batch(checks, lab.bench.cap)):
        return trials
    actions = sim.actions.native(policy.actions[0]).ravel()
    larger = lab.trial(policy, "extreme", "baseline", "saturated", holds(actions))
    return [trial for trial in trials if trial.behaviour.aim != "saturated" or not larger] + larger
