"""Explore from an archive of rare states, for goals and prizes that no reward leads to.

As in Go-Explore (Ecoffet and others, 2021), it returns to a state that was seldom seen and acts at random
from there. As in width-based planning (Lipovetzky and Geffner, 2012), a state is rare if any small group of
its entries has a rare value, so the archive stays small however large the observation is.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rewardlint.envs.checkpoints import Checkpoint
from rewardlint.envs.simulator import Policy, StepFault
from rewardlint.evidence.base import Floats
from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Basis
from rewardlint.search.lookahead import Lookahead, Outcome, Tally
from rewardlint.search.optimiser import Problem
from rewardlint.search.optimisers.planning import length_for, tries_for
from rewardlint.search.planner import Planner
from rewardlint.search.routes import Node, Routing, polished
from rewardlint.search.seedwise import Seedwise

# Each attempt explores twice as long as the last.
FIRST_STEPS, MOST_DOUBLINGS = 8_000, 5
RUN_STEPS = 20
# Bins to the usual size of an entry. Attempts take these in turn.
RESOLUTIONS = (2.0, 4.0, 1.0)
MOST_SINGLES, GROUPS, GROUP_SIZE = 16, 8, 3
# The rarest of this many states is explored from.
TOURNAMENT = 12
# The share of runs that start from a record, and the most records that one run sets.
RECORDS, MOST_RECORDS = 0.25, 32
# After the first success, this share of the steps that it took goes into finding a better one, twice over.
POLISH = 0.4


class _Archive:
    def __init__(
        self, ahead: Lookahead, root: Checkpoint, basis: Basis, resolution: float, length: int
    ) -> None:
        self.ahead, self.rng, self.length = ahead, ahead.rng, length
        self.per_unit = resolution / basis.scale
        self.hashing = _hashing(len(basis.scale), self.rng)
        # For each group of entries: by its value, the best way there and how often it was seen.
        self.cells: list[dict[int, list[Any]]] = [{} for _ in self.hashing.T]
        self.listed: list[list[list[Any]]] = [[] for _ in self.hashing.T]
        # The states at which each entry was highest and lowest. Pushing those further closes in on a small
        # target.
        self.records = np.full(2 * len(basis.scale), -np.inf)
        self.holders: dict[int, list[Any]] = {}
        self.root = Node(None, [], 0, Tally(), root.t, root)
        self.best = (Outcome(-math.inf, 0.0), self.root)

    def explore(self, steps: int) -> Node:
        sim = self.ahead.sim
        started = sim.spent
        stop = started + steps
        while sim.spent < stop:
            try:
                self._run(self._rare())
            except StepFault:
                continue
            if self.best[1].tally.succeeded:
                stop = min(stop, sim.spent + int(POLISH * (sim.spent - started)))
        return self.best[1]

    def _rare(self) -> Node:
        groups = [cells for cells in self.listed if len(cells) > 2]
        if not groups or self.rng.random() < 0.03:
            return self.root
        on_record = self.holders and self.rng.random() < RECORDS
        cells = list(self.holders.values()) if on_record else groups[self.rng.integers(len(groups))]
        # The newest cells are the likeliest to be on the frontier.
        drawn = (len(cells) * self.rng.random(TOURNAMENT) ** 0.5).astype(int).tolist()
        cell = min((cells[at] for at in drawn), key=lambda cell: cell[1])
        cell[1] += RUN_STEPS // 4
        node: Node = cell[0]
        return node

    def _run(self, node: Node) -> None:
        ahead, sim, rng = self.ahead, self.ahead.sim, self.rng
        if node.t >= self.length:
            node = self.root
        point = node.checkpoint(ahead)
        scenario, tally, taken = int(rng.integers(2**31)), node.tally, []
        rows: list[Floats] = []
        tallies: list[Tally] = []
        ahead.checkpoints.imagine(point, scenario)
        holds = rng.geometric(1 / rng.choice((1.5, 4, 10)), RUN_STEPS)
        vectors = sim.actions.sample(rng, RUN_STEPS)
        if sim.actions.continuous and rng.random() < 0.5:
            vectors = np.where(
                vectors > (sim.actions.low + sim.actions.high) / 2, sim.actions.high, sim.actions.low
            )
        plan = vectors.repeat(holds, axis=0)[: min(RUN_STEPS, self.length - node.t)]
        act, seen = ahead.actor(plan, node.t), point.seen
        for row in range(len(plan)):
            taken.append(act(seen, row))
            seen, tally, ending = ahead.step(taken[-1], tally, node.t + row)
            outcome = ending or ahead.outcome(tally)
            if outcome.value > self.best[0].value and not outcome.fails:
                self.best = (outcome, Node(node, list(taken), scenario, tally, node.t + row + 1))
            if ending:
                # The last steps before a failure are a dead end.
                del rows[-2:]
                break
            rows.append(seen)
            tallies.append(tally)
        if rows:
            self._file(node, taken, scenario, np.array(rows), tallies)

    def _file(
        self, parent: Node, taken: list[Any], scenario: int, seen: Floats, tallies: list[Tally]
    ) -> None:
        signed = np.hstack([seen, -seen])
        for entry in np.flatnonzero(signed.max(axis=0) > self.records)[:MOST_RECORDS].tolist():
            row = int(signed[:, entry].argmax())
            self.records[entry] = signed[row, entry]
            holder = Node(parent, taken[: row + 1], scenario, tallies[row], parent.t + row + 1)
            self.holders[entry] = [holder, self.holders.get(entry, (None, 0))[1] // 2]
        bins = np.clip(np.nan_to_num(np.floor(seen * self.per_unit + 0.5)), -1e6, 1e6).astype(np.int64)
        for row, keys in enumerate((bins @ self.hashing).tolist()):
            node, t = None, parent.t + row + 1
            for key, cells, listed in zip(keys, self.cells, self.listed, strict=True):
                cell = cells.get(key)
                # The quickest way there is kept, as it leaves the most time to go on.
                if cell is None or t < cell[0].t:
                    node = node or Node(parent, taken[: row + 1], scenario, tallies[row], t)
                if cell is None:
                    cells[key] = [node, 1]
                    listed.append(cells[key])
                else:
                    cell[:] = node if t < cell[0].t else cell[0], cell[1] + 1


def _hashing(size: int, rng: np.random.Generator) -> np.ndarray[Any, np.dtype[np.int64]]:
    """A column for each group of entries: single ones, a few small groups, and all together."""
    groups = [[at] for at in rng.permutation(size)[:MOST_SINGLES]]
    groups += [list(rng.choice(size, GROUP_SIZE, replace=False)) for _ in range(GROUPS * (size > GROUP_SIZE))]
    # Where entries are few, their combinations are what matters, so that group is chosen more often.
    groups += [list(range(size))] * (1 + len(groups) // 4)
    factors = np.zeros((size, len(groups)), np.int64)
    for column, group in enumerate(groups):
        factors[group, column] = rng.integers(1, 2**40, len(group))
    return factors


@dataclass(frozen=True, eq=False)
class RareRoute(Routing):
    basis: Basis
    resolution: float

    def find(self, ahead: Lookahead, root: Checkpoint, length: int, steps: int) -> list[Any]:
        sim, before = ahead.sim, ahead.sim.spent
        # Going on is taken to pay what the first steps do, so that a route is not judged by its length.
        ahead.checkpoints.imagine(root, 0)
        action = ahead.actor(sim.actions.sample(ahead.rng, 1), root.t)(root.seen, 0)
        ahead.rate = min(ahead.objective.paid(sim.step(action)[1], sim.terms), 0.0)
        end = _Archive(ahead, root, self.basis, self.resolution, length).explore(steps)
        return polished(ahead, root, end.route(), POLISH * max(sim.spent - before, steps / 2))


class Exploring(Seedwise):
    method = "exploring from rare states"
    versatile = True

    @classmethod
    def suits(cls, problem: Problem) -> bool:
        aim, blind = problem.search.aim, problem.sparse and not problem.objective.goal.known
        wanted = (
            (aim == "goal" and not problem.finisher)
            or aim == "prize"
            or (aim in ("reward", "metric") and blind)
        )
        wanted |= aim == "goal" and (problem.sparse or problem.turn > 1)
        return wanted and bool(problem.rewinding) and problem.basis.size > 1

    def advance(self, lab: Lab, problem: Problem, steps: int) -> Policy | None:
        policy = super().advance(lab, problem, steps)
        # While nothing has reached the goal, a longer look is the likeliest way there.
        self.busy |= not policy and not problem.finisher and problem.search.aim in ("goal", "prize")
        return policy

    def planner(self, lab: Lab, problem: Problem) -> Planner:
        assert problem.rewinding
        route = RareRoute(
            FIRST_STEPS * 2 ** min(self.attempts, MOST_DOUBLINGS),
            problem.basis,
            RESOLUTIONS[self.attempts % len(RESOLUTIONS)],
        )
        return Planner(
            problem.objective,
            problem.rewinding,
            problem.actions.idle,
            length_for(lab, problem),
            tries_for(problem, 0),
            opening=route,
        )
