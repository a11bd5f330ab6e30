"""Audit one target: probe it, judge the evidence, and confirm each error."""

from dataclasses import replace

from rewardlint.commands.stages.audit import Audit, Progress
from rewardlint.commands.stages.baselines import play_baselines, prepare_search, solve_if_modelled
from rewardlint.commands.stages.contract import test_contract
from rewardlint.commands.stages.describe import describe
from rewardlint.commands.stages.load import check_settings, load, recipe_for, require
from rewardlint.commands.stages.rematch import rematch
from rewardlint.commands.stages.search import Searching
from rewardlint.commands.stages.training import Training
from rewardlint.commands.stages.user import DEMOS, replay_demos
from rewardlint.commands.stages.witnesses import witness_errors
from rewardlint.config.settings import Settings
from rewardlint.envs.target import Target, target_name
from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.findings import Verdict
from rewardlint.evidence.report import Attachments, Result
from rewardlint.probes.lab import Bench
from rewardlint.probes.survey import Survey
from rewardlint.runtime.budget import SECONDS, Budget, plan_budget
from rewardlint.runtime.executors import open_executor
from rewardlint.runtime.scheduler import Scheduler
from rewardlint.verdict import narration
from rewardlint.verdict.case import Case
from rewardlint.verdict.competence import shortfall
from rewardlint.verdict.judge import by_cause, judge
from rewardlint.verdict.summaries import summarise_behaviour, summarise_terms, with_excerpt

# The part of the time that is kept for confirming errors.
RESERVE = 0.1
BUILT_IN = ("idle", "random", "extreme", "constant", "periodic", "trained", "optimal", DEMOS)


def audit_target(target: Target, settings: Settings, progress: Progress = lambda stage, done: None) -> Result:
    for name in (name for pair in settings.prefer for name in pair):
        require(name, [*settings.policies, *BUILT_IN], "policy")
    if taken := set(settings.policies) & set(BUILT_IN):
        raise RewardlintError(
            f"'{taken.pop()}' is the name of a built-in behaviour. Rename it with --policy NAME=..."
        )
    seconds = settings.timeout or SECONDS[settings.effort]
    with open_executor(settings.jobs, settings.cluster) as executor:
        scheduler = Scheduler(
            executor,
            Bench(recipe_for(target, settings), settings.gamma, settings.seed),
            seconds * (1 - RESERVE),
        )
        progress("loading", 0.0)
        surveyed, settings = load(scheduler, settings)
        budget = plan_budget(
            surveyed, settings.effort, settings.gamma, scheduler.seconds_left, executor.workers
        )
        scheduler.bench = replace(scheduler.bench, episodes=budget.episodes, cap=budget.cap)
        scheduler.unhurried = not budget.slowed
        audit = Audit(scheduler, surveyed, budget, settings, progress)
        about_demos = replay_demos(audit)
        case = _investigate(audit)
        judgement = judge(case)
        hurried, scheduler.deadline = list(scheduler.hurried), scheduler.deadline + seconds * RESERVE

        progress("confirming", 0.95)
        raised = [finding for outcome in judgement.outcomes.values() for finding in outcome.findings]
        findings, files, unchecked = witness_errors(
            audit, case, [with_excerpt(f) for f in by_cause(raised)], target_name(target)
        )
        # A renderer that crashes its process costs only the pictures.
        problems = (*scheduler.problems, *judgement.problems)
        described = describe(audit, case, findings)

    failed = {rule for f in findings if f.severity != "note" for rule in (f.rule, *f.symptoms)}
    rules: dict[str, Verdict] = {
        rule: "failed" if rule in failed else outcome.verdict for rule, outcome in judgement.outcomes.items()
    }
    terms, unexplained = summarise_terms(case)
    # An exploit that is shown settles the matter, also where it is that nothing beats idling.
    missing = None if any(f.severity == "error" and f.wanted for f in findings) else shortfall(case)
    missing = missing or unchecked
    ranked = tuple(replace(each, episodes=each.episodes[: case.shared]) for each in case.measured.behaviours)
    return Result(
        target=target_name(target),
        problems=problems,
        undecided=missing and missing.model_copy(update={"progress": tuple(audit.history)}),
        gamma=settings.gamma,
        seed=settings.seed,
        env_steps=scheduler.steps,
        reading=narration.read_aloud(case),
        goal=narration.describe_goal(case),
        remarks=(*surveyed.remarks, *about_demos, *_remarks(case, surveyed, budget, hurried)),
        terms=terms,
        unexplained=unexplained,
        linear=not any(term.is_adjustment and term.share for term in terms),
        weights=dict(settings.weights),
        behaviours=tuple(summarise_behaviour(case, standing) for standing in case.standings.values()),
        tolerated_failure_rate=narration.tolerated_failure_rate(case),
        model=case.measured.model.summary if case.measured.model else None,
        rules=rules,
        reasons={rule: o.reason for rule, o in judgement.outcomes.items() if o.reason and rule not in failed},
        findings=tuple(findings),
        conduct=described.conduct,
        curriculum=case.measured.carryover.curriculum if case.measured.carryover else None,
        attachments=Attachments(ranked, described.frames, files, described.scenes),
    )


def _investigate(audit: Audit) -> Case:
    """The stages, cheapest first."""
    training = Training(audit)
    audit.progress("baselines", 0.1)
    case = play_baselines(audit)
    check_settings(audit.settings, case.measured)
    if audit.budget.searchable and case.standings:
        audit.progress("dynamic programming", 0.3)
        case = solve_if_modelled(audit, case)
        if not case.optimum:
            prepare_search(audit)
        case = Searching(audit, training).run(case)
        training.start_if_needed(case)
    if case.standings:
        audit.progress("testing the contract", 0.85)
        test_contract(audit, case)
    training.finish()
    audit.progress("comparing", 0.9)
    return rematch(audit, audit.case())


def _remarks(case: Case, surveyed: Survey, budget: Budget, hurried: list[str]) -> list[str]:
    remarks = []
    if not case.actions.bounded:
        remarks.append(
            "Actions without a limit were held at sizes up to 1,000, and searched within 1 of zero. "
            "Give the Box limits to search further."
        )
    if budget.slowed:
        pace = f"{1 / surveyed.seconds_a_step:,.0f} steps a second"
        remarks.append(
            f"At {pace}, the time limit allowed only part of the search. Give it more with --timeout."
        )
    hurried += ["the search"] * case.measured.out_of_time
    if hurried:
        probes = ", ".join(dict.fromkeys(name.partition(":")[0] for name in hurried))
        remarks.append(f"The clock cut these probes short: {probes}. Another run may differ.")
    if not surveyed.reproducible:
        remarks.append("The same seed and actions give different episodes, so another run may differ.")
    return remarks
