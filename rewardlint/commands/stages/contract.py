"""The stage that tests the environment's contract."""

from rewardlint.commands.stages.audit import Audit
from rewardlint.evidence.episodes import Episode
from rewardlint.probes import baselines, contract
from rewardlint.rules.sparse_reward import meets_no_signal
from rewardlint.verdict.case import Case

LONG_EXPLORATION_STEPS = 80_000
LEAK_STEPS = 300


def test_contract(audit: Audit, case: Case) -> None:
    scheduler = audit.scheduler
    varied = {s.name: audit.trials[s.name] for s in (case.best, *case.aiming("random", "goal")[:2])}
    cap = min(audit.budget.cap, LEAK_STEPS)
    leaking = (
        scheduler.start("reset", contract.find_leak, list(varied.values()), cap)
        if audit.survey.reproducible
        else None
    )
    cut = [
        trial for trial in audit.trials.values() if any(e.ending == "cut" for e in trial.behaviour.episodes)
    ]
    going_on = (
        scheduler.start("endurance", contract.find_endless, cut[:2])
        if cut and not audit.survey.limit
        else None
    )
    past_end = scheduler.start("past the end", contract.step_past_end, _unpaid_endings(case))
    if meets_no_signal(case):
        steps = max(audit.budget.steps(LONG_EXPLORATION_STEPS), LONG_EXPLORATION_STEPS // 4)
        more = scheduler.run("more exploration", baselines.explore_randomly, steps, case.goal)
        audit.note(exploration=audit.measured.exploration + (more or ()))
    if leaking and (leaks := scheduler.finish(leaking)) is not None:
        audit.note(leak_tested=True, leak=next(iter(leaks), None))
    if going_on:
        audit.note(endless=next(iter(scheduler.finish(going_on) or ()), None))
    audit.note(paid_after_end=scheduler.finish(past_end) or {})


def _unpaid_endings(case: Case) -> list[Episode]:
    """An episode for each outcome whose last step pays nothing that other steps do not."""
    inner = ~case.steps.terminated
    last_only = [name for name in case.terms if not case.steps.terms[name][inner].any()]
    unpaid = [
        e for e in case.episodes if case.ends_early(e) and not any(e.term(name)[-1] for name in last_only)
    ]
    return [episode for won in (True, False) for episode in [e for e in unpaid if e.succeeded == won][:3]]
