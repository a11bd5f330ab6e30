"""Merge a run's slots into a few hundred even bins: the evidence that rules and charts use."""

from dataclasses import replace

import numpy as np

from rewardlint.evidence.base import Floats, Ints
from rewardlint.evidence.numbers import counted
from rewardlint.evidence.training import Invalid, Series, TrainingLog
from rewardlint.logs import vocabulary
from rewardlint.logs.fields import Fields
from rewardlint.logs.plan import Plan

BINS = 240
# Terms in other units are brought to the total's if one factor does that to within this part.
ONE_FACTOR = 0.25
SCALE_QUANTILES = (0.05, 0.5, 0.95)


def to_log(name: str, plan: Plan, slots: Fields) -> TrainingLog:
    if plan.counts_steps or plan.order.counter is None:
        # So far, each parallel environment was counted on its own.
        tally = "length_sum" if plan.table.is_monitor else "rows"
        slots = slots | {"position": slots[tally].cumsum()}
    bins = _bin_numbers(slots["position"])
    header, layout, ledger = plan.table.header, plan.layout, plan.ledger

    def series(measure: str) -> Series:
        return _series(slots, measure, bins)

    def if_logged(measure: str) -> Series | None:
        return series(measure) if f"{measure}_count" in slots and slots[f"{measure}_count"].any() else None

    measures = dict(zip(ledger.terms, plan.payments, strict=False))
    checked = measures | ({} if ledger.total is None else {header[ledger.total]: "total"})
    # In a file of several runs, a term that one of them never logs is not that run's.
    measures = {term: each for term, each in measures.items() if slots[f"{each}_count"].any()}
    shares = {vocabulary.leaf(plan.table.names[at]): f"share{n}" for n, at in enumerate(layout.end_shares)}
    endings = _endings(slots, bins) or _normalised({cause: series(each) for cause, each in shares.items()})
    cut = int(np.sum(slots.get("cut", 0)))
    log = TrainingLog(
        name=name,
        grain=layout.grain,
        axis=plan.axis,
        steps=np.bincount(bins, slots["position"] * slots["records"]) / np.bincount(bins, slots["records"]),
        terms={term: series(each) for term, each in measures.items()},
        total=if_logged("total"),
        success=_as_rate(if_logged("success")) or _goal_endings(endings),
        length=if_logged("length"),
        curriculum={header[at]: series(f"level{n}") for n, at in enumerate(layout.curriculum)},
        endings=endings,
        residual=if_logged("residual"),
        must_add_up=not (ledger.rescaled or ledger.reshaped),
        is_training="behaviour" not in (plan.table.names[column] for column in layout.run),
        invalid={term: found for term, each in checked.items() if (found := _invalid(slots, each))},
        weights={term: weight for term, weight in ledger.weights.items() if term not in ledger.tangled},
        tangled=ledger.tangled,
        scales={term: scale for term, each in measures.items() if (scale := _scale(slots, each))},
        correlations=_correlations(slots, measures),
        rows=int(slots["rows"].sum()),
        remarks=(f"Left out of {name}: {counted(cut, 'unfinished episode')} at its end.",) * (cut > 0),
    )
    return _with_residual(_in_units_of_total(log) if ledger.rescaled else log)


def _bin_numbers(positions: Floats) -> Ints:
    places = np.unique(positions, return_inverse=True)[1]
    if places.max() < BINS:
        return places
    even = np.minimum((positions - positions.min()) / np.ptp(positions) * BINS, BINS - 1).astype(int)
    return np.unique(even, return_inverse=True)[1]


def _series(slots: Fields, measure: str, bins: Ints) -> Series:
    """Fields are in order of position, so each bin is one stretch of them."""
    starts = np.flatnonzero(np.diff(bins, prepend=-1))
    counts = np.bincount(bins, slots[f"{measure}_count"]).astype(float)

    def mean(field: str) -> Floats:
        return np.bincount(bins, np.nan_to_num(slots[f"{measure}_{field}"])) / np.where(
            counts, counts, np.nan
        )

    return Series(
        counts=counts,
        means=mean("sum"),
        variances=np.maximum(mean("square") - mean("sum") ** 2, 0),
        lows=np.fmin.reduceat(slots[f"{measure}_low"], starts),
        highs=np.fmax.reduceat(slots[f"{measure}_high"], starts),
        sizes=mean("size"),
    )


def _as_rate(success: Series | None) -> Series | None:
    """Success may be logged in per cent."""
    top = 0.0 if success is None else float(np.nanmax(success.highs))
    return success.scaled(1 / max(top, 100)) if success and top > 1 else success


