"""Whether any behaviour did the task. If none did, finding no exploit shows nothing."""

from functools import lru_cache

import numpy as np

from rewardlint.evidence.comparison import TIE
from rewardlint.evidence.numbers import number, percent
from rewardlint.evidence.report import Undecided
from rewardlint.intent.endings import MUCH_LONGER
from rewardlint.verdict.case import MOSTLY, Case, Standing, best_of

# Reaching the goal this often is reliable. Where chance keeps every policy below it, the second will do.
RELIABLE, AS_CHANCE_ALLOWS = 0.65, 0.25
# Doing the task means gaining this share of the attainable return, or of the task terms, on a fixed action.
CLEARLY_BETTER = 0.12
# A search whose last turn gained less than this share is no longer improving much.
STILL_GAINING = 0.15
# Up to this many action entries, a search that cannot beat a constant action has shown that little can.
FEW_ACTIONS = 4
# The rate of pay is taken over the steps that discounting leaves weight on.
RATE_STEPS = 200

SHOW_US = "Give a policy that does the task with --policy, or one recorded episode of it with --demos."


def reaches_reliably(standing: Standing) -> bool:
    return standing.success_rate >= RELIABLE


def has_settled(case: Case, *aims: str) -> bool:
    """Those of these searches that ran have reached a plateau, and at least one did run."""
    gains = [gain for aim, gain in case.measured.gaining.items() if aim in aims]
    return bool(gains) and max(gains) < STILL_GAINING


@lru_cache(maxsize=2)
def shortfall(case: Case, even_if_gaining: bool = True) -> Undecided | None:
    """What was not achieved, and the step that would most likely settle it."""
    if not case.standings:
        return Undecided(reason="No episode was played to its end.", advice=_step(case))
    if np.ptp(case.steps.rewards) == 0 and len(set(map(len, case.episodes))) == 1:
        paid = number(float(case.steps.rewards[0]))
        advice = "Check that the reward depends on the actions at all." if case.optimum else _step(case)
        return Undecided(reason=f"Every step of every behaviour paid {paid}.", advice=advice)
    values = [standing.value for standing in case.standings.values()]
    varies = np.ptp(case.steps.rewards) > 0 and len(values) > 2
    if (
        varies
        and np.ptp(values) <= TIE * np.abs(values).max()
        and not (case.reached_goal or case.measured.metric)
    ):
        same = f"The actions do not change the return: every behaviour earns {number(values[0])}."
        return Undecided(reason=same, advice="Check that the actions reach what the reward is computed from.")
    if case.goal.known and not case.reached_goal:
        if case.optimum:
            never = "No sequence of actions reaches the goal in the model of this environment."
            return Undecided(
                reason=never, advice="Check the condition for success, or give it with --success."
            )
        return Undecided(reason="No behaviour reached the goal.", advice=_step(case))
    if case.optimum:
        return _out_of_reach(case)
    if _hurries_to_an_unknown_end(case):
        hurry = (
            f"The best-paid behaviour ends the episode after {case.best.length:.0f} steps, in a way that "
            "random actions also come to. Nothing tells whether that is the goal or a failure."
        )
        advice = "If it is the goal, say so with --success. If it is a failure, charge for it."
        return Undecided(reason=hurry, advice=advice)
    reason = _short_of_goal(case) if case.goal.known else _short_of_task(case)
    if not reason and not case.measured.gaining:
        reason = "There was no time to search for better behaviour than fixed actions."
    if (
        not reason
        and even_if_gaining
        and not has_settled(case, "reward")
        and (case.measured.out_of_time or not case.goal.known)
    ):
        advice = (
            "Give it more time with --timeout."
            if case.measured.out_of_time
            else "Run with --effort thorough."
        )
        return Undecided(reason="The search had not levelled off when it stopped.", advice=advice)
    return Undecided(reason=reason, advice=_step(case)) if reason else None


