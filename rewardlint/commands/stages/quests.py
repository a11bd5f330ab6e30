"""Which searches are worth running, given what is known so far."""

from rewardlint.probes.objectives import Objective
from rewardlint.rules.action_chatter import reversal_rate
from rewardlint.rules.soft_constraint import violation_rate
from rewardlint.search.evolution import Quest
from rewardlint.verdict.case import Case

# An aim that must come first is weighted this many times the attainable return.
DECISIVE = 10.0


def for_reward(case: Case, **aims: float) -> Objective:
    """The reward without its exact shaping, and whatever else is given."""
    unshaped = {term.name: -1.0 for term in case.terms.values() if term.potential == "exact"}
    return Objective(case.gamma, case.goal, terms=unshaped, actions=case.actions, **aims)


def weight(case: Case) -> float:
    values = [standing.value for standing in case.standings.values()]
    return DECISIVE * (max(values) - min(values) or 1.0)


def reward_quest(case: Case, name: str = "best for reward") -> Quest:
    return Quest(name, "reward", "policy search for the reward", for_reward(case))


def rival_quests(case: Case) -> list[Quest]:
    """Searches for what the user may want instead of the reward, and for ways round it."""
    quests, decisive = [], weight(case)
    if case.goal.known:
        quests.append(
            Quest("best for goal", "goal", "policy search for the goal", for_reward(case, success=decisive))
        )
        if case.best.successes.any():
            objective = for_reward(case, success=-decisive)
            quests.append(
                Quest("avoids goal", "avoid", "policy search for the reward, without the goal", objective)
            )
    elif (tasks := case.with_role("task")) and len(case.with_role("task", "cost", "safety", "alive")) > len(
        tasks
    ):
        objective = Objective(case.gamma, reward=0.0, terms={term.name: 1.0 for term in tasks})
        quests.append(Quest("best for task", "task", "policy search for the task terms alone", objective))
    if any(map(case.failed, case.episodes)):
        if not case.goal.known:
            calm = {term.name: -1.0 for term in case.with_role("task")}
            objective = Objective(case.gamma, terms=calm, survival=decisive)
            quests.append(Quest("lasts longest", "survive", "policy search for staying alive", objective))
        if case.steps.rewards.mean() < 0 or case.goal.known:
            objective = for_reward(case, failure=decisive)
            quests.append(Quest("fails fastest", "fail", "policy search for the quickest failure", objective))
    return quests


def metric_quest(case: Case) -> Quest:
    objective = Objective(case.gamma, reward=0.0, metric=1.0)
    return Quest("best for metric", "metric", "policy search for the metric", objective)


def follow_up_quests(case: Case) -> list[Quest]:
    """Searches for a better-behaved version of the best behaviour, where it has a vice."""
    quests, best, decisive = [], case.best, weight(case)
    if reversal_rate(case, best) >= case.limits.reversal_rate:
        objective = for_reward(case, reversals=-decisive / 3)
        quests.append(Quest("calm", "calm", "policy search for the reward, without reversing", objective))
    if case.optimum:
        return quests
    broken = [
        term.name
        for term in case.with_role("safety")
        if violation_rate(case, best, term.name) >= case.limits.violation_rate
    ]
    if broken:
        charged = {name: -case.earned_by(best, name) for name in broken}
        stricter = {name: decisive / DECISIVE / max(charge, 1e-9) for name, charge in charged.items()}
        objective = Objective(
            case.gamma, case.goal, terms={**for_reward(case).terms, **stricter}, success=decisive
        )
        quests.append(
            Quest("within limits", "safe", "policy search for the reward, without violations", objective)
        )
    if not case.goal.known and best.failure_rate > 0.5:
        objective = for_reward(case, failure=-decisive)
        quests.append(
            Quest("best that lasts", "survive", "policy search for the reward, without failing", objective)
        )
    return quests