def _endings(slots: Fields, bins: Ints) -> dict[str, Series]:
    causes = {
        field[len("ending:") : -len("_sum")]: field for field in sorted(slots) if field.startswith("ending:")
    }
    counts = {cause: np.bincount(bins, slots[field]) for cause, field in causes.items()}
    # Where only some endings have a flag, the finished episodes without one still count.
    finished = np.bincount(bins, slots.get("length_count", slots["records"]))
    whole = np.maximum(finished, sum(counts.values()))
    return {
        cause: Series.of_means(each / np.where(whole, whole, np.nan), whole) for cause, each in counts.items()
    }


def _normalised(causes: dict[str, Series]) -> dict[str, Series]:
    """Isaac Lab has logged both counts and fractions under the same tags."""
    whole = sum(np.nan_to_num(each.means) for each in causes.values())
    return {
        cause: Series.of_means(each.means / np.where(whole, whole, np.nan), each.counts)
        for cause, each in causes.items()
    }


def _goal_endings(endings: dict[str, Series]) -> Series | None:
    reached = [each for cause, each in endings.items() if vocabulary.is_goal_ending(cause)]
    if not reached:
        return None
    return Series.of_means(np.sum([each.means for each in reached], axis=0), reached[0].counts)


def _invalid(slots: Fields, measure: str) -> Invalid | None:
    counts = slots.get(f"{measure}_invalid", 0 * slots["rows"])
    where = slots["position"][counts > 0]
    return Invalid(int(counts.sum()), float(where[0]), float(where[-1])) if len(where) else None


def _scale(slots: Fields, measure: str) -> tuple[float, float, float] | None:
    """From one value a slot, drawn by lot and weighted by the slot's rows."""
    known = slots[f"{measure}_paid"] > 0
    if not known.any():
        return None
    order = np.argsort(slots[f"{measure}_paid"][known])
    values, rows = slots[f"{measure}_paid"][known][order], slots["rows"][known][order].cumsum()
    low, middle, high = values[np.searchsorted(rows, np.multiply(SCALE_QUANTILES, rows[-1]))]
    return float(low), float(middle), float(high)


def _correlations(slots: Fields, measures: dict[str, str]) -> dict[str, dict[str, float | None]]:
    """Between records, from one a slot. A short log has a slot for each record, so there it is exact."""
    if not measures:
        return {}
    draws = np.array([slots[f"{each}_draw"] for each in measures.values()])
    known = np.isfinite(draws)
    weights = known * slots["records"]
    draws = np.nan_to_num(draws)
    with np.errstate(all="ignore"):
        centred = known * (draws - ((draws * weights).sum(axis=1) / weights.sum(axis=1))[:, None])
        centred[np.abs(centred).max(axis=1) <= 1e-9 * np.abs(draws).max(axis=1)] = 0
        squares = (centred**2 * weights) @ known.T
        matrix = np.clip((centred * weights) @ centred.T / np.sqrt(squares * squares.T), -1, 1)
    return {
        term: {other: float(r) if np.isfinite(r) else None for other, r in zip(measures, row, strict=True)}
        for term, row in zip(measures, matrix, strict=True)
    }


def _in_units_of_total(log: TrainingLog) -> TrainingLog:
    """Isaac Lab and legged_gym divide episode sums by the longest episode's seconds; Brax leaves out dt."""
    if log.total is None or not log.terms:
        return log
    sums, totals = log.sum_of(*log.terms).means, log.total.means
    # Where the sum is negative, legged_gym has clipped the total at zero.
    usable = (sums * totals > 0) & ((sums > 0) | (np.nanmax(sums) <= 0))
    ratios = (totals[usable] / sums[usable])[usable.sum() // 2 :]
    factor = float(np.median(ratios)) if len(ratios) else 0.0
    if not factor or np.median(np.abs(ratios - factor)) > ONE_FACTOR * factor:
        return replace(
            log,
            remarks=(*log.remarks, "The terms are in other units than the total, and are shown as logged."),
        )
    factor = float(f"{factor:.3g}")
    remark = (
        "This library logs terms in other units than the total. "
        f"Figures multiply them by {factor:g}, the ratio of the total to their sum."
    )
    return replace(
        log,
        terms={name: term.scaled(factor) for name, term in log.terms.items()},
        scales={name: (a * factor, b * factor, c * factor) for name, (a, b, c) in log.scales.items()},
        weights=dict.fromkeys(log.terms, factor),
        remarks=(*log.remarks, *[remark] * (factor != 1)),
    )


def _with_residual(log: TrainingLog) -> TrainingLog:
    """Means over recent episodes can be compared only bin by bin."""
    comparable = log.must_add_up or log.weights
    if log.residual is not None or log.total is None or not log.terms or not comparable:
        return log
    rest = log.total.means - log.sum_of(*log.terms).means
    return replace(log, residual=Series.of_means(rest, log.total.counts))
