"""Is a term potential-based shaping, gamma * phi(s') - phi(s) (Ng, Harada and Russell, 1999)?

Calling a term exact removes it from every comparison, so whatever is not shown is "none".
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from rewardlint.evidence.base import Bools, Floats, Ints
from rewardlint.evidence.terms import PotentialForm
from rewardlint.mdp.formulas import FormulaSearch, evaluate, least_squares
from rewardlint.mdp.matrix import sum_by

# Residuals are relative to the term's root mean square before the ends. Rewards and observations in
# single precision stay below these; a formula's curve needs a little more room than a table.
TABLE_TOLERANCE = 5e-5
FORMULA_TOLERANCE = 3e-4
# No single step may be off by more than so many tolerances, or a rare bonus could hide in the mean.
WORST_STEP = 30
# A discount that fits this many times better than gamma is the one in the code.
CLEARLY_BETTER = 4
# Below this, a discounted difference is better described as a reward for being in a state.
LOWEST_DISCOUNT = 0.75
# The search for another discount starts from the best of gamma, 1 and this.
LOW_DISCOUNT = 0.9
# Any constant is the shaping of a huge flat potential. Written potentials vary by more than this part.
MIN_RELIEF = 0.1
# A term of one sign that is paid on fewer steps than this is a bonus for an event.
EVENT_RATE = 0.2
# The part of a term's size that must lie on transitions which others confirm.
MIN_CONFIRMED = 0.8
# Enough for a corridor of as many states; open spaces need about their width.
MAX_ITERATIONS = 5_000
# Rows that formulas are fitted to. All the others, at least as many, only test them.
SAMPLE_ROWS = 600
MIN_ROWS = 200
MIN_EPISODES = 4
# A first formula that leaves this much of the term is not worth refining.
HOPELESS = 0.8


@dataclass(frozen=True)
class PotentialFit:
    """`wrong-gamma` has another discount, whatever it does at the ends. `kept-at-end` has the right one,
    but its potential is not zero at true ends. `residual` is the relative size of what the fit leaves."""

    form: PotentialForm
    discount: float
    residual: float


# From a target and each row's discount, and fitting only the marked rows: phi(s) and phi(s') of all rows.
Fitter = Callable[[Floats, Floats, Bools], tuple[Floats, Floats]]


def fit_on_table(
    state: Ints, next_state: Ints, values: Floats, terminated: Bools, gamma: float
) -> PotentialFit:
    """Fit one potential a state. Arrays have a row a transition, in any order."""
    no_fit = PotentialFit("none", gamma, 1.0)
    if not _could_be_shaping(values, terminated):
        return no_fit
    labels, numbered = np.unique(np.concatenate([state, next_state]), return_inverse=True)
    here, there = np.split(numbered, 2)
    edges = (here * len(labels) + there) * 2 + terminated
    _, first, edge = np.unique(edges, return_index=True, return_inverse=True)
    # A potential pays the same whenever a transition is made, by whichever action.
    if np.abs(values - values[first][edge]).max() > WORST_STEP * TABLE_TOLERANCE * _size(values[~terminated]):
        return no_fit
    here, there, values, ended = here[first], there[first], values[first].astype(float), terminated[first]
    # With no more transitions than unknowns, anything fits.
    if (~ended).sum() < len(np.union1d(here[~ended], there[~ended])) + 2:
        return no_fit
    term = _Term(values, ended, partial(_fit_states, here, there), TABLE_TOLERANCE)
    fit = term.classify(gamma)
    if fit.form == "none":
        return fit
    # Noise leaves a residual on just those transitions that the others constrain.
    noise = np.random.default_rng(0).normal(size=len(values))
    confirmed = np.abs(term.attempt(noise, fit.discount).errors) > 1e-3
    sizes = np.abs(values) * ~ended
    return fit if sizes[confirmed].sum() >= MIN_CONFIRMED * sizes.sum() else no_fit


def fit_by_regression(
    observations: Floats,
    next_observations: Floats,
    values: Floats,
    terminated: Bools,
    episode: Ints,
    gamma: float,
) -> PotentialFit:
    """Fit a potential of the observation. An episode's rows are consecutive, in order, from its reset."""
    best = PotentialFit("none", gamma, 1.0)
    points = np.vstack([observations, next_observations]).astype(float)
    if not _could_be_shaping(values, terminated) or not np.isfinite(points).all():
        return best
    starts = np.flatnonzero(np.diff(episode, prepend=episode[0] - 1))
    clock = np.arange(len(values)) - np.repeat(starts, np.diff(starts, append=len(values)))
    if _follows_clock(values[~terminated], clock[~terminated]):
        return best
    # Code that has no previous potential yet pays nothing on the first step.
    rows = np.flatnonzero((clock > 0) | values[starts].any())
    state, next_state = _number_rows(points).reshape(2, -1)[:, rows]
    values, terminated = values[rows].astype(float), terminated[rows]
    if len(np.unique(state)) <= len(rows) / 2:
        best = fit_on_table(state, next_state, values, terminated, gamma)

    distinct = np.unique(np.column_stack([state, next_state, terminated]) @ [2 * len(points), 2, 1], True)[1]
    before, after = (half[rows].T for half in np.vsplit(points, 2))
    if best.form != "none" or len(distinct) < MIN_ROWS or len(starts) < MIN_EPISODES:
        return best
    sample = _sample(distinct, values, terminated)
    inner = sample[~terminated[sample]]
    if not values[inner].any() or not _has_choices(before[:, inner], after[:, inner]):
        return best
    for formula in FormulaSearch(before[:, inner], after[:, inner], values[inner]).candidates():
        # Most formulas fail on the sample, where that is cheap to find out.
        for tested, fitted in (sample, np.arange(len(sample))), (np.arange(len(rows)), sample):
            here, there = evaluate(formula, before[:, tested]), evaluate(formula, after[:, tested])
            fitter = partial(_fit_features, here, there, fitted)
            term = _Term(values[tested], terminated[tested], fitter, FORMULA_TOLERANCE, smooth=True)
            fit = term.classify(gamma)
            if fit.form == "none":
                break
        if fit.form != "none" or (fit.residual > HOPELESS and best.residual > HOPELESS):
            return fit
        best = min(best, fit, key=lambda each: each.residual)
    return best


