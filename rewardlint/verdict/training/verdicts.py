"""Apply every rule to every run, and merge the runs' outcomes into one verdict a rule."""

from collections.abc import Sequence

from rewardlint.evidence.findings import SEVERITY_RANK, Finding, Outcome, Verdict, not_applicable
from rewardlint.verdict.catalog import rules
from rewardlint.verdict.training.study import Study

GRAVEST_FIRST: tuple[Verdict, ...] = ("failed", "inconclusive", "passed", "not-applicable")


def judge_run(study: Study) -> dict[str, Outcome]:
    outcomes = {
        name: rule.check_log(study)
        if rule.check_log
        else not_applicable(f"It needs {rule.log_lacks}. Use `rewardlint run` on the environment.")
        for name, rule in rules().items()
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
    for rule in rules():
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
