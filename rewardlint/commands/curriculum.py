"""Audit a target, and one that changes as training goes on at both ends of its curriculum."""

import time
from collections.abc import Mapping
from dataclasses import replace

from rewardlint.commands.run import audit_target
from rewardlint.commands.stages.audit import Progress
from rewardlint.config.settings import Settings
from rewardlint.envs.target import Target
from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.findings import SEVERITY_RANK, Finding
from rewardlint.evidence.numbers import number
from rewardlint.evidence.report import Result
from rewardlint.runtime.budget import SECONDS
from rewardlint.verdict.training.verdicts import GRAVEST_FIRST


def audit_stages(target: Target, settings: Settings, progress: Progress) -> Result:
    started = time.monotonic()
    mixed = audit_target(target, settings, progress)
    if mixed.curriculum is None or settings.pins:
        return mixed

    def held(pins: Mapping[str, float], label: str, share: float) -> Result:
        # The user's time limit covers all stages. The effort's own is one for each.
        left = settings.timeout - (time.monotonic() - started) if settings.timeout else None
        timeout = max(left * share, 1e-3) if left is not None else SECONDS[settings.effort]
        pinned = settings.model_copy(update={"pins": dict(pins), "timeout": timeout})
        try:
            return audit_target(target, pinned, lambda stage, done: progress(f"{label}: {stage}", done))
        except RewardlintError as error:
            return Result(target=mixed.target, problems=(f"{_at(label, pins)}: {error}",))

    later = held(mixed.curriculum.later, "late in training", share=0.5)
    # The probes of the first audit aged their instances as they went, so its evidence mixes stages.
    first = held(mixed.curriculum.first, "at the start of training", share=1.0)
    return _with_errors_of(mixed, _merged(first if first.rules else mixed, later, mixed.curriculum.later))


def _with_errors_of(mixed: Result, merged: Result) -> Result:
    """An error that has a witness stands, though the audits of the two ends did not come upon it."""
    known = {rule for f in merged.findings if f.severity == "error" for rule in (f.rule, *f.symptoms)}
    errors = [f for f in mixed.findings if f.witness and known.isdisjoint((f.rule, *f.symptoms))]
    files = {f.witness: mixed.attachments.witnesses[f.witness] for f in errors if f.witness}
    return merged.model_copy(
        update={
            "findings": (*(_placed(error, False, "") for error in errors), *merged.findings),
            "rules": merged.rules | {error.rule: "failed" for error in errors},
            "env_steps": (mixed.env_steps or 0) + (merged.env_steps or 0),
            "attachments": replace(merged.attachments, witnesses=merged.attachments.witnesses | files),
        }
    )


def _merged(first: Result, later: Result, pins: Mapping[str, float]) -> Result:
    """The report shows the stage that does worse, with the findings of both."""
    late = _at("late in training", pins)
    shown, other = (later, first) if later.rules and _gravity(later) > _gravity(first) else (first, later)
    findings = [
        _placed(finding, stage is shown, "At the start of training" if stage is first else late)
        if not any(map(finding.includes, rest.findings))
        else _placed(finding, stage is shown, "")
        for stage, rest in ((shown, other), (other, shown))
        for finding in stage.findings
        if not any(_covers(each, finding, stage is shown) for each in rest.findings)
    ]
    rules = {
        rule: min(verdict, other.rules.get(rule, verdict), key=GRAVEST_FIRST.index)
        for rule, verdict in shown.rules.items()
    }
    reasons = {
        rule: reason
        for stage in (other, shown)
        for rule, reason in stage.reasons.items()
        if stage.rules[rule] == rules[rule]
    }
    remark = (
        f"The environment changes as episodes go by, so it was linted at the start of training and "
        f"{late[0].lower()}{late[1:]}. The behaviours shown are those of the "
        f"{'later' if shown is later else 'first'} stage."
    )
    witnesses = other.attachments.witnesses | shown.attachments.witnesses
    return shown.model_copy(
        update={
            "findings": tuple(sorted(findings, key=lambda finding: -SEVERITY_RANK[finding.severity])),
            "rules": rules,
            "reasons": reasons,
            "problems": (*first.problems, *later.problems),
            "remarks": (remark, *shown.remarks),
            "undecided": shown.undecided or other.undecided,
            "env_steps": (first.env_steps or 0) + (later.env_steps or 0),
            "attachments": replace(shown.attachments, witnesses=witnesses),
        }
    )


def _gravity(result: Result) -> tuple[int, bool]:
    worst = max((SEVERITY_RANK[finding.severity] for finding in result.findings), default=0)
    return worst, result.undecided is not None


def _covers(other: Finding, finding: Finding, is_shown: bool) -> bool:
    """The other stage reports the same flaw, and more gravely; of equals the shown stage's is kept."""
    margin = SEVERITY_RANK[other.severity] - SEVERITY_RANK[finding.severity]
    return other.includes(finding) and (margin > 0 or (margin == 0 and not is_shown))


def _placed(finding: Finding, is_shown: bool, when: str) -> Finding:
    """The behaviours of the stage that is not shown are not in the report."""
    update = {} if is_shown else {"exploit": None, "wanted": None}
    return finding.model_copy(update=update | ({"message": f"{when}: {finding.message}"} if when else {}))


def _at(label: str, pins: Mapping[str, float]) -> str:
    held = ", ".join(f"`{name}` = {number(value)}" for name, value in pins.items())
    return f"{label.capitalize()} ({held})"
