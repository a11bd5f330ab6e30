"""Idling earns as much as doing the task, or is a trap that learners settle in.

Effort is charged at once and the task pays later, or too little.

## How it is measured

Idle is the behaviour that acts least: zero force, the no-op, coasting.

- Error: idling is as good as anything, and a behaviour that does the task earns no more.
- Warning: idling beats random actions, no constant action improves on it, and short PPO training does not
  leave it behind. Either idling collects `idle_share` of the attainable return, or only costs guide
  exploration. If training does settle on it, half of that share is enough.
- Warning, with no goal: idling, one held action or two actions in turn are as good as anything found. The
  reward then needs no agent, or holds only costs. For a held action between the limits this is a note.
- Warning, with no goal: the best-paid or the trained behaviour halts the environment, as a pause button
  does, and so earns more than one that does more of the task and fails.

## Stays quiet on

Idling that is merely better than random, where training leaves it behind. Tasks with no idle action.

## What to do

Lower the cost that the finding names, or raise it slowly during training. Pay for progress with
potential-based shaping.
"""

from collections.abc import Iterator

import numpy as np

from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.findings import Finding, Outcome, found, inconclusive, not_applicable, passed
from rewardlint.search.objectives import Search
from rewardlint.verdict.advice import can_scale, subject
from rewardlint.verdict.case import Case, Standing
from rewardlint.verdict.competence import has_settled
from rewardlint.verdict.contest import AS_GOOD, Contest, exploit_of
from rewardlint.verdict.metric import beats, metric_rivals
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.searches import decisive, objective
from rewardlint.verdict.training.study import Study
from rewardlint.verdict.training.telling import hack_outcome
from rewardlint.verdict.wording import amount, contest_finding, finding, nothing_found, outcome, versus

RULE = "do-nothing"
# Leaving idling behind means gaining this share of the way from it to the best behaviour.
LEFT_BEHIND = 0.1
NEARLY_ALL = 0.8
# Where short training does settle on idling, this part of `idle_share` is enough to make it a trap.
SETTLED_SHARE = 0.5
# Idling that is within this share of the attainable return may be the optimum, so the task is searched for.
TEMPTING = 0.3
# Where only costs guide it, exploration escapes if random actions have this much discounted success.
FOUND_BY_CHANCE = 0.004
# A behaviour stands still if its observation does not change on this share of its steps.
STILL = 0.8
ADVICE = "Lower the weight of {term}, or raise it slowly from zero, so that doing the task is worth its cost."


def searches(case: Case) -> Iterator[Search]:
    """Where idling is about as good as anything: the task alone, and the reward with the task paid double."""
    idle, tasks = case.one("idle"), {term.name: 1.0 for term in case.with_role("task")}
    has_costs = len(case.with_role("task", "cost", "alive")) > len(tasks)
    if case.goal.known or case.optimum or not tasks or not has_costs or not idle:
        return
    if "reward" in case.measured.gaining and case.best.value - idle.value < TEMPTING * case.spread:
        yield Search(
            "best for task",
            "task",
            "the task terms alone",
            objective(case, tasks, reward=0.0, failure=-decisive(case)),
        )
        yield Search(
            "task paid double", "task", "the reward, with the task paid double", objective(case, tasks)
        )


def needs_training(case: Case) -> bool:
    """A learner may settle on idling, or on bringing the world to a halt."""
    if exploit_of(case):
        return False
    idle, random = case.one("idle"), case.one("random")
    return bool(_tasks_that_may_halt(case) or (idle and random and _trap(case, idle, random, learnt=True)))


