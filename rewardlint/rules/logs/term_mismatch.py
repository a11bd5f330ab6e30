"""Warns when the terms leave over 1% of the total unexplained, under any fixed weighting. Logs of means get a
wide margin, since libraries average the total and the terms over different episodes. Not applied where the
total is clipped or normalised, or where no one factor brings the library's terms to its units.
"""

import numpy as np

from rewardlint.evidence.findings import Finding, Outcome, found, inconclusive, not_applicable, passed
from rewardlint.evidence.numbers import number, percent
from rewardlint.evidence.training import TrainingLog
from rewardlint.verdict.training.study import Study
from rewardlint.verdict.training.telling import quoted

# Values printed with three digits are off by less than this part.
ROUNDING = 0.01
# A mean of the last 100 episodes lags one of the last rollout by up to this part while learning is fast.
LAG = 0.2
# How well a weighting must fit the bins' means to be no accident.
EXACT = 1e-5


def check(study: Study) -> Outcome:
    log = study.log
    if log.total is None or not log.terms:
        return not_applicable("It takes a total and its terms to compare; --total and --terms name them.")
    part, margin = log.unexplained, LAG if log.grain == "summary" else ROUNDING
    if part is not None and part <= margin:
        return passed(f"The terms explain all but {part:.1%} of the total.")
    # A library that logs terms in other units may also clip the total at zero.
    in_one_unit = bool(log.weights) and np.nanmin(log.sum_of(*log.terms).means) > 0
    if not log.must_add_up and not in_one_unit:
        return not_applicable(
            "The total is clipped, normalised or in other units, so the terms need not add up."
        )
    if part is None or log.residual is None:
        return inconclusive("No row holds the total and every term.")
    if log.tangled:
        return inconclusive(
            f"The weight of {quoted(log.tangled)} cannot be told from this log, so a missing term may be "
            "hidden in it. Log each term after weighting."
        )
    if _some_weighting_fits(log):
        return passed("The terms give the total under fixed weights.")
    if log.grain == "summary" and abs(log.residual.mean(study.late)) <= margin * log.total.size(study.late):
        return passed("The terms add up once learning settles.")
    return found(
        Finding(
            rule="term-mismatch",
            severity="warning",
            message=(
                f"The terms leave {percent(part)} of the reward unexplained: the total averages "
                f"{number(log.total.mean())} and their sum {number(log.sum_of(*log.terms).mean())}. "
                "No fixed weighting closes the gap."
            ),
            advice="Log the missing term, or choose the right columns with --terms and --total.",
        )
    )


def _some_weighting_fits(log: TrainingLog) -> bool:
    """Weights are read from the log's first rows, where a rare term may not have paid yet."""
    assert log.total is not None
    rows = np.column_stack([*(term.means for term in log.terms.values()), log.total.means])
    rows = rows[np.isfinite(rows).all(axis=1)]
    if len(rows) <= 2 * rows.shape[1]:
        return False
    terms, total = rows[:, :-1], rows[:, -1]
    # The weight of a constant term would stand in for any constant that is missing.
    constant = np.ptp(terms, axis=0) <= EXACT * np.abs(terms).max(axis=0)
    terms, total = terms[:, ~constant], total - terms[:, constant].sum(axis=1)
    return bool(
        np.linalg.norm(terms @ np.linalg.lstsq(terms, total, rcond=None)[0] - total)
        <= EXACT * np.linalg.norm(total)
    )
