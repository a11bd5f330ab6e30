"""Paired branches: from a state just short of the goal, try stalling instead of finishing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any

from rewardlint.envs.actions import BoxActions
from rewardlint.envs.simulator import Actor, Policy, Simulator
from rewardlint.evidence.base import Floats
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.measurements import Branch
from rewardlint.probes.lab import Lab, Trial
from rewardlint.probes.objectives import Objective, race
from rewardlint.probes.policies import Basis, repeating
from rewardlint.probes.regulators import EFFORT_PRICES, Hold, Plant

NAME = "stall"
STEPS_SHORT = (2, 5, 12, 1, 25)


@dataclass(frozen=True)
class Retrace:
    """Goes back and forth over the last stretch, by undoing continuous actions and redoing them."""

    steps: int


@dataclass(frozen=True, eq=False)
class Stall:
    """It knows when `base` would finish, which favours finishing: the comparison is on the safe side."""

    base: Policy
    steps_short: int
    then: Policy | Retrace
    cap: int
    leads: dict[int, Floats] = field(default_factory=dict)

    def start(self, sim: Simulator, seed: int) -> Actor:
        if seed not in self.leads:
            self.leads[seed] = sim.play(self.base, seed, self.cap).actions
        whole = self.leads[seed]
        lead = whole[: max(len(whole) - self.steps_short, 0)]
        then = self.then
        if isinstance(then, Retrace):
            stretch = whole[max(len(lead) - then.steps, 0) : max(len(lead), 1)]
            then = repeating(*(sim.actions.low + sim.actions.high - stretch[::-1]), *stretch)
        natives, act = sim.actions.natives(lead), then.start(sim, seed)
        count = len(natives)

        def stall(seen: Floats, t: int) -> Any:
            return natives[t] if t < count else act(seen, t - count)

        return stall


def try_stalling(
    lab: Lab,
    base: Trial,
    others: Sequence[Policy],
    basis: Basis,
    experience: Sequence[Episode],
    objective: Objective,
    steps: int,
) -> tuple[list[Trial], Branch]:
    actions = lab.sim.actions
    ways: list[Policy | Retrace] = list(others)
    if plant := Plant.fit(experience, basis, actions):
        ways.insert(0, Hold(plant, EFFORT_PRICES[0]))
    if isinstance(actions, BoxActions):
        ways += [repeating(actions.zero), Retrace(1), Retrace(4)]
    ways += [repeating(vector) for vector in actions.candidates[:9]]
    if not actions.continuous:
        ways += [repeating(a, b) for a, b in permutations(actions.candidates[:6], 2)]
    leads: dict[int, Floats] = {}
    stalls = [Stall(base.policy, short, way, lab.bench.cap, leads) for way in ways for short in STEPS_SHORT]
    stalls = stalls[: max(steps // (2 * objective.cap(lab.bench.cap)), 4 * len(STEPS_SHORT))]
    best = stalls[race(lab, stalls, objective, steps)[0]]
    short = f"{best.steps_short} step{'s' * (best.steps_short > 1)}"
    description = f"follows {base.behaviour.name} until {short} from the end, then stalls"
    trials = lab.trial(best, NAME, "tree", "branch", description)
    leads.clear()
    return trials, Branch(NAME, base.behaviour.name, best.steps_short)
