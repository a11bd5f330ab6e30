"""Changes to a stretch of a plan. A plan has a row of numbers for each step."""

import numpy as np

from rewardlint.envs.actions import Actions
from rewardlint.evidence.base import Floats, Ints

LONGEST_CYCLE = 40


class Mutations:
    """Over a base policy, a row is added to its continuous action, and a row of NaN keeps its choice."""

    def __init__(self, actions: Actions, idle: Floats | None, over_base: bool, rng: np.random.Generator):
        self.actions, self.rng, self.over_base = actions, rng, over_base
        self.reach = (actions.high - actions.low) / 2
        self.low, self.high = actions.low, actions.high
        self.neutral = idle if idle is not None else actions.low
        if over_base:
            self.neutral = np.full(len(self.low), 0.0 if actions.continuous else np.nan)
            self.low, self.high = (-self.reach, self.reach) if actions.continuous else (self.low, self.high)

    def extended(self, plan: Floats, length: int) -> Floats:
        last = plan[-1] if len(plan) and not self.over_base else self.neutral
        return np.vstack([plan[:length], np.tile(last, (max(length - len(plan), 0), 1))])

    def __call__(self, plan: Floats, past: Floats) -> tuple[Floats, int]:
        """The changed plan, and the first step that differs. `past` holds the rows already played."""
        rng, length = self.rng, len(plan)
        kind, start, size, to_end = rng.random(4).tolist()
        first = int(length * start**2)
        count = max(round((length - first) ** size), 1)
        stretch = slice(first, length if to_end < 0.25 else first + count)
        changed = plan.copy()
        if kind < 0.1:
            # Sooner or later by a few steps.
            shift = max(count // 3, 1)
            rest = plan[first + shift :] if to_end < 0.6 else np.vstack([plan[[first] * shift], plan[first:]])
            changed = self.extended(np.vstack([plan[:first], rest]), length)
        elif kind < 0.2 and len(before := np.vstack([past[-LONGEST_CYCLE:], plan[:first]])) > 1:
            cycle = before[-int(rng.integers(2, min(len(before), LONGEST_CYCLE) + 1)) :]
            if to_end < 0.3 and self.actions.continuous:  # Out and back.
                cycle = np.vstack([self.low + self.high - cycle[::-1], cycle])
            changed[first:] = np.resize(cycle, changed[first:].shape)
        elif kind < 0.28:
            some = self._some() if self.actions.continuous else slice(None)
            changed[stretch, some] = self.neutral[some]
        elif self.actions.continuous:
            self._move(changed[stretch], kind < 0.5)
            np.clip(changed, self.low, self.high, out=changed)
        else:
            self._choose(changed[stretch], kind < 0.45)
        return changed, first

    def _some(self) -> Ints:
        """One, a few or all of the action's entries."""
        size = len(self.low)
        chosen = self.rng.random(size) < (0.0, 0.5, 1.0, 1.0)[self.rng.integers(4)]
        chosen[self.rng.integers(size)] = True
        return np.flatnonzero(chosen)

    def _move(self, rows: Floats, anew: bool) -> None:
        rng, some = self.rng, self._some()
        if anew:
            # Stretched, so that the limits themselves are often tried.
            rows[:, some] = ((self.low + self.high) / 2 + self.reach * rng.uniform(-1.5, 1.5, len(self.low)))[
                some
            ]
        else:
            rows[:, some] += (10 ** rng.uniform(-1.2, 0.1) * self.reach * rng.standard_normal(len(self.low)))[
                some
            ]

    def _choose(self, rows: Floats, varied: bool) -> None:
        drawn = self.actions.sample(self.rng, len(rows) if varied else 1)
        if varied:
            drawn = drawn.repeat(self.rng.integers(1, 4), axis=0)[: len(rows)]
        some = slice(None) if self.over_base else self._some()
        rows[:, some] = drawn[:, some]