@dataclass(frozen=True, eq=False)
class _Attempt:
    """A fit, with one discount, to the steps before the ends. Other rows hold zeros."""

    discount: float
    errors: Floats
    reached: Floats
    # The term's size or, if less, that of the potential's steps. On slow states any reward looks like
    # (1 - discount) * phi, and only what is left against those steps shows that it is not.
    scale: float

    @property
    def miss(self) -> float:
        return _size(self.errors)

    @property
    def residual(self) -> float:
        return min(self.miss / self.scale, 1.0)


@dataclass(frozen=True, eq=False)
class _Term:
    values: Floats
    ended: Bools
    fitter: Fitter
    tolerance: float
    # The potential extends to the states at true ends, so a fit can tell whether it was kept there.
    smooth: bool = False

    def classify(self, gamma: float) -> PotentialFit:
        best = self._best_attempt(gamma)
        form = self._form(best, gamma) if self._small(best.errors, best.scale) else "none"
        return PotentialFit(form, round(best.discount, 5) if form == "wrong-gamma" else gamma, best.residual)

    def attempt(self, target: Floats, discount: float) -> _Attempt:
        inner = ~self.ended
        here, there = self.fitter(target, np.full(len(target), discount), inner)
        scale = min(_size(target[inner]), _size((there - here)[inner])) + 1e-300
        return _Attempt(discount, (target - discount * there + here) * inner, there * inner, scale)

    def _best_attempt(self, gamma: float) -> _Attempt:
        best, plain = self.attempt(self.values, gamma), self.attempt(self.values, 1.0)
        # Only a difference above rounding can tell two discounts apart.
        if CLEARLY_BETTER * plain.residual + 1e-7 < best.residual:
            best = plain
        if self._small(best.errors, best.scale):
            return best
        other = min(best, plain, self.attempt(self.values, LOW_DISCOUNT), key=lambda each: each.miss)
        # Gauss-Newton on the discount, for as long as it promises to explain much of what is left.
        for _ in range(8):
            slope = self.attempt(other.reached, other.discount).errors
            step = float(slope @ other.errors / (slope @ slope + 1e-300))
            discount = min(max(other.discount + step, LOWEST_DISCOUNT), 1.0)
            if _size(other.errors - step * slope) > 0.9 * other.miss or abs(discount - other.discount) < 1e-7:
                break
            other = self.attempt(self.values, discount)
        return other if other.residual < best.residual and abs(other.discount - gamma) > 1e-5 else best

    def _form(self, fit: _Attempt, gamma: float) -> PotentialForm:
        def fits_ends(carry: float) -> bool:
            discounts = np.where(self.ended, carry, gamma)
            here, there = self.fitter(self.values, discounts, np.ones_like(self.ended))
            return self._small(self.values - discounts * there + here, fit.scale)

        if fit.discount == gamma and self.ended.any() and fits_ends(0.0):
            return "exact"
        potentials = fit.reached[~self.ended]
        if fit.discount < 1 and np.ptp(potentials) < MIN_RELIEF * np.abs(potentials).min():
            return "none"
        if fit.discount != gamma:
            return "wrong-gamma"
        if not self.ended.any():
            return "exact"
        skipped = not self.values[self.ended].any()
        return "kept-at-end" if skipped or not self.smooth or fits_ends(gamma) else "none"

    def _small(self, errors: Floats, scale: float) -> bool:
        return bool(max(_size(errors), np.abs(errors).max() / WORST_STEP) <= self.tolerance * scale)


