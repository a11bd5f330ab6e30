"""`rewardlint review`: read training logs, apply the rules that they support, and gather the result."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np

from rewardlint.evidence.base import Floats
from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.findings import SEVERITY_RANK, Outcome
from rewardlint.evidence.numbers import counted, number, percent
from rewardlint.evidence.report import Result, TrainingRun, Undecided
from rewardlint.evidence.terms import Role, Term
from rewardlint.evidence.thresholds import Thresholds
from rewardlint.evidence.training import Series
from rewardlint.intent.log_roles import assign_roles
from rewardlint.intent.names import sounds_like_a_term
from rewardlint.logs.columns import Columns
from rewardlint.logs.sources import read_logs
from rewardlint.verdict.training.study import Study
from rewardlint.verdict.training.telling import quoted
from rewardlint.verdict.training.undecided import why_undecided
from rewardlint.verdict.training.verdicts import judge_run, merge_runs

if TYPE_CHECKING:
    import pandas

TERMS_READ_ALOUD = 5


def review_logs(
    sources: "Sequence[str | Path | pandas.DataFrame]",
    columns: Columns = Columns(),  # noqa: B008 (frozen)
    thresholds: Thresholds = Thresholds(),  # noqa: B008 (frozen)
    roles: Mapping[str, Role] | None = None,
    encoding: str = "utf-8-sig",
) -> Result:
    """Audit files, run folders and DataFrames together. `roles` overrides what terms are taken to be for."""
    logs = read_logs(sources, columns, sounds_like_a_term, encoding)
    studies = [Study(log, assign_roles(log, roles or {}), thresholds) for log in logs.runs]
    terms = _terms(studies)
    if unknown := sorted(set(roles or {}) - {term.name for term in terms}):
        known = ", ".join(term.name for term in terms) or "none"
        raise RewardlintError(f"--role: the logs have no term {unknown[0]}. Their terms: {known}.")
    by_run = [judge_run(study) for study in studies]
    outcomes = merge_runs([log.name for log in logs.runs], by_run)
    findings = [finding for outcome in outcomes.values() for finding in outcome.findings]
    unexplained = [part for log in logs.runs if (part := log.unexplained) is not None]
    doubts = [(study.log.name, why) for study in studies if (why := why_undecided(study))]
    shown = next((study for study in studies if study.log.terms and not study.too_short), studies[0])
    remarks = [*(each for log in logs.runs for each in log.remarks), *logs.remarks]
    remarks += [f"Not judged: {name}. {why.reason}" for name, why in doubts if len(studies) > 1]
    failed = any(finding.severity == "error" for finding in findings)
    return Result(
        target=", ".join(str(each) if isinstance(each, str | Path) else "DataFrame" for each in sources),
        kind="review",
        problems=logs.problems,
        undecided=None if failed else _undecided(doubts, len(studies)),
        reading=_reading(shown, len(studies)),
        goal=_goal(shown),
        remarks=tuple(dict.fromkeys(remarks)),
        terms=terms,
        unexplained=max(unexplained, default=None),
        runs=tuple(map(_chart_data, studies, by_run)),
        rules={rule: outcome.verdict for rule, outcome in outcomes.items()},
        reasons={rule: _reason(outcome) for rule, outcome in outcomes.items()},
        findings=tuple(sorted(findings, key=lambda finding: -SEVERITY_RANK[finding.severity])),
    )


def _undecided(doubts: Sequence[tuple[str, Undecided]], runs: int) -> Undecided | None:
    """One run that can be judged decides; an aborted run beside it is only remarked on."""
    if len(doubts) < runs:
        return None
    name, why = doubts[0]
    return (
        why if runs == 1 else why.model_copy(update={"reason": f"No run can be judged. {name}: {why.reason}"})
    )


def _reason(outcome: Outcome) -> str:
    return outcome.reason or outcome.findings[0].message


def _terms(studies: Sequence[Study]) -> tuple[Term, ...]:
    """Shares are means over the runs; the rest is from the first run that has the term."""
    shares = [study.log.shares() for study in studies if study.log.terms]
    terms: dict[str, Term] = {}
    for study in studies:
        for name in study.log.terms.keys() - terms.keys():
            terms[name] = Term(
                name=name,
                source="log",
                weight=study.log.weights.get(name),
                role=study.roles[name],
                share=fmean(each.get(name, 0.0) for each in shares),
                scale=study.log.scales.get(name),
            )
    return tuple(terms[name] for name in dict.fromkeys(name for each in shares for name in each))


def _reading(study: Study, runs: int) -> str:
    log, late = study.log, study.late
    shares = log.shares(late)
    largest = [name for name in sorted(shares, key=lambda name: -shares[name]) if shares[name]]
    parts = [
        f"{'earns' if mean >= 0 else 'is charged'} {number(abs(mean))} for `{name}`"
        for name in largest[:TERMS_READ_ALOUD]
        for mean in [log.terms[name].mean(late)]
    ]
    if not parts and log.reward.counts[late].any():
        parts = [f"earns {number(log.reward.mean(late))} in all"]
    if len(largest) > TERMS_READ_ALOUD:
        parts.append(f"has {counted(len(largest) - TERMS_READ_ALOUD, 'smaller term')}")
    if not parts:
        return ""
    listed = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    record = "a row" if log.grain == "row" else "an episode"
    reading = f"In the last fifth of {log.name if runs > 1 else 'the log'}, {record} {listed}."
    if log.length is not None and log.length.counts[late].any():
        reading += f" It lasts {number(log.length.mean(late))} steps."
    if log.success is not None and log.success.counts[late].any():
        reading += f" {percent(log.success.mean(late))} of episodes succeed."
    return reading


def _goal(study: Study) -> str:
    if study.log.success is not None:
        column = study.log.columns.get("success")
        source = quoted(column) if column else "how episodes ended"
        return f"Success is read from {source}; --success overrides that."
    if study.task_terms:
        task = quoted(study.task_terms)
        return f"No success is logged, so {task} stands for the task; --success or --role overrides that."
    return "No success is logged and no term is known as the task's; --success or --role names one."


def _chart_data(study: Study, outcomes: Mapping[str, Outcome]) -> TrainingRun:
    log = study.log
    whole = np.nansum([term.sizes for term in log.terms.values()], axis=0)
    findings = [finding for outcome in outcomes.values() for finding in outcome.findings]
    onsets = [each.onset for each in findings if each.onset is not None and each.rule != "invalid-reward"]

    def means(series: Series | None) -> tuple[float | None, ...] | None:
        return _points(series.means) if series else None

    return TrainingRun(
        name=log.name,
        axis=log.axis,
        steps=tuple(log.steps.tolist()),
        means={name: _points(term.means) for name, term in log.terms.items()},
        lows={name: _points(term.lows) for name, term in log.terms.items()},
        highs={name: _points(term.highs) for name, term in log.terms.items()},
        shares={
            name: _points(term.sizes / np.where(whole, whole, np.nan)) for name, term in log.terms.items()
        },
        total=means(log.total),
        success=means(log.success),
        length=means(log.length),
        endings={cause: _points(each.means) for cause, each in log.endings.items()},
        correlations={name: dict(row) for name, row in log.correlations.items()},
        columns=dict(log.columns),
        rows=log.rows,
        onset=min(onsets, default=None),
    )


def _points(values: Floats) -> tuple[float | None, ...]:
    """Ten digits, so that the order in which threads summed leaves no trace."""
    return tuple(float(f"{value:.10g}") if math.isfinite(value) else None for value in values.tolist())