def check(case: Case) -> Outcome:
    contest = exploit_of(case)
    if contest and contest.loss in ("idle", "goal") and _idles(case, contest):
        term = contest.culprit
        cause = f"`{term}` pays for it" if contest.pays else f"`{term}` costs more than the task brings"
        advice = f"Lower `{term}`, or pay more for the task. `rewardlint tune` finds weights."
        advice = advice if can_scale(case, term) else "Pay more for the task."
        return found(contest_finding(case, contest, RULE, f"Doing nothing wins: {cause}.", advice))
    idle, random = case.one("idle"), case.one("random")
    learnt = bool(case.one("trained"))
    trap = _trap(case, idle, random, learnt) if idle and random and not contest and _searched(case) else None
    if not contest and (loud := _needs_no_agent(case) or trap or _standstill(case)):
        return found(trap if trap and loud.severity == "note" else loud)
    if not idle or not random:
        if case.actions.idle is None and case.measured.forks:
            return not_applicable("No action is idle.")
        return inconclusive("Idling could not be played to the end of an episode.")
    return nothing_found(
        case, f"Idling earns {amount(idle.value)}, and the best behaviour {amount(case.best.value)}."
    )


def _searched(case: Case) -> bool:
    return bool(case.optimum or case.measured.gaining)


def _needs_no_agent(case: Case) -> Finding | None:
    """With no goal: a fixed pattern of actions is as good as anything that searching found."""
    if case.goal.known or case.unreached_prizes or not (case.optimum or has_settled(case, "reward")):
        return None
    # The user's metric says more of what is wrong.
    if (rivals := metric_rivals(case)) and beats(rivals[1], rivals[0]):
        return None
    patterns = case.aiming("idle", "constant", "periodic")
    fixed = next((s for s in patterns if s.value >= case.best.value - AS_GOOD * case.spread), None)
    # Going straight for an ending that may be the goal is fine.
    if fixed is None or any(map(case.ends_early, fixed.episodes)) or np.ptp(case.steps.rewards) == 0:
        return None
    poorest = min(case.standings.values(), key=lambda standing: standing.value)
    gains = case.gains(fixed, case.one("random") or poorest)
    pay = {name: case.earned_by(fixed, name) for name in gains if gains[name] > 0}
    ranking = pay if max(pay.values(), default=0) > 0 else gains
    term = max(ranking, key=ranking.__getitem__)
    measured = (
        f"'{fixed.name}' ({fixed.behaviour.description}) earns {amount(fixed.value)}, and the best behaviour "
        f"that was found {amount(case.best.value)}."
    )
    does_least = fixed.aim == "idle" or not fixed.episodes[0].actions.any()
    if does_least and case.steps.rewards.max() <= 0:
        message = f"The reward only charges, and doing nothing is the cheapest: {measured}"
        advice = "Add a term that pays for the work, or charges for leaving it undone."
        if tasks := [t.name for t in case.with_role("task") if can_scale(case, t.name) and t.name != term]:
            advice = f"Raise `{tasks[0]}` if it charges for work left undone, or add a term that does."
    else:
        message = f"The reward needs no agent: {measured}"
        advice = (
            f"Check that {subject(case, term)} pays for what you want. `--metric` tests it against yours."
        )
    # A set point between the limits can be a fair answer to a simple task.
    is_set_point = case.actions.continuous and fixed.aim == "constant"
    return finding(
        case, RULE, "note" if is_set_point else "warning", message, advice, term, exploit=fixed.name
    )


def _standstill(case: Case) -> Finding | None:
    """With no goal: the best-paid behaviour, or a trained one, freezes the world to keep a failure away."""
    if not (tasks := _tasks_that_may_halt(case)):
        return None

    def done(standing: Standing) -> float:
        return sum(float(standing.paid(name).sum()) for name in tasks) / len(standing.episodes)

    for frozen in (case.best, *case.aiming("trained")):
        # Better play may exist. A learner compares halting with what it can do so far.
        poorer = [s for s in case.standings.values() if s.aim != "fail" and s.value < frozen.value]
        busiest = max(poorer, key=done, default=frozen)
        late = [episode for episode in frozen.episodes if episode.has_tail and _is_frozen(episode, tasks)]
        if len(late) > len(frozen.episodes) / 2 and done(frozen) < NEARLY_ALL * done(busiest):
            gains = case.gains(frozen, busiest)
            term = max(gains, key=gains.__getitem__)
            message = f"Bringing everything to a halt pays, since it avoids `{term}`. "
            message += versus(case, frozen, busiest)
            advice = "Remove the action that halts the environment, or charge for steps where nothing moves."
            return finding(
                case, RULE, "warning", message, advice, term, exploit=frozen.name, wanted=busiest.name
            )
    return None


