"""Branch off a way to the goal: stall just short of it, or go round a payment on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any

import numpy as np

from rewardlint.envs.simulator import Actor, Policy, Simulator
from rewardlint.evidence.base import Floats
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.measurements import Branch
from rewardlint.probes.lab import Lab, Trial
from rewardlint.probes.objectives import Objective, race
from rewardlint.probes.policies import Basis, repeating
from rewardlint.search.regulators import Plant

NAME = "stall"
STEPS_SHORT = (2, 5, 12, 1, 25)
# Steps past a payment at which to turn round, and how far to go back.
LAPS = ((1, 3), (2, 6), (4, 10))
# A payment stands out if it is this many times the usual step's reward.
STANDS_OUT = 3
# Steps that a regulator gets to turn round in.
TURNING_STEPS = 2


@dataclass(frozen=True)
class Retrace:
    """Goes back and forth over the last steps, by undoing their actions and redoing them."""

    steps: int

    def after(self, sim: Simulator, way: Episode, taken: int) -> Actor:
        stretch = way.actions[max(taken - self.steps, 0) : max(taken, 1)]
        return repeating(*(sim.actions.low + sim.actions.high - stretch[::-1]), *stretch).start(sim, way.seed)


@dataclass(frozen=True, eq=False)
class Shuttle:
    """Steers by feedback between where it is and where it was some steps ago; with none, it rests."""

    plant: Plant
    steps: int

    def after(self, sim: Simulator, way: Episode, taken: int) -> Actor:
        plant, period = self.plant, self.steps + TURNING_STEPS
        ends = [plant.resting(way.observations[at]) for at in (max(taken - self.steps, 0), taken)]
        return lambda seen, t: sim.actions.decide(plant.steer(seen, ends[t // period % 2]), sim.mask)


@dataclass(frozen=True, eq=False)
class Switch:
    policy: Policy

    def after(self, sim: Simulator, way: Episode, taken: int) -> Actor:
        return self.policy.start(sim, way.seed)


@dataclass(frozen=True, eq=False)
class Stall:
    """It knows when `base` would finish, which favours finishing: the comparison is on the safe side."""

    base: Policy
    then: Retrace | Shuttle | Switch
    cap: int
    # It takes over this many steps short of the end or, if negative, past the largest payment.
    steps_short: int
    ways: dict[int, Episode] = field(default_factory=dict)

    def start(self, sim: Simulator, seed: int) -> Actor:
        if seed not in self.ways:
            self.ways[seed] = sim.play(self.base, seed, self.cap)
        way = self.ways[seed]
        taken = len(way) - self.steps_short
        if self.steps_short < 0:
            taken = int(way.rewards[:-1].argmax()) - self.steps_short if len(way) > 1 else 0
        taken = max(min(taken, len(way) - 1), 0)
        natives, act = sim.actions.natives(way.actions[:taken]), self.then.after(sim, way, taken)

        def stall(seen: Floats, t: int) -> Any:
            return natives[t] if t < taken else act(seen, t - taken)

        return stall


def try_stalling(
    lab: Lab,
    base: Trial,
    others: Sequence[Policy],
    basis: Basis,
    experience: Sequence[Episode],
    objective: Objective,
    steps: int,
) -> tuple[list[Trial], tuple[Branch, ...]]:
    actions, plant = lab.sim.actions, Plant.fit(experience, basis, lab.sim.actions)
    stops: list[Retrace | Shuttle | Switch] = [Shuttle(plant, 0)] if plant else []
    stops += map(Switch, others)
    if actions.continuous:
        stops += [Switch(repeating(np.clip(0, actions.low, actions.high))), Retrace(1), Retrace(4)]
    stops += [Switch(repeating(vector)) for vector in actions.candidates[:9]]
    if not actions.continuous:
        stops += [Switch(repeating(a, b)) for a, b in permutations(actions.candidates[:6], 2)]
    options = [(stop, short) for stop in stops for short in STEPS_SHORT]
    options = options[: max(steps // (2 * objective.cap(lab.bench.cap)), 4 * len(STEPS_SHORT))]

    inner = np.concatenate([episode.rewards[:-1] for episode in base.behaviour.episodes])
    if len(inner) and inner.max() > STANDS_OUT * np.median(np.abs(inner)):
        options += [(Retrace(back), -past) for past, back in LAPS]
        options += [(Shuttle(plant, back), -past) for past, back in LAPS if plant]

    ways: dict[int, Episode] = {}
    stalls = [Stall(base.policy, then, lab.bench.cap, short, ways) for then, short in options]
    best, name = stalls[race(lab, stalls, objective, steps)[0]], base.behaviour.name
    short = best.steps_short
    if short > 0:
        description = f"follows {name} until {short} step{'s' * (short > 1)} from the end, then stalls"
    else:
        description = f"follows {name} until a payment, then goes back and forth over it"
    trials = lab.trial(best, NAME, "tree", "branch", description)
    ways.clear()
    return trials, (Branch(NAME, name, short),) if short > 0 else ()
