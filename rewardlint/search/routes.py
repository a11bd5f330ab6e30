"""Routes through an imagined future: how they are kept, improved, and followed in the real episode."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from rewardlint.envs.checkpoints import Checkpoint
from rewardlint.envs.simulator import Simulator
from rewardlint.evidence.base import Floats
from rewardlint.search.lookahead import Lookahead, Tally
from rewardlint.search.planner import Planner

# Finding new routes after surprises may cost this many times the steps that one is given.
REPLANNING = 3


@dataclass(eq=False, slots=True)
class Node:
    """A state, as the actions that lead to it from a saved one."""

    parent: "Node | None"
    actions: list[Any]
    scenario: int
    tally: Tally
    t: int
    saved: Checkpoint | None = None

    def route(self) -> list[Any]:
        node, actions = self, list(self.actions)
        while node.parent:
            node = node.parent
            actions[:0] = node.actions
        return actions

    def checkpoint(self, ahead: Lookahead) -> Checkpoint:
        """Made on first use, since saving costs more than a few steps and most states are never left."""
        if self.saved is None:
            assert self.parent and self.parent.saved
            ahead.checkpoints.imagine(self.parent.saved, self.scenario)
            for action in self.actions:
                seen = ahead.sim.step(action)[0]
            self.saved = ahead.checkpoints.save(self.t, seen)
        return self.saved


@dataclass(frozen=True, eq=False)
class Routing(ABC):
    """A planner's opening: it follows a route up to the real episode's next draw, and then finds another."""

    steps: int

    @abstractmethod
    def find(self, ahead: Lookahead, root: Checkpoint, length: int, steps: int) -> list[Any]: ...

    def __call__(self, planner: Planner, sim: Simulator, seed: int) -> Floats:
        steps = self.steps * planner.effort
        ahead = planner.lookahead(sim, seed, np.random.default_rng([seed, steps]))
        seen, taken = ahead.checkpoints.reset(seed), list[Any]()
        stop = sim.spent + (0 if planner.rewinding.noisy else REPLANNING * steps)
        surprised = True
        while surprised and len(taken) < planner.length:
            root = ahead.checkpoints.save(len(taken), seen)
            route = self.find(ahead, root, planner.length, steps)
            ahead.checkpoints.resume(root)
            draws, surprised = sim.randomness.fingerprint(), False
            for action in route:
                taken.append(action if sim.mask is None else sim.actions.allowed(action, sim.mask, ahead.rng))
                seen, _, terminated, truncated = sim.step(taken[-1])
                if terminated or truncated:
                    break
                if surprised := sim.spent < stop and sim.randomness.fingerprint() != draws:
                    break
        return np.array(taken, float).reshape(len(taken), len(sim.actions.low))


def polished(ahead: Lookahead, root: Checkpoint, route: list[Any], steps: float) -> list[Any]:
    if len(route) < 2:
        return route
    plan = np.array(route, float).reshape(len(route), -1)
    plan, outcome = ahead.improve(root, plan, plan[:0], int(steps / len(plan)))
    return ahead.sim.actions.natives(plan[: outcome.ends - root.t] if outcome.ends else plan)
