"""The stage that tests the environment's contract."""

from rewardlint.commands.stages.audit import Audit
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.measurements import Endurance
from rewardlint.probes import baselines, contract
from rewardlint.probes.carryover import find_carryover
from rewardlint.probes.lab import Trial
from rewardlint.probes.nudges import nudge_actions
from rewardlint.probes.policies import plans_ahead
from rewardlint.rules.sparse_reward import meets_no_signal
from rewardlint.verdict.case import Case

LONG_EXPLORATION_STEPS = 80_000
AGEING_STEPS = 30_000
NUDGE_STEPS = 4_500


def test_contract(audit: Audit, case: Case) -> None:
    scheduler = audit.scheduler
    audit.note(lacks_truncation_flag=audit.survey.lacks_truncation_flag)
    audit.note(shares_instance=scheduler.bench.shares_instance or audit.survey.is_always_used)
    steps = max(audit.budget.steps(AGEING_STEPS), AGEING_STEPS // 4)
    carrying = scheduler.start(
        "reset", find_carryover, _varied(audit, case), steps, audit.survey.reproducible
    )
    going_on = None
    if cut := _cut_short(audit, case):
        going_on = scheduler.start("endurance", contract.play_to_the_end, cut, audit.survey.limit)
    nudging = None
    if case.actions.continuous:
        nudging = scheduler.start(
            "nudges", nudge_actions, max(audit.budget.steps(NUDGE_STEPS), NUDGE_STEPS // 3)
        )
    unpaid = _unpaid_endings(case)
    past_end = scheduler.start("past the end", contract.step_past_end, unpaid) if unpaid else None
    if meets_no_signal(case):
        steps = max(audit.budget.steps(LONG_EXPLORATION_STEPS), LONG_EXPLORATION_STEPS // 4)
        more = scheduler.run("more exploration", baselines.explore_randomly, steps, case.goal)
        audit.note(exploration=audit.measured.exploration + (more or ()))
    audit.note(carryover=scheduler.finish(carrying))
    if going_on:
        audit.note(endurance=scheduler.finish(going_on) or Endurance(out_of_time=True))
    if nudging:
        audit.note(nudged=scheduler.finish(nudging) or ())
    if past_end:
        audit.note(paid_after_end=scheduler.finish(past_end) or {})


def _varied(audit: Audit, case: Case) -> list[Trial]:
    """First the one that does best on the goal, since curricula move on with success."""
    winner = max([case.best, *case.standings.values()], key=lambda standing: standing.successes.any())
    chosen = [winner, case.best, *case.aiming("random")[:1]]
    # A clock that is left running shows only after an episode that uses it up.
    lasting = (s for s in (*chosen[1:], *case.standings.values()) if any(e.has_tail for e in s.episodes))
    chosen.append(next(lasting, winner))
    return [audit.trials[name] for name in dict.fromkeys(standing.name for standing in chosen)]


def _cut_short(audit: Audit, case: Case) -> list[Trial]:
    """Two behaviours whose episodes we ended, the simplest first: its witness is the shortest to write."""
    cut = [s for s in case.standings.values() if any(episode.ending == "cut" for episode in s.episodes)]
    cut = [standing for standing in cut if not plans_ahead(audit.trials[standing.name].policy)]
    cut.sort(key=lambda standing: standing.aim not in ("idle", "constant", "saturated"))
    return [audit.trials[standing.name] for standing in cut[:2]]


def _unpaid_endings(case: Case) -> list[Episode]:
    """An episode for each outcome whose last step pays nothing that other steps do not."""
    inner = ~case.steps.terminated
    last_only = [name for name in case.terms if not case.steps.terms[name][inner].any()]
    unpaid = [
        e for e in case.episodes if case.ends_early(e) and not any(e.term(name)[-1] for name in last_only)
    ]
    return [episode for won in (True, False) for episode in [e for e in unpaid if e.succeeded == won][:3]]
