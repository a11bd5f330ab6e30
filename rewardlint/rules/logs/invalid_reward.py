"""An error for any NaN or infinite value of a term or of the total, with the step of the first. An empty cell
is missing, not invalid, and so is the NaN mean that a library logs before any episode has ended. Where a log
of means has no lengths to show that, a NaN that soon passes is a warning.
"""

import numpy as np

from rewardlint.evidence.findings import Finding, Outcome, found, passed
from rewardlint.verdict.training.study import Study


def check(study: Study) -> Outcome:
    log = study.log
    if not log.invalid:
        return passed("Every logged value is finite.")
    # The total is invalid whenever a term is, so it is named only when no term is to blame.
    terms = [name for name in log.invalid if name not in log.columns.get("total", ())]
    blamed = {name: log.invalid[name] for name in terms or log.invalid}
    first = min(each.first_step for each in blamed.values())
    counts = ", ".join(f"`{name}` in {each.count:,} of {log.rows:,} rows" for name, each in blamed.items())
    empty_mean = log.grain == "summary" and log.length is None and _only_gaps(study)
    return found(
        Finding(
            rule="invalid-reward",
            severity="warning" if empty_mean else "error",
            message=f"NaN or infinity is logged for {counts}, first at about {log.axis} {first:,.0f}.",
            advice="One such reward ruins a network's weights. Look for a division by zero, a log or a root.",
            terms=tuple(terms),
            ground=None if empty_mean else "A reward must be a finite number.",
            onset=first,
        )
    )


def _only_gaps(study: Study) -> bool:
    """Everything is invalid at once, and recovers: the mean of no episodes."""
    log = study.log
    together = len(set(log.invalid.values())) == 1 and set(log.terms) <= set(log.invalid)
    last_valid = np.max(log.steps[log.reward.counts > 0], initial=-np.inf)
    return together and all(each.last_step < last_valid for each in log.invalid.values())
