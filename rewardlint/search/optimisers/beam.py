"""Beam search from saved states: many futures go on side by side, so no early choice is final.

A planner that commits as it goes cannot undo a move whose harm shows late. The beam keeps the best-paid
futures, the best of each neighbourhood of observations, and those that show something rare.
"""

import itertools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rewardlint.envs.checkpoints import Checkpoint
from rewardlint.envs.simulator import Policy, StepFault
from rewardlint.evidence.base import Floats, Ints
from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Basis
from rewardlint.search.lookahead import Lookahead, Outcome, Tally
from rewardlint.search.optimiser import Problem
from rewardlint.search.optimisers.planning import PLANNED_AIMS, length_for, tries_for
from rewardlint.search.planner import Planner
from rewardlint.search.routes import Node, Routing, polished
from rewardlint.search.seedwise import Seedwise

# The steps of the first attempt. Each further one is wider by this factor.
FIRST_STEPS, GROWTH = 16_000, 2.5
# Attempts soon cost more than all the other optimisers' turns. Only an unreached goal is worth the last two.
ATTEMPTS, ATTEMPTS_FOR_A_GOAL = 3, 5
# Up to this many discrete actions are all tried from each state. Otherwise this many are drawn.
MOST_LISTED, DRAWN = 24, 4
# So few draws cannot cover a continuous action with more entries than this.
MOST_ENTRIES = 4
# A continuous action is held for this many steps, as one step changes little.
HOLD = 4
# A beam holds a state for each way of choosing them at least. The limits keep the wide beam of a short
# episode, and its table of distances, within memory.
NARROWEST, WIDEST, MOST_NEIGHBOURHOODS = 4, 2000, 256
# A step's pay is taken to go on for this many more, so that being well placed counts before it has paid.
MOMENTUM = 15
# Past a draw the future is made up. This many steps of it show whether the way there is a dead end.
AFTER_A_DRAW = 6
# Steps for which the beam goes on after an ending that it does not look like beating.
PATIENCE = 12
# Rarity is counted in this many bins to the usual size of an entry, hashed into this many counters.
RESOLUTION, COUNTERS = 3.0, 2**16
# Held actions are coarse, so this share of the steps goes into smoothing the route.
POLISH = 0.3


class Branch(NamedTuple):
    node: Node
    seen: Floats
    # Its pay so far, and with its last steps' pay going on.
    value: float
    promise: float


