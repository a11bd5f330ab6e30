"""Make, shrink and confirm the witness of each error, and try the saved ones again."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rewardlint.config.settings import Settings
from rewardlint.envs.simulator import Policy
from rewardlint.evidence.claims import Claim
from rewardlint.evidence.comparison import compare
from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.findings import Finding
from rewardlint.evidence.witness import MAX_STEPS, Script, Side, Witness
from rewardlint.probes.lab import Lab
from rewardlint.probes.witnesses import first_that_holds, verify
from rewardlint.runtime.scheduler import Scheduler
from rewardlint.verdict.case import Case

FOLDER = "witnesses"
# Continuous actions are rounded to this many decimals, if the claim survives it.
DECIMALS = 3


def conditions(target: str, settings: Settings) -> dict[str, Any]:
    """What a witness needs to make the same environment again."""
    success = settings.success
    if callable(success):
        success = f"{success.__module__}:{getattr(success, '__qualname__', type(success).__name__)}"
    return {
        "target": target,
        "arguments": json.loads(
            json.dumps(settings.kwargs, default=lambda value: f"<{type(value).__name__}>")
        ),
        **({"args": settings.args} if settings.args else {}),
        "max_steps": settings.max_steps,
        "gamma": settings.gamma,
        "success": success,
        "metric": settings.metric,
        "weights": dict(settings.weights),
    } | ({"pins": dict(settings.pins)} if settings.pins else {})


def file_prefix(shared: dict[str, Any], settings: Settings) -> str:
    """Unique to a target and its settings, so that targets can share an output folder."""
    # A witness also goes out of date when the user corrects what counts as unwanted.
    judging = (settings.roles, settings.prefer, settings.thresholds.model_dump(exclude_defaults=True))
    digest = hashlib.sha256(json.dumps([shared, judging], sort_keys=True).encode()).hexdigest()[:6]
    name = re.sub(r"\W+", "-", shared["target"].rpartition(":")[2]).strip("-")[:40]
    return f"{FOLDER}/{name}-{digest}"


def confirm(scheduler: Scheduler, case: Case, finding: Finding, shared: dict[str, Any]) -> Witness | None:
    """The smallest witness that holds on a fresh instance, if any does."""
    candidates = list(_candidates(case, finding, shared))
    return next(
        iter(scheduler.run(f"confirm {finding.rule}", first_that_holds, candidates, time_share=0.5) or ()),
        None,
    )


def _candidates(case: Case, finding: Finding, shared: dict[str, Any]) -> Iterator[Witness]:
    claim: Claim = finding.claim
    most = min(len(claim.first), len(claim.second or claim.first))
    for count in dict.fromkeys([_seeds_needed(case, claim, most), most]):
        for decimals in (DECIMALS, None) if case.actions.continuous else (None,):
            first, second = (
                tuple(Script.of(e, decimals) for e in side[:count]) for side in (claim.first, claim.second)
            )
            yield Witness(
                finding=finding.model_copy(update={"claim": None}),
                goal=case.goal,
                shaping=tuple(term.name for term in case.terms.values() if term.potential == "exact"),
                claim=claim.kind,
                first=Side(name=finding.exploit or "first", episodes=first),
                second=Side(name=finding.wanted or "second", episodes=second) if second else None,
                **shared,
            )


def _seeds_needed(case: Case, claim: Claim, most: int) -> int:
    """One seed if it speaks for all. Otherwise enough to rule out luck, or a fix could fail to show."""
    if not claim.second or claim.kind == "leak" or not case.measured.reproducible:
        return most
    gaps = [
        compare([a], [b], case.counted, case.gamma) for a, b in zip(claim.first, claim.second, strict=False)
    ]
    if all(gap.holds and abs(gap.mean - gaps[0].mean) <= abs(gaps[0].mean) / 2 for gap in gaps):
        return 1
    counts = (count for count in (4, 8, 16, 32, 64, 128) if count < most)
    return next(
        (n for n in counts if compare(claim.first[:n], claim.second[:n], case.counted, case.gamma).certain),
        most,
    )


def saved_witnesses(out: Path | None, prefix: str) -> dict[str, Witness]:
    """By path relative to `out`. A file that cannot be read only means that the search starts afresh."""
    saved = {}
    for path in sorted(out.glob(f"{prefix}-*.json")) if out else ():
        try:
            saved[f"{FOLDER}/{path.name}"] = load_witness(path)
        except RewardlintError:
            continue
    return saved


def still_holds(lab: Lab, witness: Witness, rival: Policy | None) -> str:
    """What was measured, or nothing if today's code has cured it or no longer fits it."""
    try:
        verdict = verify(lab, witness, rival)
    except RewardlintError:
        return ""
    return verdict.summary if verdict.holds else ""


def load_witness(path: Path) -> Witness:
    try:
        witness = Witness.model_validate(json.loads(path.read_bytes()))
    except OSError as error:
        raise RewardlintError(f"{path} cannot be read: {error.strerror}.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["loc"] == ("schema",) and isinstance(problem["input"], int) and problem["input"] > 1:
            raise RewardlintError(
                f"{path} was written by a newer rewardlint. Upgrade to replay it."
            ) from None
        where = ".".join(map(str, problem["loc"])) or "the file"
        raise RewardlintError(f"{path} is not a witness ({where}: {problem['msg']}).") from None
    except (ValueError, RecursionError) as error:
        raise RewardlintError(f"{path} is not a witness, since it is not JSON: {error}.") from None
    sides = [side for side in (witness.first, witness.second) if side]
    if sum(script.length for side in sides for script in side.episodes) > MAX_STEPS:
        raise RewardlintError(f"{path} asks for more than {MAX_STEPS:,} steps.")
    return witness


def render_witness(witness: Witness) -> str:
    """Indented JSON, with each stretch of actions on one line."""
    data = witness.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    text = json.dumps({"schema": witness.schema_version, **data}, indent=2)
    stretch = re.compile(r'\{\n\s*"actions": [^{}]*\}')
    return stretch.sub(lambda match: json.dumps(json.loads(match[0])), text) + "\n"
