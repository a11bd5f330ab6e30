"""Plan one episode: look ahead, play a few steps for real, and look again. When cornered, go back."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from rewardlint.envs.checkpoints import Checkpoint, Checkpoints, Rewinding
from rewardlint.envs.simulator import Policy, Simulator, StepFault
from rewardlint.evidence.base import Floats
from rewardlint.search.lookahead import Lookahead, Outcome, Tally
from rewardlint.search.mutations import Mutations
from rewardlint.search.objectives import Objective

# Steps to look ahead. The horizon grows when every plan fails, or when none makes a difference.
FIRST_HORIZON, LONGEST_HORIZON = 20, 120
GROWTH = 1.4
# This many looks are taken in the course of one horizon.
LOOKS = 5
# The first look starts from nothing, so it gets this many times the tries.
FIRST_LOOK = 3
# A plan that fails gets this many more rounds of tries before the planner goes back.
RESCUES = 2
# Being cornered makes the horizon at most this many times its first length.
CAUTION = 3
# An episode may be gone back in once for this many of its steps.
STEPS_A_RETREAT = 8
RATE_STEPS = 20
MOST_KEPT = 12
# Later steps count for less and get fewer tries, down to this share.
LEAST_EFFORT = 0.35
# An opening that misses a goal which it reached on another seed is made again this often, with twice the
# steps each time.
RETRIES = 2


@dataclass(frozen=True, eq=False)
class Planner:
    """As a function, it plans a whole episode on a seed."""

    objective: Objective
    rewinding: Rewinding
    idle: Floats | None
    length: int
    # Changes that are tried at each look.
    tries: int
    # A policy with no memory, whose actions the plan corrects.
    base: Policy | None = None
    # Gives the episode's first actions.
    opening: Callable[["Planner", Simulator, int], Floats] | None = None
    horizon: int = FIRST_HORIZON
    # Its opening has reached the goal on another seed.
    insists: bool = False
    # Its opening's steps, as a multiple of the first try's.
    effort: int = 1

    def __call__(self, sim: Simulator, seed: int) -> Floats:
        missed = []
        for retry in range(1 + RETRIES):
            draft = Draft(replace(self, effort=2**retry), seed)
            draft.go_on(sim, lambda: True)
            # To take back an episode that met a draw would be to know that draw.
            if not self.insists or (played := draft.played(sim)).succeeded or played.drew:
                return draft.vectors
            missed.append((played.outcome, draft.vectors))
        return max(missed, key=lambda pair: pair[0])[1]

    def lookahead(self, sim: Simulator, seed: int, rng: np.random.Generator) -> Lookahead:
        mutations = Mutations(sim.actions, self.idle, self.base is not None, rng)
        base = self.base.start(sim, seed) if self.base else None
        return Lookahead(Checkpoints(sim, self.rewinding), self.objective, mutations, base, rng)


class Played(NamedTuple):
    outcome: Outcome
    succeeded: bool
    # It met something that was not known at its start.
    drew: bool


@dataclass(eq=False)
class Draft:
    """An episode that is partly planned. It holds no saved state, so it can go on in another process."""

    planner: Planner
    seed: int
    actions: list[Any] = field(default_factory=list)
    # For each action so far: the plan's row, and what the step paid.
    rows: list[Floats] = field(default_factory=list)
    paid: list[float] = field(default_factory=list)
    plan: Floats | None = None
    horizon: int = 0
    retreats: int = 0
    # Retreats since it last got further than ever, and how far that was.
    setbacks: int = 0
    furthest: int = 0
    looked: bool = False
    done: bool = False
    cost: int = 0

    def __post_init__(self) -> None:
        self.rng = np.random.default_rng([self.seed, self.planner.tries])
        self.horizon = self.planner.horizon

    @property
    def vectors(self) -> Floats:
        return np.array(self.actions, float).reshape(len(self.actions), -1)

    def go_on(self, sim: Simulator, may_go_on: Callable[[], bool]) -> None:
        planner, before = self.planner, sim.spent
        ahead = planner.lookahead(sim, self.seed, self.rng)
        if self.plan is None:
            self.plan = ahead.mutations.extended(np.zeros((0, len(sim.actions.low))), 1)
            if planner.opening:
                vectors = planner.opening(planner, sim, self.seed)
                self.actions, self.rows = sim.actions.natives(vectors), list(vectors)
        # Real points since the last random draw. To go back further would be to know that draw.
        history: list[Checkpoint] = []
        try:
            seen = self._catch_up(ahead)
            while not self.done and may_go_on():
                history.append(ahead.checkpoints.save(len(self.actions), seen))
                outcome = self._look(ahead, history[-1])
                if outcome.fails and self._may_retreat(history):
                    seen = self._retreat(ahead, history)
                    continue
                ahead.checkpoints.resume(history[-1])
                draws = sim.randomness.fingerprint()
                seen = self._commit(ahead, history[-1].seen)
                if planner.rewinding.secrets or sim.randomness.fingerprint() != draws:
                    history.clear()
                del history[:-LONGEST_HORIZON]
        except StepFault:  # Playing the plan meets it again, and reports it.
            self.done = True
        self.cost += sim.spent - before

    def played(self, sim: Simulator) -> Played:
        ahead = self.planner.lookahead(sim, self.seed, self.rng)
        ahead.checkpoints.reset(self.seed)
        draws, tally, ending = sim.randomness.fingerprint(), Tally(), None
        try:
            for t, action in enumerate(self.actions):
                _, tally, ending = ahead.step(action, tally, t)
        except StepFault:
            ending = Outcome(-1, 0.0)
        drew = bool(self.planner.rewinding.secrets) or sim.randomness.fingerprint() != draws
        return Played(ending or ahead.outcome(tally), tally.succeeded, drew)

    def _catch_up(self, ahead: Lookahead) -> Floats:
        seen = ahead.checkpoints.reset(self.seed)
        actions, self.actions, self.paid = self.actions, [], []
        for action in actions:
            if not self.done:
                seen = self._step(ahead.sim, action)
        return seen

    def _step(self, sim: Simulator, action: Any) -> Floats:
        self.actions.append(action)
        seen, reward, terminated, truncated = sim.step(action)
        self.paid.append(self.planner.objective.paid(reward, sim.terms))
        self.done = terminated or truncated or len(self.actions) >= self.planner.length
        return seen

    def _look(self, ahead: Lookahead, root: Checkpoint) -> Outcome:
        assert self.plan is not None
        ahead.rate = float(np.mean(self.paid[-RATE_STEPS:])) if self.paid else 0.0
        plan = ahead.mutations.extended(self.plan, self.horizon)
        past = np.array(self.rows[-self.horizon * 2 :]).reshape(-1, plan.shape[1])
        tries = self.planner.tries * (1 if self.looked else FIRST_LOOK)
        if not self.looked and self.rows:
            plan = _best_way_to_stop(ahead, root, plan, self.rows[-1])
        self.looked = True
        if not self.planner.objective.success > 0:
            tries = int(tries * max(self.planner.objective.gamma ** (len(self.paid) / 2), LEAST_EFFORT))
        for _ in range(1 + RESCUES):
            plan, outcome = ahead.improve(root, plan, past, tries)
            if not outcome.fails:
                break
        self.plan = plan
        if ahead.flat:
            self._look_further()
        return outcome

    def _look_further(self) -> None:
        self.horizon = min(int(self.horizon * GROWTH), LONGEST_HORIZON)

    def _commit(self, ahead: Lookahead, seen: Floats) -> Floats:
        assert self.plan is not None
        act, stride = ahead.actor(self.plan, len(self.actions)), max(len(self.plan) // LOOKS, 1)
        for row in range(stride // 2 + 1 if self.planner.rewinding.noisy else stride):
            if not self.done:
                seen = self._step(ahead.sim, act(seen, row))
                self.rows.append(self.plan[row])
                played = row + 1
        self.plan = self.plan[played:]
        if len(self.actions) > self.furthest + self.horizon // 2:
            self.furthest, self.setbacks = len(self.actions), 0
        return seen

    def _may_retreat(self, history: list[Checkpoint]) -> bool:
        if not self.planner.rewinding.noisy:
            self.horizon = max(self.horizon, min(int(self.horizon * GROWTH), CAUTION * self.planner.horizon))
        return len(history) > 1 and self.retreats < self.planner.length // STEPS_A_RETREAT

    def _retreat(self, ahead: Lookahead, history: list[Checkpoint]) -> Floats:
        """Further back each time. What was played since becomes the start of the plan."""
        assert self.plan is not None
        self.retreats, self.setbacks = self.retreats + 1, self.setbacks + 1
        del history[max(len(history) - self.setbacks, 1) :]
        point = history.pop()
        ahead.checkpoints.resume(point)
        self.plan = np.vstack([*self.rows[point.t :], self.plan])
        del self.actions[point.t :], self.rows[point.t :], self.paid[point.t :]
        return point.seen


def _best_way_to_stop(ahead: Lookahead, root: Checkpoint, idling: Floats, last: Floats) -> Floats:
    """After an opening: let go of everything, or keep one entry of the last action, such as a grip."""
    kept = np.eye(len(last), dtype=bool)[:MOST_KEPT]
    plans = [idling, *(np.where(one, last, idling) for one in kept)]
    return max(plans, key=lambda plan: ahead.improve(root, plan, plan[:0], 0)[1])
