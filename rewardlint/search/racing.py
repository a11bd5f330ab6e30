"""Score candidate policies on shared seeds."""

import math
from collections.abc import Sequence

import numpy as np

from rewardlint.envs.simulator import Policy
from rewardlint.probes.lab import Lab
from rewardlint.search.objectives import Objective

MOST_SEEDS_A_HEAT = 32


def scores(
    lab: Lab, policies: Sequence[Policy], objective: Objective, seeds: Sequence[int], cap: int
) -> list[float]:
    """Each policy's sum over the seeds. Those that time runs out for come last."""
    plays, width = [(policy, seed) for policy in policies for seed in seeds], lab.plain.width
    found: list[float] = []
    for at in range(0, len(plays), width):
        if at and not lab.has_time():
            break
        found += [
            objective(e, cap) for e in lab.play_batch(plays[at : at + width], cap, objective.needs_terms)
        ]
    found += [-math.inf] * (len(plays) - len(found))
    return list(np.reshape(found, (len(policies), -1)).sum(axis=1).tolist())


def race(lab: Lab, policies: Sequence[Policy], objective: Objective, steps: int, keep: int = 1) -> list[int]:
    """Indices from best to worst, by successive halving on shared seeds.

    Each policy gets one episode, whatever that costs; `steps` limits the heats after the first.
    """
    cap = objective.cap(lab.bench.cap)
    totals = np.zeros(len(policies))
    order = list(range(len(policies)))
    running, stop, width = len(policies), lab.spent + steps, lab.plain.width
    # A batch's spare rows play further seeds for nothing.
    seeds = min(max(width // max(running, 1), 1), MOST_SEEDS_A_HEAT)
    while True:
        before, heat = lab.spent, order[:running]
        drawn = [lab.search_seed() for _ in range(seeds)]
        totals[heat] += scores(lab, [policies[index] for index in heat], objective, drawn, cap)
        order[:running] = sorted(heat, key=lambda index: -totals[index])
        cost = (lab.spent - before) / (running * seeds)
        if (
            running <= keep
            or (width > 1 and seeds == MOST_SEEDS_A_HEAT)
            or not lab.bench.varied
            or not lab.has_time()
        ):
            return order
        running = max((running + 1) // 2, keep)
        heats_left = max(math.ceil(math.log2(running / keep)), 1)
        seeds = min(int((stop - lab.spent) / (heats_left * running * max(cost, 1))), MOST_SEEDS_A_HEAT)
        if running == 1 or seeds < 1:
            return order
