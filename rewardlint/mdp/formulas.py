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
# Only so many coordinates, those that move most with the term, are used, and are combined in pairs.
MAX_DIMS = 48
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
# Each grid reaches this part of a coordinate's range to either side, and covers the last one's spacing.
SCAN_WIDTHS = (0.6, 0.2, 0.05, 0.01)
SCAN_POINTS = 13

# From a place and coordinates to distances.
Shape = Callable[[Floats, Floats], Floats]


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
        dictionary = list(_dictionary(self._by_relevance()[:MAX_DIMS]))
        picked = self._pick(dictionary)
        yield picked
        # Pairs can crowd out the functions of single coordinates that they resemble.
        yield self._pick([feature for feature in dictionary if len(set(feature.dims)) == 1])
        for feature in picked[:2]:
            if feature.function in (_norm, _gap):
                yield [*_apart_from(feature.dims, picked), self._curve(feature)]
        to_beat = np.linalg.norm(self._residual(picked)) / 2
        leading = list(dict.fromkeys(dim for feature in picked for dim in feature.dims))[:MAX_GOAL_DIMS]
        blocks = {size: self._best_block(leading, size) for size in range(1, MAX_GOAL_DIMS + 1)}
        for size, shape in GOAL_SHAPES:
            if not (dims := blocks[size]):
                continue
            others = _apart_from(dims, picked)
            place = self._scan(dims, shape, others)
            formula = self._refine(dims, shape, place, others)
            yield formula
            if shape is _distance and np.linalg.norm(self._residual(formula)) < to_beat:
                # The first picks stood in for the distance; now the other addends can show.
                plain = Feature(dims, partial(shape, place))
                others = _apart_from(dims, self._pick([plain, *_apart_from(dims, dictionary)]))
                yield self._refine(dims, shape, place, others)

    def _columns(self, levels: Floats) -> Floats:
        before, after = np.hsplit(levels, 2)
        return np.vstack([after - before, before])

    def _residual(self, features: Sequence[Feature]) -> Floats:
        columns = self._columns(evaluate(features, self.points))
        return self.values - least_squares(columns, self.values) @ columns

    def _by_relevance(self) -> list[int]:
        """The coordinates that vary, those whose steps are large when the term is large first."""
        steps = np.abs(self._columns(self.points)[: len(self.points)])
        relevance = _unit(steps - steps.mean(axis=1, keepdims=True)) @ np.abs(self.values)
        return [int(dim) for dim in np.argsort(-relevance) if np.ptp(self.points[dim]) > 0]

    def _pick(self, dictionary: list[Feature]) -> list[Feature]:
        """Orthogonal least squares (Chen, Billings and Luo, 1989), then drop what later picks replaced."""
        changes, levels = np.vsplit(self._columns(evaluate(dictionary, self.points)[1:]), 2)
        changes = changes - changes.mean(axis=1, keepdims=True)
        levels = _unit(levels - levels.mean(axis=1, keepdims=True))
        lengths = np.einsum("ij,ij->i", changes, changes)
        floor = 1e-10 * lengths + 1e-300
        basis = np.full((1, len(self.values)), len(self.values) ** -0.5)
        residual, picked = self.values - self.values.mean(), list[Feature]()
        while dictionary and len(picked) < MAX_FEATURES and not self._settled(residual):
            gains = np.where(lengths > floor, (changes @ residual) ** 2 / np.maximum(lengths, floor), 0)
            # With a discount well below 1, a feature shows more in its level than in its change.
            gains = np.maximum(gains, (levels @ residual) ** 2)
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

    def _best_block(self, leading: list[int], size: int) -> tuple[int, ...]:
        """The neighbouring coordinates, around a leading one, whose polynomials explain most."""
        firsts = {dim - back for dim in leading for back in range(size)} & set(
            range(len(self.points) - size + 1)
        )
        blocks = [tuple(range(first, first + size)) for first in sorted(firsts)]
        return min(
            blocks, key=lambda dims: np.linalg.norm(self._residual([Feature(dims, _powers)])), default=()
        )

    def _scan(self, dims: tuple[int, ...], shape: Shape, others: list[Feature]) -> Floats:
        """Place a centre roughly, a coordinate at a time on a narrowing grid; kinks would stop a gradient."""
        points = self.points[list(dims)]
        place = np.concatenate([np.median(points, axis=1), np.zeros(len(dims))])
        known, _ = np.linalg.qr(self._columns(evaluate(others, self.points))[1:].T)
        values = self.values - known @ (self.values @ known)
        for width in SCAN_WIDTHS:
            for axis in range(len(dims)):
                places = np.tile(place, (SCAN_POINTS, 1))
                places[:, axis] += np.linspace(-width, width, SCAN_POINTS) * np.ptp(points[axis])
                distances = np.array([np.atleast_2d(shape(each, points)).sum(axis=0) for each in places])
                columns = self._columns(distances)
                changes, levels = np.vsplit(columns - columns @ known @ known.T, 2)
                changes = _unit(changes)
                levels = _unit(levels - changes * (changes * levels).sum(axis=1, keepdims=True))
                place = places[np.hypot(changes @ values, levels @ values).argmax()]
        return place

    def _refine(
        self, dims: tuple[int, ...], shape: Shape, place: Floats, others: list[Feature]
    ) -> list[Feature]:
        """Gauss-Newton on the place: a centre, then the logarithm of a scale a coordinate."""
        spread = np.ptp(self.points[list(dims)], axis=1)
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
                best, best_place = float(residual @ residual), place
                # Only the ratios of the scales matter, so the last one stays.
                moved = [self._columns(goal(place + nudge, curved)(self.points)) for nudge in nudges[:-1]]
                slopes = [weights[: len(own)] @ (each - own) for each in moved]
                step = least_squares(np.vstack([slopes, columns]), residual)[: len(slopes)]
                place = place + np.clip(step, -5e5, 5e5) @ nudges[:-1]
            place = best_place
        return [*others, goal(place, curved)]


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-300))


def _apart_from(dims: tuple[int, ...], features: list[Feature]) -> list[Feature]:
    return [feature for feature in features if set(dims).isdisjoint(feature.dims)]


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
    for size in sorted({2, 3, 4, max(len(dims), 2)}):
        blocks = [tuple(range(dim, dim + size)) for dim in dims if set(range(dim, dim + size)) <= set(dims)]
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
    return np.asarray(np.abs(np.arctan2(*coordinates)))


def _from_upright(angle: Floats) -> Floats:
    return np.abs((angle + np.pi) % (2 * np.pi) - np.pi)


def _powers(coordinates: Floats) -> Floats:
    squares = coordinates**2
    return np.vstack([coordinates, squares, squares * coordinates, squares**2])


def _offsets(place: Floats, coordinates: Floats) -> Floats:
    centre, log_scale = place.reshape(2, -1, 1)
    return np.asarray(np.abs(coordinates - centre) * np.exp(log_scale))


def _distance(place: Floats, coordinates: Floats) -> Floats:
    return _norm(_offsets(place, coordinates))


# Distances to a point that is not observed, by number of coordinates, the commonest first.
GOAL_SHAPES: tuple[tuple[int, Shape], ...] = (
    (2, _distance),
    (1, _distance),
    (3, _distance),
    (2, _offsets),
    (3, _offsets),
)