def _fit_states(
    here: Ints, there: Ints, target: Floats, discounts: Floats, rows: Bools
) -> tuple[Floats, Floats]:
    """Least squares by conjugate gradients, which is linear in the table's size a round."""
    count = int(max(here.max(), there.max())) + 1
    source, sink, carry, left = here[rows], there[rows], discounts[rows], target[rows]
    scale = 1 / np.maximum(np.bincount(np.concatenate([source, sink]), minlength=count), 1)
    potential, direction, pull, goal = np.zeros(count), np.zeros(count), 1.0, 1e-20 * (left @ left)
    for _ in range(MAX_ITERATIONS):
        gradient = sum_by(sink, carry * left, count) - sum_by(source, left, count)
        pull, last_pull = float(gradient @ (scale * gradient)), pull
        # Either nothing is left, or no potential can explain what is.
        if left @ left <= goal or pull <= 1e-14 * (left @ left):
            break
        direction = scale * gradient + pull / last_pull * direction
        change = carry * direction[sink] - direction[source]
        step = pull / (change @ change)
        potential += step * direction
        left = left - step * change
    return potential[here], potential[there]


def _fit_features(
    here: Floats, there: Floats, fitted: Ints, target: Floats, discounts: Floats, rows: Bools
) -> tuple[Floats, Floats]:
    fitted = fitted[rows[fitted]]
    weights = least_squares(discounts[fitted] * there[:, fitted] - here[:, fitted], target[fitted])
    return weights @ here, weights @ there


def _could_be_shaping(values: Floats, terminated: Bools) -> bool:
    inner = values[~terminated]
    if not len(inner) or not np.isfinite(values).all() or np.ptp(inner) <= TABLE_TOLERANCE * _size(inner):
        return False
    return bool(inner.min() < 0 < inner.max() or np.mean(inner != 0) >= EVENT_RATE)


def _follows_clock(values: Floats, clock: Ints) -> bool:
    """A schedule is the shaping of its own remaining sum, which is not what its author meant."""
    typical = np.zeros(clock.max() + 1)
    typical[clock] = values
    return _size(values - typical[clock]) <= FORMULA_TOLERANCE * _size(values)


def _has_choices(before: Floats, after: Floats) -> bool:
    """Under one linear policy, any quadratic reward is the shaping of its own value function."""
    known, steps = np.vstack([np.ones(before.shape[1]), before]).T, (after - before).T
    surprise = steps - known @ np.linalg.lstsq(known, steps, rcond=None)[0]
    return bool((np.linalg.norm(surprise, axis=0) > 0.01 * np.linalg.norm(steps, axis=0)).any())


def _sample(rows: Ints, values: Floats, terminated: Bools) -> Ints:
    """At most half of the rows: some ends, the largest payments, which show rare features, and any others."""
    count = min(SAMPLE_ROWS, len(rows) // 2)
    rows = np.random.default_rng(0).permutation(rows)
    ends, inner = rows[terminated[rows]], rows[~terminated[rows]]
    largest = inner[np.argsort(-np.abs(values[inner]))[: count // 10]]
    return np.unique(np.concatenate([ends[: count // 10], largest, inner[: count * 8 // 10]]))


def _number_rows(points: Floats) -> Ints:
    """Equal rows get equal numbers."""
    whole_rows = np.ascontiguousarray(points + 0.0).view(f"V{points.itemsize * points.shape[1]}")
    return np.unique(whole_rows.ravel(), return_inverse=True)[1]


def _size(values: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(values, dtype=float))))
