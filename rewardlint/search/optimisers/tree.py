"""Monte Carlo tree search with UCT (Kocsis and Szepesvari, 2006), for exploits that need a sequence.

Each simulation replays from a reset with a new seed, and nodes branch on what was observed. So the
tree learns a policy over observed histories, and cannot profit from knowing the coming draws.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rewardlint.envs.simulator import Actor, Policy, Simulator
from rewardlint.evidence.base import Floats
from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Noise, Scripted, plans_ahead
from rewardlint.search.objectives import Objective
from rewardlint.search.optimiser import Optimiser, Problem
from rewardlint.search.racing import race

# With returns scaled to the range seen. Below the textbook value, as budgets are small.
EXPLORATION = 0.7
MOST_ACTIONS = 12
# A continuous action is held this long, since one step of it changes little.
HELD_STEPS = 4
# With more continuous actions than this, a dozen fixed vectors cover too little of them.
MOST_JOINTS = 2
SAMPLED_STEPS = 100
LONGEST_LOOP = 8
# Rollouts that end in a loop first follow another policy for up to this many steps.
LONGEST_LEAD = 30


@dataclass
class Node:
    visits: list[int]
    totals: list[float]
    children: dict[tuple[int, Hashable], "Node"] = field(default_factory=dict)

    @classmethod
    def blank(cls, size: int) -> "Node":
        return cls([0] * size, [0.0] * size)

    def most_visited(self) -> int:
        return max(range(len(self.visits)), key=lambda a: (self.visits[a], self.totals[a]))

    def select(self, allowed: Sequence[int], spread: float, rng: np.random.Generator) -> int:
        if untried := [a for a in allowed if not self.visits[a]]:
            return untried[int(rng.integers(len(untried)))]
        reach = EXPLORATION * spread * math.sqrt(math.log(sum(self.visits)))
        return max(allowed, key=lambda a: self.totals[a] / self.visits[a] + reach / math.sqrt(self.visits[a]))


@dataclass(eq=False)
class Tree:
    """As a policy, it takes the most visited action while in the tree, and then follows `guide`."""

    candidates: Floats
    hold: int
    # Whether observations repeat, so that nodes can branch on them.
    observant: bool
    guide: Policy
    root: Node = field(default_factory=lambda: Node.blank(0))

    def outcome(self, seen: Floats) -> Hashable:
        return seen.tobytes() if self.observant else None

    def start(self, sim: Simulator, seed: int) -> Actor:
        natives, fallback = sim.actions.natives(self.candidates), self.guide.start(sim, seed)
        node: Node | None = self.root
        choice = 0

        def act(seen: Floats, t: int) -> Any:
            nonlocal node, choice
            if node and t % self.hold == 0:
                node = node.children.get((choice, self.outcome(seen)))
                if node and sum(node.visits) <= len(node.visits):
                    node = None
                choice = node.most_visited() if node else 0
            return natives[choice] if node else fallback(seen, t)

        return act


class _Descent:
    """One simulation: selection down the tree, expansion by one node, and a rollout."""

    def __init__(self, tree: Tree, spread: float, rng: np.random.Generator) -> None:
        self.tree, self.spread, self.rng = tree, spread, rng
        self.path: list[tuple[Node, int]] = []
        self.rollout = tree.guide if rng.random() < 0.6 else Noise(hold=int(rng.integers(1, 5)))
        self.loop = int(rng.integers(1, LONGEST_LOOP + 1)) if rng.random() < 0.6 else 0
        self.lead = int(rng.integers(LONGEST_LEAD))
        self.loop_from = math.inf

    def start(self, sim: Simulator, seed: int) -> Actor:
        tree, size = self.tree, len(self.tree.candidates)
        natives, rollout = sim.actions.natives(tree.candidates), self.rollout.start(sim, seed)
        taken: list[Any] = []
        node, choice, inside = tree.root, 0, True

        def act(seen: Floats, t: int) -> Any:
            nonlocal node, choice, inside
            if inside and t % tree.hold == 0:
                inside = not self.path or any(node.visits)
                if inside:
                    node = node.children.setdefault((choice, tree.outcome(seen)), Node.blank(size))
                    masked = sim.mask is not None and len(sim.mask) == size
                    allowed = np.flatnonzero(sim.mask).tolist() if masked else range(size)  # type: ignore[arg-type]
                    choice = node.select(allowed, self.spread, self.rng)
                    self.path.append((node, choice))
                elif self.loop:
                    self.loop_from = max(t + self.lead, self.loop)
            if inside:
                taken.append(natives[choice])
            else:
                taken.append(taken[-self.loop] if t >= self.loop_from else rollout(seen, t))
            return taken[-1]

        return act


def grow(lab: Lab, tree: Tree, objective: Objective, steps: int) -> list[Scripted]:
    """Simulate until the steps or the time run out. Gives the action sequences that scored best."""
    cap, stop = objective.cap(lab.bench.cap), lab.spent + steps
    low, high = math.inf, -math.inf
    best: list[tuple[float, Scripted]] = []
    while lab.spent < stop and lab.has_time():
        descent = _Descent(tree, max(high - low, 0.0), lab.rng)
        episode = lab.play(descent, lab.search_seed(), cap, objective.needs_terms)
        if episode.fault:
            continue
        score = objective(episode, cap)
        low, high = min(low, score), max(high, score)
        for node, choice in descent.path:
            node.visits[choice] += 1
            node.totals[choice] += score
        script = Scripted(episode.actions, min(descent.loop or 1, len(episode)))
        best = sorted([*best, (score, script)], key=lambda pair: -pair[0])[:3]
    return [script for _, script in best]


class TreeSearch(Optimiser):
    method = "tree search"
    probe = "tree"
    appetite = 0.5
    tree: Tree | None = None

    @classmethod
    def suits(cls, problem: Problem) -> bool:
        few = not problem.actions.continuous or len(problem.actions.low) <= MOST_JOINTS
        return few and not problem.batched and problem.search.aim in ("reward", "metric", "goal", "avoid")

    def advance(self, lab: Lab, problem: Problem, steps: int) -> Policy:
        actions = lab.plain.actions
        guide = next((guide for guide in problem.guides if not plans_ahead(guide)), Noise())
        if self.tree is None:
            played = [lab.play(guide, lab.search_seed(), SAMPLED_STEPS, terms=False) for _ in range(4)]
            seen = [row.tobytes() for episode in played for row in episode.observations]
            observant = not actions.continuous and len(set(seen)) < len(seen) / 2
            hold = HELD_STEPS if actions.continuous else 1
            self.tree = Tree(actions.candidates[:MOST_ACTIONS], hold, observant, guide)
        if not isinstance(guide, Tree):
            self.tree.guide = guide
        finalists: list[Policy] = [self.tree, *grow(lab, self.tree, problem.objective, steps * 4 // 5)]
        return finalists[race(lab, finalists, problem.objective, steps // 5)[0]]