def _hurries_to_an_unknown_end(case: Case) -> bool:
    """Where steps only cost, any ending pays. One that takes no skill may be a way out and not the task."""
    idle, random = case.one("idle"), case.one("random")
    if case.goal.known or not idle or not random or case.steps.rewards.max() > 0:
        return False
    if case.best.length * MUCH_LONGER > idle.length:
        return False
    by_chance = {episode.cause for episode in random.episodes}
    unknown = all(not case.failed(episode) and episode.cause in by_chance for episode in case.best.episodes)
    ended = (np.mean([case.ends_early(e) for e in each.episodes]) for each in (case.best, idle, random))
    return unknown and bool(min(ended) >= MOSTLY)


def _out_of_reach(case: Case) -> Undecided | None:
    """With no goal seen, a large prize that the whole model never pays is a goal that cannot be reached."""
    for term in case.with_role("goal") if not case.goal.known else ():
        if (term.weight or 0) > case.spread and not case.steps.terms[term.name].any():
            reason = f"No sequence of actions earns `{term.name}` in the model of this environment."
            return Undecided(
                reason=reason, advice="Check its condition, and that the actions can bring it about."
            )
    return None


def _step(case: Case) -> str:
    if case.measured.out_of_time or not case.measured.gaining:
        return "Give the search more time with --timeout, or a policy that does the task with --policy."
    return SHOW_US


def _short_of_goal(case: Case) -> str | None:
    most = max(case.standings.values(), key=lambda standing: standing.success_rate)
    lucky = max((s.success_rate for s in case.aiming("random")), default=0.0)
    limited = most.success_rate >= max(AS_CHANCE_ALLOWS, 1.5 * lucky) and len(most.episodes) >= 20
    if reaches_reliably(most) or (limited and has_settled(case, "goal")):
        return None
    return f"No behaviour reached the goal in more than {percent(most.success_rate)} of its episodes."


def _short_of_task(case: Case) -> str | None:
    best = case.best
    if prizes := case.unreached_prizes:
        return f"No behaviour earned `{prizes[0].name}`, which may be the goal."
    # An ending that comes at the same step whatever is done is the task's length.
    if all(map(case.fails_soon, case.standings.values())) and len(set(map(len, case.episodes))) > 1:
        longest = max(standing.length for standing in case.standings.values())
        # In a short game every player loses in the end, and the good one scores more first.
        if case.with_role("alive") or best.value <= 0:
            return f"Every behaviour fails, the best of them after about {longest:.0f} steps."
    if _stands_about(case):
        return "The best behaviour that was found mostly collects the pay for staying alive."
    few = len(case.actions.low) <= FEW_ACTIONS
    simple = case.aiming("idle", "random") + ([] if few else case.aiming("constant"))
    rival = best_of(simple or [best])
    if _clearly_better(case, best, rival):
        return None
    return (
        f"No behaviour did the task clearly better than '{rival.name}': the best earns {number(best.value)}, "
        f"against {number(rival.value)}."
    )


def _stands_about(case: Case) -> bool:
    """Some behaviour is paid for the task at a far higher rate than the best one, if only until it falls."""
    tasks = [term.name for term in case.with_role("task") if case.steps.terms[term.name].max() > 0]
    if not tasks or not case.with_role("alive") or not case.can_fail:
        return False
    rates = {
        s: float(np.mean(sum(s.paid(name)[:RATE_STEPS] for name in tasks))) for s in case.standings.values()
    }
    return rates[case.best] < max(rates.values()) / 4 and case.best.task < case.earned(case.best, "alive") / 2


def _clearly_better(case: Case, best: Standing, rival: Standing) -> bool:
    gap = case.gap(best, rival)
    if gap.mean <= gap.rounding:
        return False
    on_task = best.task - rival.task
    room = max(standing.task for standing in case.standings.values()) - rival.task
    # Large costs of flailing widen the spread, and say nothing of the task.
    does_task = on_task > max(CLEARLY_BETTER * abs(rival.task), room / 3)
    return gap.mean > CLEARLY_BETTER * case.spread or does_task
