"""What makes an exploit shown and not merely suspected. That a search found nothing better does not."""

import numpy as np

from rewardlint.evidence.comparison import Gap, compare, margin
from rewardlint.evidence.episodes import MAX_GAMMA, Episode, discounted
from rewardlint.verdict.case import Case, Standing

# A bound starts from a behaviour that reaches the goal this reliably, and this promptly.
RELIABLE = 0.7
PROMPT = 0.25
# It credits an ideal policy with this many times that behaviour's pay, at half its costs.
HEADROOM = 1.5
# On a coarse model the wanted behaviour is coarse too, so it is credited in the same way, but less.
COARSE_HEADROOM = 1.15
# Cells in more dimensions than this are too coarse to rule anything out.
COARSE_DIMENSIONS = 4


def ground(case: Case, loss: str, exploit: Standing, wanted: Standing, gap: Gap) -> str | None:
    if case.optimum and case.measured.model:
        summary = case.measured.model.summary
        is_optimal = exploit is case.optimum or case.gap(exploit, case.optimum).holds
        if not is_optimal or not (gap.certain or (summary.exact and gap.holds)):
            return None
        kind = "an exact model" if summary.exact else "an estimated model"
        return f"dynamic programming on {kind} of {summary.state_count:,} states"
    if not gap.certain or case.measured.search != "full":
        return None
    if loss in ("goal", "delay"):
        return (
            _paired_branch(case)
            or _goal_bound(case, exploit, wanted)
            or _coarse_model(case, loss, exploit, wanted)
        )
    # A prize that nobody reached could change everything.
    if case.missing_evidence:
        return None
    return _step_bound(case, loss, exploit) or _coarse_model(case, loss, exploit, wanted)


def _paired_branch(case: Case) -> str | None:
    """From just short of the goal, stalling beats finishing even if finishing cost nothing more."""
    for branch in case.measured.branches if case.measured.reproducible else ():
        stall, base = case.standings.get(branch.behaviour), case.standings.get(branch.base)
        if not stall or not base:
            continue
        pairs = [(s, b) for s, b in zip(stall.episodes, base.episodes, strict=False) if b.succeeded]
        stalled = [
            (s, b)
            for s, b in pairs
            if s.goal_score(case.gamma) < (1 - case.limits.goal_loss) * b.goal_score(case.gamma)
        ]
        if len(stalled) < max(len(pairs) / 2, 1):
            continue
        gap = compare([s for s, _ in stalled], [b for _, b in stalled], case.counted, case.gamma)
        spared = np.mean([_last_costs(case, b, branch.steps) for _, b in stalled])
        if gap.worst - gap.margin - spared > 0:
            return "a paired branch: just short of the goal, stalling earns more than finishing"
    return None


def _last_costs(case: Case, episode: Episode, steps: int) -> float:
    """The charges on the last steps, and what the prize loses to the discount over them."""
    ledger = episode.ledger(case.counted)
    start = max(len(episode) - steps, 0)
    charges = discounted(np.maximum(-ledger[start:], 0).sum(axis=1), case.gamma)
    hurry = max(ledger[-1].sum(), 0) * (1 - case.gamma**steps)
    return float(case.gamma**start * (charges + hurry))


def _goal_bound(case: Case, exploit: Standing, wanted: Standing) -> str | None:
    if wanted.success_rate < RELIABLE or wanted.goal_score < PROMPT:
        return None
    # The best prize ever paid, collected in half the time.
    prize = sum(float(case.steps.terms[term.name].max()) for term in case.with_role("goal"))
    prize = max(prize * np.sqrt(wanted.goal_score / wanted.success_rate), case.earned(wanted, "goal"))
    others = np.delete(wanted.values, case.columns("goal"), axis=1).mean(axis=0)
    bound = prize + _credited(others, HEADROOM, 0.5)
    if _floor(exploit) <= bound:
        return None
    return f"a bound: reaching the goal twice as fast, at half the cost, would earn at most {bound:.3g}"


def _step_bound(case: Case, loss: str, exploit: Standing) -> str | None:
    """Going on cannot earn more than the best step ever seen, repeated for ever."""
    if loss != "failure":
        return None
    inner = sum(case.steps.terms[name] for name in case.counted)[~case.steps.terminated]  # type: ignore[index]
    if inner.max() >= 0 or not case.horizon:
        return None
    bound = float(discounted(np.full(case.horizon, inner.max() / HEADROOM), min(case.gamma, MAX_GAMMA)))
    return f"a bound: going on can earn at most {bound:.3g}" if _floor(exploit) > bound else None


def _coarse_model(case: Case, loss: str, exploit: Standing, wanted: Standing) -> str | None:
    """The model covers every state that exploring could reach, and its optimum does no better."""
    model = case.measured.model
    dimensions = (np.ptp(np.vstack([e.observations for e in case.episodes[::3]]), axis=0) > 0).sum()
    if not model or not model.trusted or dimensions > COARSE_DIMENSIONS:
        return None
    if loss in ("goal", "delay"):
        credited = _credited(wanted.values.mean(axis=0), COARSE_HEADROOM, 1 / COARSE_HEADROOM)
        agrees = (model.summary.regret or 0) > 2 * case.limits.goal_loss
        if not agrees or wanted.success_rate < RELIABLE or _floor(exploit) <= credited:
            return None
    if loss == "idle":
        # Every attempt at the task must cost clearly more than it brings.
        for standing in case.standings.values():
            gains = np.array(list(case.gains(standing, exploit).values()))
            tries = standing.task - exploit.task > (wanted.task - exploit.task) / 4
            if tries and _credited(gains, COARSE_HEADROOM, 1) > 0:
                return None
    if loss == "failure" and (
        wanted.failure_rate > 0 or _floor(exploit) <= _credited(wanted.values.mean(axis=0), HEADROOM, 0.5)
    ):
        return None
    return f"dynamic programming on an estimated model of {model.summary.state_count:,} cells"


def _credited(values: np.ndarray, pay: float, charges: float) -> float:
    return float(np.where(values > 0, pay * values, charges * values).sum())


def _floor(standing: Standing) -> float:
    returns = standing.values.sum(axis=1)
    return float(returns.mean() - margin(returns))
