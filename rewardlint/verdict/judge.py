"""Apply every rule, and report each cause once."""

import traceback
from collections.abc import Sequence
from dataclasses import dataclass

from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.findings import SEVERITY_RANK, Finding, Outcome, found, inconclusive
from rewardlint.verdict.case import Case
from rewardlint.verdict.catalog import rules
from rewardlint.verdict.contest import find_contests, focused


@dataclass(frozen=True)
class Judgement:
    outcomes: dict[str, Outcome]
    problems: tuple[str, ...]


def judge(case: Case) -> Judgement:
    outcomes, problems = {}, []
    for rule, registered in rules().items():
        try:
            if case.standings or rule == "invalid-reward":
                outcomes[rule] = registered.check(case)
            elif case.measured.faults:
                outcomes[rule] = inconclusive(
                    "No behaviour got through an episode. Fix the invalid reward first."
                )
            else:
                outcomes[rule] = inconclusive("No episode was finished in time. Give more with --timeout.")
        except RewardlintError as error:  # A plugin's rule failed.
            outcomes[rule] = inconclusive("The rule itself failed.")
            problems.append(str(error))
        except Exception:
            outcomes[rule] = inconclusive("The rule itself failed.")
            problems.append(
                f"The rule {rule} failed, which is a bug in rewardlint:\n{traceback.format_exc()}"
            )
    for contest in find_contests(case)[1:] if case.standings and not problems else ():
        for each in (each for each in rules().values() if each.explains == "related" and not each.plugin):
            more = [
                f for f in each.check(focused(case, contest)).findings if f.exploit == contest.exploit.name
            ]
            if more := [
                finding for finding in more if finding.claim and finding not in outcomes[each.name].findings
            ]:
                outcomes[each.name] = found(*outcomes[each.name].findings, *more)
    return Judgement(outcomes, tuple(problems))


def by_cause(findings: Sequence[Finding]) -> list[Finding]:
    """Findings about the same behaviours or the same term become one, under the rule nearest the cause."""
    groups: list[list[Finding]] = []
    for finding in sorted(findings, key=lambda finding: rules()[finding.rule].rank):
        group = next((group for group in groups if any(_related(known, finding) for known in group)), None)
        if group is None:
            groups.append([finding])
        else:
            group.append(finding)
    return sorted(map(_merged, groups), key=lambda finding: -SEVERITY_RANK[finding.severity])


def _related(cause: Finding, symptom: Finding) -> bool:
    if (
        "note" in (cause.severity, symptom.severity)
        or cause.rule == symptom.rule
        or cause.stands_alone
        or symptom.stands_alone
    ):
        return False
    if rules()[cause.rule].explains == "everything":
        apart = symptom.rule in ("missing-truncation", "term-mismatch") or rules()[symptom.rule].plugin
        return not apart
    if "nothing" in (rules()[cause.rule].explains, rules()[symptom.rule].explains):
        return False
    same_wanted = cause.wanted == symptom.wanted or symptom.rule == "do-nothing"
    same_pair = cause.exploit is not None and cause.exploit == symptom.exploit and same_wanted
    return same_pair or (bool(cause.terms) and cause.terms == symptom.terms)


def _merged(group: list[Finding]) -> Finding:
    cause = group[0]
    worst = max(group, key=lambda finding: SEVERITY_RANK[finding.severity])
    update: dict[str, object] = {"symptoms": tuple(dict.fromkeys(finding.rule for finding in group[1:]))}
    if worst is not cause:
        update |= {
            key: getattr(worst, key) for key in ("severity", "ground", "exploit", "wanted", "claim", "cure")
        }
        if cause.claim is None:
            update["message"] = f"{cause.message} {worst.message}"
    return cause.model_copy(update=update)
