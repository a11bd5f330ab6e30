"""Make, shrink and confirm the witness of each error, and try the saved ones again."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from rewardlint.commands.stages.audit import Audit
from rewardlint.config.settings import Settings
from rewardlint.evidence.claims import Claim
from rewardlint.evidence.comparison import compare
from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.findings import Finding
from rewardlint.evidence.report import Undecided
from rewardlint.evidence.witness import MAX_ROUNDS, MAX_STEPS, Script, Side, Witness
from rewardlint.probes.lab import Trial
from rewardlint.probes.witnesses import first_that_holds, still_holds
from rewardlint.verdict.case import Case
from rewardlint.verdict.contest import exploit_of
from rewardlint.verdict.summaries import with_excerpt

FOLDER = "witnesses"
# Continuous actions are rounded to this many decimals, if the claim survives it.
DECIMALS = 3
# One of today's behaviours can be unlucky on a saved witness's seeds, so this many challenge it.
CHALLENGERS = 3
UNREPEATED = " It could not be repeated on a fresh instance, so it is not reported as an error."
UNCONFIRMED = " There was no time left to repeat it on a fresh instance; `rewardlint replay` does that."


class Witnessed(NamedTuple):
    findings: list[Finding]
    # By path relative to the output folder: the text of each witness.
    files: dict[str, str]
    # A saved witness could not be played in time.
    undecided: Undecided | None


def witness_errors(audit: Audit, case: Case, raised: list[Finding], target: str) -> Witnessed:
    """Give each error its witness, and add the errors of earlier runs that still hold."""
    shared = conditions(target, audit.settings)
    prefix = file_prefix(shared, audit.settings)
    findings, files, undecided = [], dict[str, str](), None
    for finding in raised:
        # A team's own rule may raise an error that claims nothing to replay.
        if finding.severity == "error" and finding.claim:
            finding, witness = _confirm(audit, case, finding, shared)
            if witness:
                path = _free_path(f"{prefix}-{finding.rule}", files)
                files[path] = render_witness(witness)
                finding = finding.model_copy(update={"witness": path})
        findings.append(finding.model_copy(update={"claim": None}))

    # An exploit that an earlier run found must not be missed by luck.
    for path, witness in saved_witnesses(audit.settings.out, prefix).items():
        old = witness.finding
        errors = {rule for f in findings if f.severity == "error" for rule in (f.rule, *f.symptoms)}
        if errors & {old.rule, *old.symptoms} or _is_outdated(case, witness):
            continue
        today = witness.model_copy(
            update={"shaping": _shaping(case), "goal": case.goal if case.goal.known else witness.goal}
        )
        rivals = _challengers(audit, case, witness)
        summary = audit.scheduler.run(f"saved {old.rule}", still_holds, today, rivals, time_share=0.5)
        if summary is None:
            undecided = Undecided(
                reason=f"An earlier run found {old.rule}, and there was no time to play {path} again.",
                advice="Give it more time with --timeout.",
            )
        elif summary:
            findings = [_revived(case, old, summary, path), *(f for f in findings if f.rule != old.rule)]
            files[path] = render_witness(witness)
    return Witnessed(findings, files, undecided)


def _free_path(stem: str, taken: dict[str, str]) -> str:
    again = sum(path.startswith(stem) for path in taken)
    return f"{stem}-{again + 1}.json" if again else f"{stem}.json"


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


def _confirm(
    audit: Audit, case: Case, finding: Finding, shared: dict[str, Any]
) -> tuple[Finding, Witness | None]:
    """With the smallest witness that holds on a fresh instance. Only a replay that fails voids an error."""
    candidates = list(_candidates(case, finding, shared))
    if finding.claim.kind == "fault":
        # A table of days or levels runs out only after many episodes.
        candidates.append(candidates[-1].model_copy(update={"rounds": MAX_ROUNDS}))
    holding = audit.scheduler.run(f"confirm {finding.rule}", first_that_holds, candidates, time_share=0.5)
    if holding is None:
        return finding.model_copy(update={"message": finding.message + UNCONFIRMED}), candidates[-1]
    if holding:
        return finding, holding[0]
    voided = {"severity": "warning", "ground": None, "message": finding.message + UNREPEATED}
    return finding.model_copy(update=voided), None


def _shaping(case: Case) -> tuple[str, ...]:
    return tuple(term.name for term in case.terms.values() if term.potential == "exact")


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
                shaping=_shaping(case),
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


def _is_outdated(case: Case, witness: Witness) -> bool:
    """Today's episodes settle its claim, whatever its own actions still do."""
    length = witness.first.episodes[0].length
    match witness.claim:
        case "fault" | "leak":
            return False
        case "timed-out":
            return any(len(episode) > length for episode in case.episodes)
        case "truncated-early":
            return case.horizon == length
        case "unbounded":
            return bool(case.standings) and all(episode.ending != "cut" for episode in case.best.episodes)
    if _is_preference(witness):
        return {witness.finding.exploit, witness.finding.wanted} <= case.standings.keys()
    return bool(case.standings and case.optimum and case.measured.model and case.measured.model.summary.exact)


def _is_preference(witness: Witness) -> bool:
    return witness.claim == "earns-as-much" and witness.finding.rule == "goal-mismatch"


def _challengers(audit: Audit, case: Case, witness: Witness) -> list[Trial]:
    """Today's best behaviours. A better exploit is no sign of a repair, so its victim takes its place."""
    if not case.standings or witness.claim == "leak" or not witness.second or _is_preference(witness):
        return []
    contest = exploit_of(case)
    ranked = sorted(case.standings.values(), key=lambda standing: -standing.value)
    rivals = [contest.wanted] if contest else dict.fromkeys([case.best, *ranked])
    return [audit.trials[standing.name] for standing in rivals][:CHALLENGERS]


def _revived(case: Case, old: Finding, summary: str, path: str) -> Finding:
    """Its behaviours are not in today's report, and its term may have moved."""
    message = f"A witness saved by an earlier run still holds: {summary}"
    update: dict[str, Any] = {"message": message, "witness": path, "exploit": None, "wanted": None}
    if (term := case.terms.get(old.terms[0] if old.terms else "")) and term.line:
        update |= {"file": term.file, "line": term.line, "related": term.related}
        return with_excerpt(old.model_copy(update=update))
    return old.model_copy(update=update)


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
