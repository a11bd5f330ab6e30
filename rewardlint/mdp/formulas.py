"""Search for the formula of a potential, among those that people write: sums of a few norms, absolute
values, products and angles, and curves of a distance to some point.

A formula leaves next to no residual where it is right, which a general approximator never does. That
is what tells exact shaping from shaping with a small leak. Until the discount is known, each feature
enters a fit twice: as its change over a step, and as its level.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations, combinations_with_replacement

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from rewardlint.evidence.base import Floats

# More addends than a written potential has, with room for a few wrong picks.
MAX_FEATURES = 20
# Only so many coordinates, those that move most with the term, are combined in pairs.
MAX_PAIRED = 16
# A pick that removes less than this part of the squared residual is fitting noise.
MIN_PROGRESS = 0.03
# The relative residual that observations in single precision leave.
SETTLED = 1e-5
# Follows exp, tanh or 1 / (1 + x) of a distance to about one part in 100,000.
CURVE_DEGREE = 12
# A goal is a point in space.
MAX_GOAL_DIMS = 3
NEWTON_STEPS = 12


@dataclass(frozen=True)
class Feature:
    """Maps observations, given as coordinates by rows, to one or more rows of values."""

    dims: tuple[int, ...]
    function: Callable[[Floats], Floats]

    def __call__(self, observations: Floats) -> Floats:
        return np.atleast_2d(self.function(observations[list(self.dims)]))


def evaluate(features: Sequence[Feature], observations: Floats) -> Floats:
    """Features by rows, a constant first."""
    return np.vstack([np.ones(observations.shape[1]), *(feature(observations) for feature in features)])


def least_squares(columns: Floats, target: Floats) -> Floats:
    """Weights for the rows of `columns`, whatever their units."""
    sizes = np.linalg.norm(columns, axis=1)
    sizes[sizes == 0] = 1
    return np.asarray(np.linalg.lstsq(columns.T / sizes, target, rcond=1e-10)[0] / sizes)


class FormulaSearch:
    def __init__(self, before: Floats, after: Floats, values: Floats) -> None:
        """Observations are coordinates by rows."""
        self.points = np.hstack([before, after])
        self.values = values

    def candidates(self) -> Iterator[list[Feature]]:
        """Formulas, the quickest to find first."""
        dims = self._by_relevance(self.values)
        picked = self._pick(list(_dictionary(dims)))
        yield picked
        for feature in picked[:2]:
            if feature.function in (_norm, _gap):
                others = [other for other in picked if not set(other.dims) & set(feature.dims)]
                yield [*others, self._curve(feature)]
        leading = list(dict.fromkeys(dim for feature in picked for dim in feature.dims))
        goal_dims = self._goal_dims(leading)
        for count in range(len(goal_dims), 0, -1):
            block = tuple(goal_dims[:count])
            others = [feature for feature in picked if not set(feature.dims) & set(block)]
            for shape in (_distance, _offsets):
                yield self._locate_goal(block, shape, others)

    def _columns(self, levels: Floats) -> Floats:
        before, after = np.hsplit(levels, 2)
        return np.vstack([after - before, before])

    def _residual(self, features: Sequence[Feature]) -> Floats:
        columns = self._columns(evaluate(features, self.points))
        return self.values - least_squares(columns, self.values) @ columns

    def _by_relevance(self, values: Floats) -> list[int]:
        """The coordinates that vary, those whose steps are large when the term is large first."""
        steps = np.abs(self._columns(self.points)[: len(self.points)])
        steps -= steps.mean(axis=1, keepdims=True)
        relevance = steps @ np.abs(values) / (np.linalg.norm(steps, axis=1) + 1e-300)
        return [int(dim) for dim in np.argsort(-relevance) if np.ptp(self.points[dim]) > 0]

    def _pick(self, dictionary: list[Feature]) -> list[Feature]:
        """Orthogonal least squares (Chen, Billings and Luo, 1989), then drop what later picks replaced."""
        changes, levels = np.vsplit(self._columns(evaluate(dictionary, self.points)[1:]), 2)
        changes = changes - changes.mean(axis=1, keepdims=True)
        lengths = np.einsum("ij,ij->i", changes, changes)
        floor = 1e-10 * lengths + 1e-300
        basis = np.full((1, len(self.values)), len(self.values) ** -0.5)
        residual, picked = self.values - self.values.mean(), list[Feature]()
        while dictionary and len(picked) < MAX_FEATURES and not self._settled(residual):
            gains = np.where(lengths > floor, (changes @ residual) ** 2 / np.maximum(lengths, floor), 0)
            best, before = int(gains.argmax()), residual @ residual
            for column in changes[best], levels[best]:
                fresh = column - basis @ column @ basis
                fresh -= basis @ fresh @ basis
                if fresh @ fresh > 1e-18 * (column @ column):
                    fresh /= np.linalg.norm(fresh)
                    basis = np.vstack([basis, fresh])
                    residual = residual - (fresh @ residual) * fresh
                    lengths = lengths - (changes @ fresh) ** 2
            if residual @ residual > (1 - MIN_PROGRESS) * before:
                break
            picked.append(dictionary[best])
        if self._settled(residual):
            for feature in picked[::-1]:
                fewer = [other for other in picked if other is not feature]
                picked = fewer if self._settled(self._residual(fewer)) else picked
        return picked

    def _settled(self, residual: Floats) -> bool:
        return bool(np.linalg.norm(residual) <= SETTLED * np.linalg.norm(self.values))

    def _curve(self, inner: Feature) -> Feature:
        """Any smooth function of a feature that is never negative, resolved best near zero."""
        reach = float(inner(self.points).max()) or 1.0

        def curve(coordinates: Floats) -> Floats:
            bent = np.log1p(3 * inner.function(coordinates) / reach) / np.log(4)
            return np.asarray(chebvander(2 * bent - 1, CURVE_DEGREE).T[1:])

        return Feature(inner.dims, curve)

    def _goal_dims(self, dims: list[int]) -> list[int]:
        """The few coordinates whose parabolas explain most, in that order."""
        chosen: list[int] = []
        while dims[:1] and len(chosen) < MAX_GOAL_DIMS:
            left = [np.linalg.norm(self._residual([Feature((*chosen, dim), _parabolas)])) for dim in dims[:6]]
            chosen.append(dims.pop(int(np.argmin(left))))
        return chosen

    def _locate_goal(
        self, dims: tuple[int, ...], shape: Callable[[Floats, Floats], Floats], others: list[Feature]
    ) -> list[Feature]:
        """Gauss-Newton on a centre and a scale a coordinate, from the vertex of the best parabola."""
        points = self.points[list(dims)]
        parabolas = self._columns(evaluate([Feature(dims, _parabolas), *others], self.points))
        slope, bend = least_squares(parabolas, self.values)[1 : 1 + 2 * len(dims)].reshape(2, -1)
        spread = np.ptp(points, axis=1)
        centre = np.clip(-slope / (2 * bend + 1e-300), points.min(1) - spread, points.max(1) + spread)
        place = np.concatenate([centre, np.zeros(len(dims))])
        nudges = 1e-6 * np.diag(np.concatenate([spread, np.ones(len(dims))]))
        fixed = self._columns(evaluate(others, self.points))

        def goal(place: Floats, curved: bool) -> Feature:
            feature = Feature(dims, partial(shape, place))
            return self._curve(feature) if curved else feature

        # A curve could mimic a misplaced centre, so the plain distance goes first.
        for curved in (False, True) if shape is _distance else (False,):
            best, best_place = np.inf, place
            for _ in range(NEWTON_STEPS):
                own = self._columns(goal(place, curved)(self.points))
                columns = np.vstack([own, fixed])
                weights = least_squares(columns, self.values)
                residual = self.values - weights @ columns
                if self._settled(residual):
                    return [*others, goal(place, curved)]
                if residual @ residual > (1 - MIN_PROGRESS) * best:
                    break
                best, best_place = residual @ residual, place
                # Only the ratios of the scales matter, so the last one stays.
                moved = [self._columns(goal(place + nudge, curved)(self.points)) for nudge in nudges[:-1]]
                slopes = [weights[: len(own)] @ (each - own) for each in moved]
                step = least_squares(np.vstack([slopes, columns]), residual)[: len(slopes)]
                place = place + np.clip(step, -5e5, 5e5) @ nudges[:-1]
            place = best_place
        return [*others, goal(place, curved)]


def _dictionary(dims: list[int]) -> Iterator[Feature]:
    for dim in dims:
        yield from (
            Feature((dim,), function) for function in (_product, _norm, np.cos, np.sin, _from_upright)
        )
    paired = sorted(dims[:MAX_PAIRED])
    yield from (Feature(pair, _product) for pair in combinations_with_replacement(paired, 2))
    for pair in combinations(paired, 2):
        yield from (Feature(pair, function) for function in (_norm, _gap))
    for dim in dims:
        if dim + 1 in dims:
            yield from (Feature(pair, _angle) for pair in ((dim, dim + 1), (dim + 1, dim)))
    # Vectors lie side by side in an observation. One that never moves, such as a goal, is found later.
    for size in range(2, len(dims) + 1):
        blocks = [tuple(range(dim, dim + size)) for dim in dims if set(range(dim, dim + size)) <= set(dims)]
        if size <= 4 or size == len(dims):
            yield from (Feature(block, _norm) for block in blocks)
        if size <= MAX_GOAL_DIMS:
            for one, other in combinations(blocks, 2):
                if not set(one) & set(other) and (set(one) <= set(paired) or set(other) <= set(paired)):
                    yield Feature(one + other, _gap)


def _product(coordinates: Floats) -> Floats:
    return np.asarray(coordinates.prod(axis=0))


def _norm(coordinates: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("ij,ij->j", coordinates, coordinates)))


def _gap(coordinates: Floats) -> Floats:
    half = len(coordinates) // 2
    return _norm(coordinates[:half] - coordinates[half:])


def _angle(coordinates: Floats) -> Floats:
    """The size of an angle that is observed as its sine and cosine."""
    return np.abs(np.arctan2(*coordinates))


def _from_upright(angle: Floats) -> Floats:
    return np.abs((angle + np.pi) % (2 * np.pi) - np.pi)


def _parabolas(coordinates: Floats) -> Floats:
    return np.vstack([coordinates, coordinates**2])


def _offsets(place: Floats, coordinates: Floats) -> Floats:
    centre, log_scale = place.reshape(2, -1, 1)
    return np.asarray(np.abs(coordinates - centre) * np.exp(log_scale))


def _distance(place: Floats, coordinates: Floats) -> Floats:
    return _norm(_offsets(place, coordinates))
