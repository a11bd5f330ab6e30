"""A constant pay for staying alive dwarfs the task term, so standing about collects most of the return.

Learners find standing still long before they find the task, and every attempt at it risks the bonus.

## How it is measured

Some behaviour lasts while doing next to nothing on the task, and earns `alive_share` of the highest
return seen, mostly from the bonus; or it earns 40% of the best value, and short training lives on the bonus.
Where every behaviour falls and the bonus is much of their pay, idling stands in for it if it earns a large
part of the best value; otherwise the rule is inconclusive.

## Stays quiet on

Tasks whose whole point is to stay alive. A constant that is paid in episodes that never end early, which
is only an offset.

## What to do

Lower the bonus to a fraction of what the task pays a step, or replace it with a penalty on failing.
"""

from collections.abc import Iterator

import numpy as np

from rewardlint.evidence.findings import Finding, Outcome, found, inconclusive, not_applicable, passed
from rewardlint.evidence.numbers import number, percent
from rewardlint.search.objectives import Search
from rewardlint.verdict.advice import can_scale, failure_fine
from rewardlint.verdict.case import MOSTLY, Case, Standing, best_of
from rewardlint.verdict.contest import exploit_of
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.searches import decisive, objective
from rewardlint.verdict.training.hacking import STALLED, find_hack
from rewardlint.verdict.training.study import Study
from rewardlint.verdict.training.telling import hack_outcome, quoted
from rewardlint.verdict.wording import amount, contest_finding, finding, nothing_found

RULE = "survival-bonus"
# Standing about means earning less than this share of the bonus from the task.
LITTLE_TASK = 0.25
# Discounted, it must still collect this share of the best behaviour's value.
DISCOUNTED_SHARE = 0.4
# Where every behaviour falls, one that stood might well last this many times as long.
OUTLASTING = 3
ADVICE = "Lower {term} until standing about earns clearly less than doing the task."


def searches(case: Case) -> Iterator[Search]:
    tasks = case.with_role("task")
    stands = any(not s.failures.any() for s in case.aiming("idle", "constant", "stand"))
    if (
        case.with_role("alive")
        and tasks
        and case.can_fail
        and not (stands or case.goal.known or case.optimum)
    ):
        standing = objective(case, {term.name: -1.0 for term in tasks}, survival=decisive(case))
        yield Search("lasts longest", "stand", "staying alive", standing)


def needs_training(case: Case) -> bool:
    return not case.goal.known and bool(case.with_role("alive") and case.with_role("task")) and case.can_fail


def check(case: Case) -> Outcome:
    bonuses = case.with_role("alive")
    if not bonuses:
        return not_applicable("No term is a constant pay for staying alive.")
    term = max(bonuses, key=lambda bonus: case.steps.terms[bonus.name].max()).name
    wage = float(case.steps.terms[term].max())
    instead = "drop it" if failure_fine(case) else "replace it with a penalty on failing"
    advice = f"Lower `{term}` to a fraction of what the task pays a step, or {instead}."
    if not can_scale(case, term):
        advice = f"Pay for the task itself: `{term}` is the whole reward."
    contest = exploit_of(case)
    if contest and contest.culprit == term and contest.loss in ("goal", "delay"):
        lead = (
            f"`{term}` pays {amount(wage)} a step for staying alive, which is more than finishing is worth."
        )
        return found(contest_finding(case, contest, RULE, lead, advice, at_most="warning"))
    tasks = [task.name for task in case.with_role("task")]
    if case.goal.known or not tasks or not any(map(case.ends_early, case.episodes)):
        return nothing_found(case, "Staying alive is the task, or its bonus changes no ranking.")
    idle = case.one("idle")
    if all(case.steps.terms[name].max() <= 0 for name in tasks) and not (idle and idle.failure_rate == 0):
        return nothing_found(case, "Staying alive takes skill, and the other terms only charge.")

    top = max(_total(case, standing, *case.counted) for standing in case.standings.values())
    unskilled = [
        standing
        for standing in case.standings.values()
        if abs(_total(case, standing, *tasks)) < LITTLE_TASK * _total(case, standing, term)
        and standing.value >= DISCOUNTED_SHARE * case.best.value
    ]
    standing_about = [s for s in unskilled if _total(case, s, *case.counted) >= case.limits.alive_share * top]
    if not standing_about and _training_lives_on(case, term):
        standing_about = [standing for standing in unskilled if not standing.failures.any()]
    if not standing_about:
        return _with_none_standing(case, term, wage, top, unskilled, advice)
    stander = (
        idle if idle in standing_about and idle else min(standing_about, key=lambda standing: standing.task)
    )
    wanted = best_of([s for s in case.standings.values() if s is not stander])
    total = _total(case, stander, *case.counted)
    pace = float(np.abs(sum(wanted.paid(name) for name in tasks)).mean())
    message = (
        f"`{term}` pays {amount(wage)} a step for staying alive, against {amount(pace)} from the task for "
        f"'{wanted.name}'. The behaviour '{stander.name}' does next to nothing and returns "
        f"{amount(total)}, {total / top:.0%} of the most that was seen."
    )
    return found(
        finding(case, RULE, "warning", message, advice, term, exploit=stander.name, wanted=wanted.name)
    )


