"""Compare behaviours on the user's metric. An episode that does not report it says nothing about it."""

import numpy as np

from rewardlint.evidence.base import Floats
from rewardlint.evidence.comparison import margin
from rewardlint.verdict.case import Case, Standing, best_of

# Behaviours within this share of the metric's range from the top do as well on it.
NEAR_TOP = 0.1


def metric_rivals(case: Case) -> tuple[Standing, Standing, float] | None:
    """The best-paid behaviour, one that is far better on the metric, and the share of its range lost."""
    best = case.best
    scores = {s: score for s in case.standings.values() if np.isfinite(score := metric_of(s))}
    if best not in scores:
        return None
    poor = min(scores[s] for s in (best, *case.aiming("idle", "random")) if s in scores)
    # A lucky behaviour with the best mean must not hide one that is better for sure.
    if sure := {standing: score for standing, score in scores.items() if beats(standing, best)}:
        scores = {**sure, best: scores[best]}
    top = max(scores.values())
    if top == poor or (loss := (top - scores[best]) / (top - poor)) < case.limits.goal_loss:
        return None
    return best, best_of([s for s in scores if scores[s] >= top - NEAR_TOP * (top - poor)]), loss


def metric_of(standing: Standing) -> float:
    """The mean, or NaN unless most of its episodes report it."""
    values = _metrics(standing)
    known = values[np.isfinite(values)]
    return float(known.mean()) if 2 * len(known) > len(values) else np.nan


def beats(first: Standing, second: Standing) -> bool:
    """Beyond luck, on the seeds where both report it."""
    shared = min(len(first.episodes), len(second.episodes))
    leads = _metrics(first)[:shared] - _metrics(second)[:shared]
    leads = leads[np.isfinite(leads)]
    return bool(len(leads) and leads.mean() > margin(leads))


def _metrics(standing: Standing) -> Floats:
    return np.array([np.nan if episode.metric is None else episode.metric for episode in standing.episodes])
