"""Reduce a judged case to the figures that reports show."""

import linecache
from pathlib import Path
from typing import TypeVar

import numpy as np

from rewardlint.evidence.comparison import margin
from rewardlint.evidence.episodes import discounted
from rewardlint.evidence.findings import Finding
from rewardlint.evidence.report import BehaviourSummary
from rewardlint.evidence.terms import UNEXPLAINED, Term
from rewardlint.verdict.case import Case, Standing

Located = TypeVar("Located", Term, Finding)


def summarise_behaviour(case: Case, standing: Standing) -> BehaviourSummary:
    episodes, behaviour = standing.episodes[: case.shared], standing.behaviour
    value, half = standing.value, margin(standing.values[: case.shared].sum(axis=1))
    shown = [
        name for name in (*case.terms, UNEXPLAINED) if name in case.terms or case.steps.terms[name].any()
    ]
    values = dict(zip(case.counted, standing.term_values.tolist(), strict=True))
    metrics = [episode.metric for episode in standing.episodes if episode.metric is not None]
    return BehaviourSummary(
        name=behaviour.name,
        probe=behaviour.probe,
        aim=behaviour.aim,
        description=behaviour.description,
        episodes=len(episodes),
        length=standing.length,
        total=float(np.mean([episode.rewards.sum() for episode in episodes])),
        discounted_return=float(np.mean([discounted(episode.rewards, case.gamma) for episode in episodes])),
        value=value,
        interval=(value - half, value + half) if len(episodes) > 1 else None,
        success_rate=standing.success_rate if case.goal.known else None,
        failure_rate=standing.failure_rate if case.goal.known or case.can_fail else None,
        metric=float(np.mean(metrics)) if metrics else None,
        term_returns={name: float(np.mean([e.term(name).sum() for e in episodes])) for name in shown},
        term_values={name: values[name] for name in shown if name in values},
    )


def summarise_terms(case: Case) -> tuple[tuple[Term, ...], float | None]:
    """The terms with their shares and scales, and the part of the reward that they leave unexplained."""
    if not case.standings:
        return tuple(map(relocated, case.terms.values())), None
    sizes = {
        name: np.abs(np.concatenate([s.paid(name) for s in case.standings.values()]))
        for name in case.steps.terms
    }
    total = sum(sizes[name].sum() for name in case.terms)
    terms = []
    for term in case.terms.values():
        size = np.abs(case.steps.terms[term.name])
        scale = tuple(np.percentile(size[size > 0], (5, 50, 95)).tolist()) if size.any() else None
        share = float(sizes[term.name].sum() / total) if total else None
        terms.append(relocated(term.model_copy(update={"share": share, "scale": scale})))
    rewards = sum(np.abs(episode.rewards).sum() for s in case.standings.values() for episode in s.episodes)
    return tuple(terms), float(sizes[UNEXPLAINED].sum() / rewards) if rewards else 0.0


def with_excerpt(finding: Finding) -> Finding:
    if finding.file and finding.line:
        linecache.checkcache(finding.file)
        finding = finding.model_copy(
            update={"excerpt": linecache.getline(finding.file, finding.line).rstrip() or None}
        )
    return relocated(finding)


def relocated(located: Located) -> Located:
    """With its file, and those of its related lines, relative to the current folder if they lie inside it."""
    related = tuple(each.model_copy(update={"file": _from_here(each.file)}) for each in located.related)
    return located.model_copy(update={"file": located.file and _from_here(located.file), "related": related})


def _from_here(file: str) -> str:
    path, here = Path(file).resolve(), Path.cwd().resolve()
    return path.relative_to(here).as_posix() if path.is_relative_to(here) else file