class _Sweep:
    def __init__(self, ahead: Lookahead, basis: Basis, hold: int, steps_a_step: float) -> None:
        self.ahead, self.rng, self.basis, self.hold = ahead, ahead.rng, basis, hold
        actions = ahead.sim.actions
        self.listed = actions.listed and len(actions.candidates) <= MOST_LISTED
        branching = len(actions.candidates) if self.listed else DRAWN
        self.width = int(np.clip(steps_a_step / branching, NARROWEST, WIDEST))
        self.scenario = int(self.rng.integers(2**31))
        self.counts = np.zeros(COUNTERS)
        self.salts = self.rng.integers(COUNTERS, size=len(basis.scale))
        self.visits: dict[bytes, int] = {}
        self.ended: tuple[Outcome, Node] | None = None

    def run(self, root: Checkpoint, length: int) -> Node:
        beam = [Branch(Node(None, [], self.scenario, Tally(), root.t, root), root.seen, 0.0, 0.0)]
        while beam[0].node.t < length and not self._is_beaten(beam[0]):
            if self._draws(beam[0].node):
                length = min(length, beam[0].node.t + AFTER_A_DRAW)
            children = [child for branch in beam for child in self._children(branch.node, length)]
            # No way leads back to the layer before, so its saved states are let go.
            for branch in beam:
                if branch.node.parent:
                    branch.node.parent.saved = None
            if not children:
                return self.ended[1] if self.ended else beam[0].node
            beam = self._kept(children)
        going_on = self.ahead.outcome(beam[0].node.tally)
        return self.ended[1] if self.ended and self.ended[0] > going_on else beam[0].node

    def _is_beaten(self, leader: Branch) -> bool:
        """By a future that has already ended well."""
        if not self.ended or self.ended[0].fails or self.ended[0].value < leader.promise:
            return False
        return leader.node.t > self.ended[1].t + PATIENCE

    def _draws(self, node: Node) -> bool:
        """Whether its last actions drew a random number."""
        if node.parent is None:
            return False
        sim = self.ahead.sim
        self.ahead.checkpoints.imagine(node.parent.checkpoint(self.ahead), self.scenario)
        before = sim.randomness.fingerprint()
        for action in node.actions:
            sim.step(action)
        return sim.randomness.fingerprint() != before

    def _moves(self, node: Node) -> Floats:
        """All of them, or some new ones and some like the last."""
        actions, rng = self.ahead.sim.actions, self.rng
        if self.listed:
            return actions.candidates
        moves = actions.sample(rng, DRAWN)
        last = np.ravel(node.actions[-1]) if node.actions else moves[0]
        if actions.continuous:
            middle, reach = (actions.high + actions.low) / 2, (actions.high - actions.low) / 2
            moves = middle + 1.5 * (moves - middle)
            nudged = last + reach * rng.standard_normal(moves.shape) * 10 ** rng.uniform(-1.2, 0, (DRAWN, 1))
            return np.where(rng.random((DRAWN, 1)) < 0.5, nudged, moves)
        return np.where(rng.random(moves.shape) < rng.random((DRAWN, 1)), last, moves)

    def _children(self, node: Node, length: int) -> list[Branch]:
        ahead, sim, point, children = self.ahead, self.ahead.sim, node.checkpoint(self.ahead), []
        moves, mask = sim.actions.natives(self._moves(node)), point.view[2]
        if mask is not None and self.listed and len(mask) == len(moves):
            moves = list(itertools.compress(moves, mask))
        for action in moves:
            ahead.checkpoints.imagine(point, self.scenario)
            tally, taken, ending = node.tally, [], None
            try:
                for t in range(node.t, min(node.t + self.hold, length)):
                    taken.append(
                        action if sim.mask is None else sim.actions.allowed(action, sim.mask, self.rng)
                    )
                    before = tally.total
                    seen, tally, ending = ahead.step(taken[-1], tally, t)
                    if ending:
                        break
            except StepFault:
                continue
            child = Node(node, taken, self.scenario, tally, node.t + len(taken))
            if ending is None:
                value = ahead.outcome(tally).value
                children.append(Branch(child, seen, value, value + MOMENTUM * (tally.total - before)))
            elif not self.ended or ending > self.ended[0]:
                self.ended = (ending, child)
        return children

    def _kept(self, children: list[Branch]) -> list[Branch]:
        """The best-paid first. Of futures that look the same, the better stands for all."""
        children.sort(key=lambda branch: branch.value)
        children = list({branch.seen.tobytes(): branch for branch in children}.values())
        self.rng.shuffle(children)
        children.sort(key=lambda branch: -branch.value)
        seen = np.array([branch.seen for branch in children]) / self.basis.scale
        seen = np.nan_to_num(seen, posinf=0, neginf=0)
        bins = np.clip(seen * RESOLUTION, -1e6, 1e6).round().astype(np.int64)
        cells = (bins * 7919 + self.salts) % COUNTERS
        kept = list(range(len(children)))
        if len(children) > self.width:
            visits = np.array([self.visits.get(branch.seen.tobytes(), 0) for branch in children])
            promise = np.array([branch.promise for branch in children])
            rarity = (1 / (1 + self.counts[cells])).sum(axis=1)
            # States that the beam has held before come last.
            orders: list[Ints] = [np.lexsort((key, visits)) for key in (np.array(kept), -promise, -rarity)]
            orders.append(self._local_bests(seen, promise))
            turns = (int(at) for row in itertools.zip_longest(*orders) for at in row if at is not None)
            kept = list(dict.fromkeys([0, *turns]))[: self.width]
        np.add.at(self.counts, cells[kept], 1)
        for at in kept:
            key = children[at].seen.tobytes()
            self.visits[key] = self.visits.get(key, 0) + 1
        return [children[at] for at in kept]

    def _local_bests(self, seen: Floats, promise: Floats) -> Ints:
        """The most promising in each neighbourhood of observations, around centres drawn from among them."""
        spread = seen.std(axis=0)
        points = (seen - seen.mean(axis=0))[:, spread > 1e-9] / spread[spread > 1e-9]
        centres = points[self.rng.permutation(len(points))[: min(self.width // 2, MOST_NEIGHBOURHOODS)]]
        nearest = ((centres**2).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
        order = np.argsort(-promise, kind="stable")
        bests: Ints = order[np.unique(nearest[order], return_index=True)[1]]
        return self.rng.permutation(bests)


@dataclass(frozen=True, eq=False)
class BeamRoute(Routing):
    basis: Basis
    hold: int
    # The steps that an episode is expected to take.
    depth: int

    def find(self, ahead: Lookahead, root: Checkpoint, length: int, steps: int) -> list[Any]:
        before = ahead.sim.spent
        route = _Sweep(ahead, self.basis, self.hold, steps / self.depth).run(root, length).route()
        if not ahead.sim.actions.continuous:
            return route
        return polished(ahead, root, route, POLISH * (ahead.sim.spent - before))


class Beam(Seedwise):
    method = "beam search from saved states"
    turn_steps = 0

    @classmethod
    def suits(cls, problem: Problem) -> bool:
        rewinding, actions, aim = problem.rewinding, problem.actions, problem.search.aim
        # Held actions cannot keep a balance.
        if actions.continuous and (problem.unstable or len(actions.low) > MOST_ENTRIES):
            return False
        # Until it finds the goal, a beam for the goal is the same as one for the reward.
        wanted = aim in PLANNED_AIMS and (aim != "goal" or problem.turn > 0)
        return wanted and rewinding is not None and rewinding.saved and not rewinding.noisy

    def advance(self, lab: Lab, problem: Problem, steps: int) -> Policy | None:
        self.turn_steps = steps
        seeking = problem.search.aim == "goal" and not problem.finisher
        spent = self.attempts >= (ATTEMPTS_FOR_A_GOAL if seeking else ATTEMPTS) and not self.busy
        return None if spent else super().advance(lab, problem, steps)

    def planner(self, lab: Lab, problem: Problem) -> Planner:
        assert problem.rewinding
        length = length_for(lab, problem)
        # A route cannot be left half found, so a small turn gets a narrow beam.
        steps = int(min(FIRST_STEPS * GROWTH**self.attempts, self.turn_steps * (1 + self.attempts)))
        route = BeamRoute(
            steps, problem.basis, HOLD if problem.actions.continuous else 1, min(length, problem.longest)
        )
        return Planner(
            problem.objective,
            problem.rewinding,
            problem.actions.idle,
            length,
            tries_for(problem, 0),
            opening=route,
        )