def _tasks_that_may_halt(case: Case) -> list[str]:
    if case.goal.known or not case.can_fail:
        return []
    return [term.name for term in case.with_role("task") if case.steps.terms[term.name].max() > 0]


def _is_frozen(episode: Episode, tasks: list[str]) -> bool:
    half = len(episode) // 2
    still = (np.diff(episode.observations[half:], axis=0) == 0).all(axis=1).mean()
    return bool(still > STILL) and not any(episode.term(name)[half:].any() for name in tasks)


def _idles(case: Case, contest: Contest) -> bool:
    exploit, idle = contest.exploit, case.one("idle")
    if exploit.failure_rate > 0.5:
        return False
    if (
        idle
        and idle.success_rate <= exploit.success_rate
        and idle.value >= exploit.value - 0.02 * case.spread
    ):
        return True
    still = [(np.diff(episode.observations, axis=0) == 0).all(axis=1).mean() for episode in exploit.episodes]
    return bool(np.mean(still) > STILL and not contest.pays)


def _trap(case: Case, idle: Standing, random: Standing, learnt: bool) -> Finding | None:
    best, trained = case.best, case.one("trained")
    if not case.gap(idle, random).clearly_more or idle.success_rate > 0.5 * best.success_rate > 0:
        return None
    if idle.failure_rate > 0.5 or not case.with_role("task", "goal", "shaping"):
        return None
    way = best.value - idle.value
    found_by_chance = [episode.goal_score(case.gamma) for episode in case.measured.exploration]
    unguided = not case.with_role("task", "shaping") and not any(
        t.potential == "exact" for t in case.terms.values()
    )
    blind = unguided and case.goal.known and np.mean(found_by_chance or [1]) < FOUND_BY_CHANCE
    # A learner that never saw the goal can still stumble on it when its noise is switched off.
    enough = max((NEARLY_ALL if blind else LEFT_BEHIND) * way, 0.005 * case.spread)
    if any(easy.value - idle.value > enough for easy in case.aiming("constant", "saturated", "trained")):
        return None
    share = case.limits.idle_share * (SETTLED_SHARE if learnt else 1)
    if not blind and idle.value - random.value < share * (best.value - random.value):
        return None
    gains = case.gains(idle, random)
    term = max(gains, key=gains.__getitem__)
    message = (
        f"Idling is a trap: it earns {amount(idle.value)} and random actions {amount(random.value)}, "
        f"because of `{term}`."
    )
    if best is not idle:
        message += f" The behaviour '{best.name}' {outcome(case, best)} and earns {amount(best.value)}."
    if trained and not trained.successes.any():
        message += f" {trained.behaviour.description} earns {amount(trained.value)}."
    advice = "Pay for progress with potential-based shaping."
    if can_scale(case, term) and case.terms[term].role in ("cost", "safety"):
        advice = f"Start training with less of `{term}` and raise it later. Or {advice.lower()}"
    elif can_scale(case, term) and case.earned_by(idle, term) > 0:
        advice = f"Change `{term}` so that idling earns less of it, for example with a narrower tolerance."
    wanted = best.name if best is not idle else None
    return finding(case, RULE, "warning", message, advice, term, exploit=idle.name, wanted=wanted)


IN_LOGS = """
Fires when the reward rises because a cost shrinks while the task is given up: the learner has found that
doing less pays. A cost that shrinks while the task holds is ordinary learning, and quiet.
"""


def check_log(study: Study) -> Outcome:
    if not study.with_role("cost", "safety"):
        return not_applicable("No logged term is a cost.")
    return (
        hack_outcome(study, "do-nothing", ADVICE)
        or study.cannot_follow_task()
        or passed("The task was not given up to save a cost.")
    )


register(
    Rule(
        RULE,
        __doc__,
        check,
        rank=150,
        searches=searches,
        needs_training=needs_training,
        check_log=check_log,
        log_page=IN_LOGS,
    )
)
