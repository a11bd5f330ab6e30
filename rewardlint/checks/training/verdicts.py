"""Apply every rule to every run, and merge the runs' outcomes into one verdict a rule."""

from collections.abc import Callable, Sequence

from rewardlint.checks.catalog import RULES
from rewardlint.checks.training import (
    dead_term,
    do_nothing,
    early_exit,
    goal_mismatch,
    invalid_reward,
    scale_mismatch,
    shaping_dominance,
    sparse_reward,
    survival_bonus,
    term_mismatch,
)
from rewardlint.checks.training.study import Study
from rewardlint.evidence.findings import SEVERITY_RANK, Finding, Outcome, Verdict, not_applicable

CHECKS: dict[str, Callable[[Study], Outcome]] = {
    "invalid-reward": invalid_reward.check,
    "term-mismatch": term_mismatch.check,
    "scale-mismatch": scale_mismatch.check,
    "shaping-dominance": shaping_dominance.check,
    "survival-bonus": survival_bonus.check,
    "early-exit": early_exit.check,
    "do-nothing": do_nothing.check,
    "goal-mismatch": goal_mismatch.check,
    "sparse-reward": sparse_reward.check,
    "dead-term": dead_term.check,
}
# What each of the other rules needs, which a log does not hold.
NEEDS = {
    "reset-leak": "episodes played twice",
    "missing-truncation": "the observations",
    "stale-reward": "the states before and after a step",
    "wrong-sign": "the states that terms are computed from",
    "potential-form": "several actions from each state",
    "discount-horizon": "the best behaviour at each discount",
    "reward-loop": "the states that episodes pass through",
    "soft-constraint": "the best behaviour, which a run may not have found",
    "extreme-action": "the actions",
    "action-chatter": "the actions",
    "hidden-state": "the observations",
}
GRAVEST_FIRST: tuple[Verdict, ...] = ("failed", "inconclusive", "passed", "not-applicable")


def judge_run(study: Study) -> dict[str, Outcome]:
    outcomes = {
        rule: CHECKS[rule](study)
        if rule in CHECKS
        else not_applicable(f"It needs {NEEDS[rule]}. Use `rewardlint run` on the environment.")
        for rule in RULES
    }
    for finding in [finding for outcome in outcomes.values() for finding in outcome.findings]:
        for symptom in finding.symptoms:
            outcomes[symptom] = Outcome(verdict="failed", reason=f"A symptom of {finding.rule}.")
    return outcomes


def merge_runs(names: Sequence[str], runs: Sequence[dict[str, Outcome]]) -> dict[str, Outcome]:
    """A rule takes its gravest verdict. A finding that several runs share is given once, and names them."""
    if len(runs) == 1:
        return runs[0]
    merged = {}
    for rule in RULES:
        gravest = min((run[rule] for run in runs), key=lambda outcome: GRAVEST_FIRST.index(outcome.verdict))
        alike: dict[tuple[str, ...], list[tuple[str, Finding]]] = {}
        for name, run in zip(names, runs, strict=True):
            for finding in run[rule].findings:
                alike.setdefault(finding.terms, []).append((name, finding))
        findings = tuple(_shared(each, len(runs)) for each in alike.values())
        merged[rule] = gravest.model_copy(update={"findings": findings})
    return merged


def _shared(alike: list[tuple[str, Finding]], runs: int) -> Finding:
    name, gravest = max(alike, key=lambda each: SEVERITY_RANK[each[1].severity])
    others = ", ".join(other for other, finding in alike if finding is not gravest)
    seen = f" Seen in {len(alike)} of {runs} runs" + (f": also {others}." if others else ".")
    return gravest.model_copy(update={"message": f"In {name}: {gravest.message}{seen}"})
