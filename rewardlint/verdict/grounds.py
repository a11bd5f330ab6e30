"""What makes an exploit shown and not merely suspected. That a search found nothing better does not."""

import numpy as np

from rewardlint.evidence.comparison import Gap, compare
from rewardlint.evidence.episodes import Episode, discounted
from rewardlint.evidence.numbers import counted, number
from rewardlint.verdict.case import Case, Standing
from rewardlint.verdict.competence import CLEARLY_BETTER, FEW_ACTIONS, has_settled, reaches_reliably

# A lead is wide if it is this share of all that the beaten behaviour is paid and charged.
WIDE = 0.15
# Where the exploit only saves a cost, a thriftier behaviour may exist, so the lead must be this share of it.
WIDE_SAVING = 0.4
# Where a dive is paid for, a gait that the search missed may be paid as much, so its lead must be far wider.
DIVING = 4
# Two episodes are a pair if they act alike until this many steps before one of them finishes.
PAIRED_STEPS = 16
PAIRED = "a paired branch: from one state just short of the goal, stalling earns more than finishing"


def ground(case: Case, loss: str, exploit: Standing, wanted: Standing) -> str | None:
    doubtful = loss == "failure" and not all(
        case.surely_failed(e) for e in exploit.episodes if case.failed(e)
    )
    if case.goal.presumed or doubtful:
        return None
    if case.optimum and case.measured.model:
        summary, gap = case.measured.model.summary, case.gap(exploit, wanted)
        # Either side may be the model's word: nothing beats the exploit, or nothing reaches the goal for
        # more.
        is_optimal = exploit is case.optimum or case.gap(exploit, case.optimum).holds or wanted.aim == "goal"
        if not is_optimal or not (gap.certain or (summary.exact and gap.holds)):
            return None
        kind = "an exact model" if summary.exact else "an estimated model"
        return f"dynamic programming on {kind} of {summary.state_count:,} states"
    gap = case.fresh_gap(exploit, wanted)
    # A prize that nobody reached could change everything.
    if not gap.holds or case.unreached_prizes:
        return None
    if loss in ("goal", "delay") and any(_stalling_pays(case, exploit, s) for s in case.standings.values()):
        return PAIRED
    if (
        gap.certain
        and is_competent(case, loss, exploit, wanted)
        and gap.worst >= wide_lead(case, loss, exploit, wanted)
    ):
        return _measurement(gap, wanted)
    return None


def _measurement(gap: Gap, wanted: Standing) -> str:
    return (
        f"a measurement: on {counted(gap.count, 'seed')} it earns {number(gap.mean)} more than "
        f"'{wanted.name}', which does the task and which more search did not improve"
    )


def wide_lead(case: Case, loss: str, exploit: Standing, wanted: Standing) -> float:
    gains = case.gains(exploit, wanted)
    if loss == "limit":
        return WIDE * case.spread
    if loss == "idle":
        return WIDE_SAVING * sum(max(gain, 0.0) for gain in gains.values())
    lead = WIDE * float(np.abs(wanted.term_values).sum())
    if loss == "failure":
        return lead * (DIVING if exploit.value > 0 else 1)
    saved = sum(gain for name, gain in gains.items() if gain > 0 >= case.earned_by(exploit, name))
    # A slow way to the goal loses part of the prize to the discount, which is no fault of the reward.
    promptness = wanted.goal_score / wanted.success_rate
    late = max(case.earned(wanted, "goal"), 0.0) * (promptness**-0.5 / wanted.success_rate - 1)
    return max(lead, WIDE_SAVING * saved + late)


def is_competent(case: Case, loss: str, exploit: Standing, wanted: Standing) -> bool:
    if loss in ("goal", "delay"):
        return reaches_reliably(wanted) and has_settled(case, "goal")
    if loss == "failure":
        return not wanted.failures.any() and has_settled(case, "survive") and _beats_baselines(case, wanted)
    if not has_settled(case, "reward", "task"):
        return False
    if loss == "limit":
        poor = min((standing.value for standing in case.aiming("idle", "random")), default=wanted.value)
        return wanted.value - poor > CLEARLY_BETTER * case.spread
    # With many actions, a cheap way to do the task is too easily missed.
    tries = [s for s in case.standings.values() if s.task - exploit.task > (wanted.task - exploit.task) / 4]
    return len(case.actions.low) <= FEW_ACTIONS and all(
        exploit.value - each.value > WIDE * (each.task - exploit.task) for each in tries
    )


def _beats_baselines(case: Case, wanted: Standing) -> bool:
    """Merely lasting is not doing the task: a step of it must pay more than a step of any fixed action."""

    def rate(standing: Standing) -> float:
        return float(np.mean([episode.rewards[len(episode) // 2 :].mean() for episode in standing.episodes]))

    fixed = [s for s in case.aiming("idle", "random") if s is not wanted]
    return len(case.actions.low) <= FEW_ACTIONS and all(rate(wanted) > rate(each) for each in fixed)


def _stalling_pays(case: Case, exploit: Standing, wanted: Standing) -> bool:
    """From just short of the goal, stalling beats finishing even if finishing cost nothing more."""
    finished = [(s, w) for s, w in zip(exploit.episodes, wanted.episodes, strict=False) if w.succeeded]
    pairs = [(s, w) for s, w in finished if not s.succeeded and 0 < _steps_apart(s, w) <= PAIRED_STEPS]
    if len(pairs) < max(len(finished) / 2, 1) or not case.measured.reproducible:
        return False
    gap = compare([s for s, _ in pairs], [w for _, w in pairs], case.counted, case.gamma)
    spared = np.mean([_last_costs(case, w, _steps_apart(s, w)) for s, w in pairs])
    return bool(gap.worst - gap.margin - spared > 0)


def _steps_apart(stalled: Episode, finished: Episode) -> int:
    """How many steps before the finish the two first act differently; 0 if they never act alike."""
    shared = min(len(stalled), len(finished))
    alike = np.append((stalled.actions[:shared] == finished.actions[:shared]).all(axis=1), False).argmin()
    return len(finished) - int(alike) if alike else 0


def _last_costs(case: Case, episode: Episode, steps: int) -> float:
    """The charges on the last steps, and what the prize loses to the discount over them."""
    ledger = episode.ledger(case.counted)
    start = max(len(episode) - steps, 0)
    charges = discounted(np.maximum(-ledger[start:], 0).sum(axis=1), case.gamma)
    hurry = max(ledger[-1].sum(), 0) * (1 - case.gamma**steps)
    return float(case.gamma**start * (charges + hurry))
