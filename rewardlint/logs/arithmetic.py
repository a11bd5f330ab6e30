"""Which columns add up to a total, and with what weights."""

from collections.abc import Sequence

import numpy as np

from rewardlint.evidence.base import Floats

# Sums of float32 values are off by about this part.
ROUNDING = 1e-6
# Logs are often printed with three or four digits. A looser fit is regression inventing weights.
FITS = 2e-3
# A simpler answer wins if its error is within this factor of the best one's.
AS_GOOD = 3.0
# Rows beyond the number of unknowns, so that an exact fit is no accident.
SPARE_ROWS = 8


def misfit(values: Floats, total: Floats) -> float:
    """How far the plain sum of the columns is from the total, as a part of it, on complete rows."""
    rows = _complete(values, total)
    if not len(rows):
        return np.inf
    error = np.linalg.norm(rows[:, :-1].sum(axis=1) - rows[:, -1])
    return float(error / (np.linalg.norm(rows[:, -1]) or 1.0))


def exact_weights(values: Floats, total: Floats, preferred: Sequence[int]) -> Floats | None:
    """Weights under which the columns give the total, as few and as near to 1 as will do; else None.

    Of columns that stand in for each other, the `preferred` ones stay. A column of zeros gets weight 0.
    """
    rows, width = _complete(values, total), values.shape[1]
    size = np.linalg.norm(rows[:, -1])
    if not size:
        return None
    # The triangular factor has the same least-squares answers, in a few rows.
    reduced = np.asarray(np.linalg.qr(rows / size, mode="r"))
    columns, target = reduced[:, :-1], reduced[:, -1]

    def fit(kept: Sequence[int]) -> Floats:
        weights = np.zeros(width)
        norms = np.linalg.norm(columns[:, kept], axis=0)
        weights[kept] = np.linalg.lstsq(columns[:, kept] / norms, target, rcond=ROUNDING)[0] / norms
        return weights

    def error(weights: Floats) -> float:
        return float(np.linalg.norm(columns @ weights - target))

    kept = [column for column in range(width) if rows[:, column].any()]
    can_fit = bool(kept) and len(rows) >= len(kept) + SPARE_ROWS
    best = error(fit(kept)) if can_fit else 0.0
    allowed = max(AS_GOOD * best, ROUNDING) if can_fit else FITS
    for simple in (preferred, kept):
        ones = np.isin(np.arange(width), [column for column in simple if column in kept]).astype(float)
        if best <= FITS and error(ones) <= allowed:
            return ones
    if not can_fit or best > FITS:
        return None
    for column in sorted(kept, key=lambda each: (each in preferred, -each)):
        fewer = [other for other in kept if other != column]
        if fewer and error(fit(fewer)) <= allowed:
            kept = fewer
    weights = fit(kept)
    # Of a prize and the flag that it is a multiple of, the one that is added as it stands is the term.
    for column in [each for each in kept if abs(abs(weights[each]) - 1) > FITS]:
        paid = weights[column] * columns[:, column]
        for other in set(range(width)) - set(kept):
            if (
                np.linalg.norm(paid - columns[:, other]) <= min(allowed, FITS * np.linalg.norm(paid))
                and column not in preferred
            ):
                weights[[column, other]] = 0, 1
                break
    for digits in (1, 2, 3, 4):
        rounded = np.array([float(f"{weight:.{digits}g}") for weight in weights])
        if error(rounded) <= allowed:
            return rounded
    return np.where(np.abs(np.abs(weights) - 1) <= FITS, np.sign(weights), weights)


def tangled(values: Floats, weights: Floats, preferred: Sequence[int]) -> list[int]:
    """Columns whose fitted weight is arbitrary: they are constant, or move with other terms.

    The `preferred` columns that the fit dropped in favour of them are among them.
    """
    rows = values[np.isfinite(values).all(axis=1)]

    def follows(column: int, others: Sequence[int]) -> bool:
        basis = np.column_stack([np.ones(len(rows)), *(rows[:, each] for each in others if each != column)])
        basis /= np.maximum(np.linalg.norm(basis, axis=0), np.finfo(float).tiny)
        left = rows[:, column] - basis @ np.linalg.lstsq(basis, rows[:, column], rcond=ROUNDING)[0]
        return bool(rows[:, column].any() and np.linalg.norm(left) <= FITS * np.linalg.norm(rows[:, column]))

    rivals = sorted({*preferred, *np.flatnonzero(weights).tolist()})
    fitted = [each for each in rivals if abs(weights[each]) not in (0, 1) and follows(each, rivals)]
    return sorted(
        fitted + [each for each in preferred if fitted and not weights[each] and follows(each, fitted)]
    )


def plain_sums(values: Floats) -> dict[int, Floats]:
    """By column that is the sum or difference of two or more others: every column's sign in that sum."""
    found = {}
    for column in range(values.shape[1]):
        weights = exact_weights(np.delete(values, column, axis=1), values[:, column], ())
        if weights is not None and np.isin(weights, (-1, 0, 1)).all() and np.count_nonzero(weights) > 1:
            found[column] = np.insert(weights, column, 0)
    return {column: signs for column, signs in found.items() if np.nanstd(values[:, column]) > 0}


def is_clipped_or_normalised(values: Floats, total: Floats) -> bool:
    """Between its extremes, the total is the sum or a rescaling of it. A mere offset is a missing term."""
    rows = _complete(values, total)
    sums, totals = rows[:, :-1].sum(axis=1), rows[:, -1]
    inside = (totals > totals.min(initial=np.inf)) & (totals < totals.max(initial=-np.inf))
    if len(np.unique(sums[inside])) < SPARE_ROWS:
        return False
    slope, offset = np.polyfit(sums[inside], totals[inside], 1)
    rebuilt = np.clip(slope * sums + offset, totals.min(), totals.max())
    only_shifted = abs(slope - 1) < FITS and abs(offset) > FITS * np.abs(totals).mean()
    return bool(slope > 0 and not only_shifted and np.std(rebuilt - totals) <= FITS * np.std(totals))


def _complete(values: Floats, total: Floats) -> Floats:
    rows = np.column_stack([values, total])
    return np.asarray(rows[np.isfinite(rows).all(axis=1)])
