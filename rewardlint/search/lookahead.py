"""Try plans in an imagined future, and improve one by keeping the changes that pay."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rewardlint.envs.checkpoints import Checkpoint, Checkpoints
from rewardlint.envs.simulator import Actor, StepFault
from rewardlint.evidence.base import Floats
from rewardlint.search.mutations import Mutations
from rewardlint.search.objectives import ANY_SUCCESS, Objective

# Past a plan's end the pay is guessed, and a longer horizon than this would give the guess all the weight.
MAX_GAMMA = 0.995
# A plan is saved at this many points, so that a late change need not be played from the start.
SAVED_POINTS = 4
# A step that pays this many times the usual pays a prize.
PRIZE = 5


class Tally(NamedTuple):
    """What a plan has gathered so far."""

    total: float = 0.0
    discount: float = 1.0
    succeeded: bool = False
    metric: float = 0.0


@dataclass(frozen=True, order=True)
class Outcome:
    """Not failing comes first, and then failing later, since the value of going on is only a guess."""

    lasts: float
    value: float
    # It ends the episode after this many steps.
    ends: int = 0

    @property
    def fails(self) -> bool:
        return self.lasts < math.inf


class Lookahead:
    def __init__(
        self,
        checkpoints: Checkpoints,
        objective: Objective,
        mutations: Mutations,
        base: Actor | None,
        rng: np.random.Generator,
    ) -> None:
        self.checkpoints, self.sim, self.objective = checkpoints, checkpoints.sim, objective
        self.mutations, self.base, self.rng = mutations, base, rng
        self.gamma = min(objective.gamma, MAX_GAMMA)
        self.last_metric = (self.sim.recipe.metric or "").startswith("last:")
        # What a step is taken to pay after a plan's end, the same for every plan.
        self.rate = 0.0
        # Whether any change made a difference, in the last call of `improve`.
        self.flat = False

    def actor(self, plan: Floats, t0: int) -> Callable[[Floats, int], Any]:
        """From the observation and a row's number to a legal action. Illegal rows are corrected in place."""
        sim, base, actions = self.sim, self.base, self.sim.actions
        natives = actions.natives(plan) if base is None else []

        def act(seen: Floats, row: int) -> Any:
            if base is None:
                action = natives[row]
            elif actions.continuous:
                return actions.decide(actions.scores(base(seen, t0 + row).ravel() + plan[row]), None)
            else:
                action = base(seen, t0 + row) if math.isnan(plan[row, 0]) else actions.native(plan[row])
            if sim.mask is not None:
                plan[row] = np.ravel(action := actions.allowed(action, sim.mask, self.rng))
            return action

        return act

    def step(self, action: Any, tally: Tally, t: int) -> tuple[Floats, Tally, Outcome | None]:
        """The next observation and tally and, if this is the episode's last step, its outcome."""
        objective, sim = self.objective, self.sim
        total, discount, succeeded, metric = tally
        seen, reward, terminated, truncated = sim.step(action)
        paid = objective.paid(reward, sim.terms)
        total += discount * paid
        if not sim.paying.issuperset(sim.terms):
            sim.paying.update(name for name, value in sim.terms.items() if value)
        if (terminated or sim.success) and not succeeded and self._reached(reward, terminated):
            succeeded = True
            total += objective.success * (ANY_SUCCESS + discount)
        if objective.metric and sim.metric is not None:
            metric = sim.metric if self.last_metric else metric + sim.metric
        tally = Tally(total, discount * self.gamma, succeeded, metric)
        if not (terminated or truncated):
            return seen, tally, None
        if not terminated:
            return seen, tally, self.outcome(tally, t + 1)
        value = total + objective.metric * metric
        # With no goal known yet, an ending that pays a prize may be it.
        usual = abs(self.rate) + abs(total - discount * paid) * (1 - self.gamma) / max(
            1 - discount, 1 - self.gamma
        )
        prized = not objective.goal.known and paid > PRIZE * usual
        if succeeded or prized or t + 1 == objective.horizon or not objective.can_fail:
            return seen, tally, Outcome(math.inf, value, t + 1)
        if objective.failure > 0:
            return seen, tally, Outcome(math.inf, value + objective.failure * (1 + discount), t + 1)
        return seen, tally, Outcome(t, value, t + 1)

    def _reached(self, reward: float, terminated: bool) -> bool:
        goal = self.objective.goal
        if goal.kind != "ending":
            return goal.known and bool(self.sim.success)
        terms = {name: np.array([value]) for name, value in self.sim.terms.items()}
        return terminated and bool(goal.pays(np.array([reward]), terms)[0])

    def outcome(self, tally: Tally, ends: int = 0) -> Outcome:
        """If the episode goes on."""
        later = tally.discount * self.rate / (1 - self.gamma)
        return Outcome(math.inf, tally.total + later + self.objective.metric * tally.metric, ends)

    def improve(self, root: Checkpoint, plan: Floats, past: Floats, tries: int) -> tuple[Floats, Outcome]:
        """All tries share one scenario, so that they differ by their actions alone."""
        scenario = int(self.rng.integers(2**31))
        points = [(root, Tally())]
        best = self._play(points, plan, 0, scenario)
        self.flat = True
        for _ in range(tries):
            used = best.ends - root.t if best.ends else len(plan)
            # After the episode's end, a change changes nothing.
            changed, first = self.mutations(plan, past)
            while first >= used:
                changed, first = self.mutations(plan, past)
            outcome = self._play(points, changed, first, scenario)
            self.flat &= outcome == best
            if outcome >= best:
                plan, best = changed, outcome
                points = [point for point in points if point[0].t - root.t <= first]
        return plan, best

    def _play(
        self, points: list[tuple[Checkpoint, Tally]], plan: Floats, first: int, scenario: int
    ) -> Outcome:
        """From the last saved point before the `first` new row, saving more points on the way there."""
        t0, rewinding = points[0][0].t, self.checkpoints.rewinding
        point, tally = next(pair for pair in reversed(points) if pair[0].t - t0 <= first)
        spacing = max(len(plan) // SAVED_POINTS, 4) if rewinding.saved and not rewinding.noisy else len(plan)
        due = points[-1][0].t - t0 + spacing
        seen, act, step = point.seen, self.actor(plan, t0), self.step
        try:
            self.checkpoints.imagine(point, scenario)
            for row in range(point.t - t0, len(plan)):
                if due == row <= first:
                    points.append((self.checkpoints.save(t0 + row, seen), tally))
                    due += spacing
                seen, tally, outcome = step(act(seen, row), tally, t0 + row)
                if outcome:
                    return outcome
        except StepFault:
            return Outcome(-1, 0.0)
        return self.outcome(tally)