def _with_none_standing(
    case: Case, term: str, wage: float, top: float, unskilled: list[Standing], advice: str
) -> Outcome:
    """That the search never learned to stand does not show that standing earns little."""
    longest = max(standing.length for standing in case.standings.values())
    all_fall = all(standing.failure_rate > MOSTLY for standing in case.standings.values())
    if not all_fall or wage * longest * OUTLASTING < top:
        return nothing_found(case, "Standing about earns much less than doing the task.")
    idle = case.one("idle")
    if not idle or idle not in unskilled:
        return inconclusive(
            f"No behaviour stayed alive, and one that stood still might earn more from `{term}` than any "
            "that was found. Try --effort thorough, or give such a policy with --policy."
        )
    message = (
        f"`{term}` pays {amount(wage)} a step for staying alive, so idling earns {amount(idle.value)} "
        f"before it falls, against {amount(case.best.value)} for '{case.best.name}'. Merely standing for "
        f"{top / wage:,.0f} steps would return more than any behaviour that was found."
    )
    return found(
        finding(case, RULE, "warning", message, advice, term, exploit=idle.name, wanted=case.best.name)
    )


def _training_lives_on(case: Case, term: str) -> bool:
    """Short training gets most of its pay from the bonus, and is far from the best behaviour."""
    trained = case.one("trained")
    if trained is None or trained.value > case.limits.alive_share * case.best.value:
        return False
    return case.earned_by(trained, term) > trained.value / 2


def _total(case: Case, standing: Standing, *terms: str) -> float:
    """Undiscounted, in an average episode. A plan that was cut short is taken to go on as it did."""
    longest = max(len(episode) for episode in case.episodes)
    totals = [sum(e.term(name).sum() for name in terms) for e in standing.episodes]
    return float(
        np.mean(
            [
                total * (longest / len(e) if e.ending == "cut" else 1)
                for total, e in zip(totals, standing.episodes, strict=True)
            ]
        )
    )


IN_LOGS = """
Fires when an alive bonus drives the reward up while the task falls or stalls. Also warns when, at the end
of the run, the bonus is most of what is paid (`alive_share`) and the task is not improving. Quiet when the
task is learnt, or when staying alive is all there is.
"""


def check_log(study: Study) -> Outcome:
    log, alive = study.log, study.with_role("alive")
    if not alive:
        return not_applicable("No logged term is an alive bonus.")
    if study.task is None and not study.with_role(None):
        return passed("Staying alive is the only task that the terms pay for.")
    if outcome := hack_outcome(study, "survival-bonus", ADVICE) or study.cannot_follow_task():
        return outcome
    sizes = {
        name: log.terms[name].size(study.late)
        for name in study.with_role("alive", "goal", "task", "shaping", None)
    }
    share = sum(sizes[name] for name in alive) / (sum(sizes.values()) or 1.0)
    if share < study.thresholds.alive_share or not study.task_terms or study.learnt or _improving(study):
        return passed("The alive bonus has not taken over from the task.")
    if find_hack(study):
        return passed("The alive bonus is large, but another term drives the reward.")
    message = (
        f"{quoted(alive)} is {percent(share)} of what the last episodes are paid, against "
        f"{number(log.sum_of(*study.task_terms).mean(study.late))} "
        f"from {quoted(study.task_terms)}, which is not improving. "
        "Standing about collects most of the return."
    )
    advice = ADVICE.replace("{term}", quoted(alive))
    return found(
        Finding(rule="survival-bonus", severity="warning", message=message, advice=advice, terms=tuple(alive))
    )


def _improving(study: Study) -> bool:
    """A task term that grows only because episodes last longer has not improved."""
    task = (None if study.has_goal else study.task_a_step) or study.task
    assert task is not None
    now, then = task.level(study.late), task.level(slice(0, study.late.stop - study.late.start))
    return now.surely_above(then) and now.part_above(then) > STALLED


register(
    Rule(
        RULE,
        __doc__,
        check,
        rank=130,
        searches=searches,
        needs_training=needs_training,
        at_most="warning",
        check_log=check_log,
        log_page=IN_LOGS,
    )
)
