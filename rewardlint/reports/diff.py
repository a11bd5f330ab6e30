"""What a change did: two reports compared."""

import math
from itertools import permutations

from rich.console import Console
from rich.text import Text

from rewardlint.evidence.base import Record
from rewardlint.evidence.findings import SEVERITY_RANK, Finding
from rewardlint.evidence.numbers import counted, number, percent
from rewardlint.evidence.report import BehaviourSummary, ReportData, Result, TargetVerdict
from rewardlint.reports.console_text import (
    STYLES,
    new_table,
    plain,
    print_heading,
    print_indented,
    print_paragraph,
    prose,
    status,
)
from rewardlint.reports.ranking import ranked_behaviours
from rewardlint.reports.wording import place, related_line

# Shares move by about this much from one seed to the next.
SHARE_NOISE = 0.01
MAX_FLIPS_SHOWN = 10
ABSENT = "absent"


class Change(Record):
    """A term's share or a rule's verdict in each report; None where it is absent."""

    name: str
    old: float | str | None
    new: float | str | None


class Flip(Record):
    """`winner` earned less than `loser` and now earns more. Values are in that order."""

    winner: str
    loser: str
    old: tuple[float, float]
    new: tuple[float, float]


class TargetDifference(Record):
    target: str
    # None in the report that does not hold the target.
    old_verdict: TargetVerdict | None = None
    new_verdict: TargetVerdict | None = None
    # Why the two are not like for like.
    cautions: tuple[str, ...] = ()
    # Absent before, or less severe.
    new: tuple[Finding, ...] = ()
    fixed: tuple[Finding, ...] = ()
    # No longer listed, though their rule has not passed.
    unconfirmed: tuple[Finding, ...] = ()
    kept: tuple[Finding, ...] = ()
    verdicts: tuple[Change, ...] = ()
    shares: tuple[Change, ...] = ()
    flips: tuple[Flip, ...] = ()


class Difference(Record):
    targets: tuple[TargetDifference, ...]

    @property
    def new_findings(self) -> tuple[Finding, ...]:
        return tuple(finding for target in self.targets for finding in target.new)


def compare(old: ReportData, new: ReportData) -> Difference:
    return Difference(targets=tuple(compare_results(*pair) for pair in paired(old, new)))


def paired(old: ReportData, new: ReportData) -> list[tuple[Result, Result]]:
    """Pair results by target, in order. Two reports of one target each are compared whatever the names."""
    if len(old.results) == len(new.results) == 1:
        return [(old.results[0], new.results[0])]
    waiting = list(old.results)
    pairs = []
    for result in new.results:
        index = next((index for index, each in enumerate(waiting) if each.target == result.target), None)
        pairs.append((missing(result) if index is None else waiting.pop(index), result))
    return pairs + [(result, missing(result)) for result in waiting]


def missing(counterpart: Result) -> Result:
    return Result(target=counterpart.target, problems=("It does not hold this target.",))


def compare_results(old: Result, new: Result) -> TargetDifference:
    def is_new(finding: Finding) -> bool:
        earlier = [SEVERITY_RANK[each.severity] for each in old.findings if each.includes(finding)]
        return max(earlier, default=-1) < SEVERITY_RANK[finding.severity]

    def is_fixed(finding: Finding) -> bool:
        return new.rules.get(finding.rule) in ("passed", "not-applicable")

    gone = [finding for finding in old.findings if not any(each.includes(finding) for each in new.findings)]
    both_ran = bool(old.rules and new.rules)
    return TargetDifference(
        target=new.target if old.target == new.target else f"{old.target} -> {new.target}",
        old_verdict=old.verdict,
        new_verdict=new.verdict,
        cautions=cautions(old, new),
        new=tuple(finding for finding in new.findings if is_new(finding)),
        kept=tuple(finding for finding in new.findings if not is_new(finding)),
        fixed=tuple(finding for finding in gone if is_fixed(finding)),
        unconfirmed=tuple(finding for finding in gone if not is_fixed(finding)),
        verdicts=verdict_changes(old, new) if both_ran else (),
        shares=share_changes(old, new) if both_ran else (),
        flips=flips(old, new),
    )


def cautions(old: Result, new: Result) -> tuple[str, ...]:
    found = [
        f"The {age} report is incomplete. {problem}"
        for age, result in (("old", old), ("new", new))
        for problem in result.problems
    ]
    if new.undecided:
        found.append(f"The new report is undecided. {new.undecided.reason}")
    if old.gamma is not None and new.gamma is not None and old.gamma != new.gamma:
        found.append(f"Gamma went from {old.gamma:g} to {new.gamma:g}, which changes every value.")
    return tuple(found)


def verdict_changes(old: Result, new: Result) -> tuple[Change, ...]:
    changes = (
        Change(name=rule, old=old.rules.get(rule), new=new.rules.get(rule)) for rule in old.rules | new.rules
    )
    return tuple(change for change in changes if change.old != change.new)


def share_changes(old: Result, new: Result) -> tuple[Change, ...]:
    before, after = ({term.name: term.share or 0.0 for term in result.terms} for result in (old, new))
    return tuple(
        Change(name=name, old=before.get(name), new=after.get(name))
        for name in before | after
        if abs(after.get(name, math.inf) - before.get(name, -math.inf)) >= SHARE_NOISE
    )


def flips(old: Result, new: Result) -> tuple[Flip, ...]:
    """Pairs that changed places, best paid first. A pair within noise in both reports is left out."""
    before = {behaviour.name: behaviour for behaviour in old.behaviours}
    shared = [(before[each.name], each) for each in ranked_behaviours(new) if each.name in before]
    return tuple(
        Flip(
            winner=winner.name,
            loser=loser.name,
            old=(was_under.value, was_over.value),
            new=(winner.value, loser.value),
        )
        for (was_under, winner), (was_over, loser) in permutations(shared, 2)
        if winner.value > loser.value
        and was_over.value > was_under.value
        and (clearly_above(winner, loser) or clearly_above(was_over, was_under))
    )


def clearly_above(upper: BehaviourSummary, lower: BehaviourSummary) -> bool:
    floor = upper.interval[0] if upper.interval else upper.value
    ceiling = lower.interval[1] if lower.interval else lower.value
    return floor > ceiling and not math.isclose(floor, ceiling)


def print_difference(difference: Difference, console: Console) -> None:
    for target in difference.targets:
        old, new = (status(verdict or ABSENT) for verdict in (target.old_verdict, target.new_verdict))
        change = ("still ", new) if old == new else ("was ", old, ", now ", new)
        print_paragraph(console, Text.assemble(plain(target.target, "bold"), ": ", *change), indent=0)
        for caution in target.cautions:
            print_paragraph(console, prose(caution, "yellow"))
        print_findings(console, target)
        print_changes(console, "Rules", "rule", target.verdicts)
        print_changes(console, "Shares of the reward", "term", target.shares)
        print_flips(console, target.flips)
        console.print()
    fixed = sum(len(target.fixed) for target in difference.targets)
    kept = sum(len(target.kept) for target in difference.targets)
    summary = f"{counted(len(difference.new_findings), 'new finding')}, {fixed} fixed, {kept} still there"
    if unconfirmed := sum(len(target.unconfirmed) for target in difference.targets):
        summary += f", {unconfirmed} gone without a pass"
    console.print(Text(summary, "bold"))


def print_findings(console: Console, target: TargetDifference) -> None:
    groups = [
        ("new", STYLES["failed"], target.new),
        ("fixed", STYLES["passed"], target.fixed),
        ("unconfirmed", STYLES["inconclusive"], target.unconfirmed),
        ("still there", "dim", target.kept),
    ]
    for label, style, findings in groups:
        for finding in findings:
            text = f"{finding.severity}[{finding.rule}] {place(finding.file, finding.line)}"
            if label == "new":
                text = "\n".join([text, finding.message, *map(related_line, finding.related)])
            print_paragraph(console, prose(text), Text(f"{label:<13}", style))


def print_changes(console: Console, title: str, noun: str, changes: tuple[Change, ...]) -> None:
    if not changes:
        return
    table = new_table(noun, "old", "new", numeric=range(1, 3))
    for change in changes:
        sides = (
            percent(side) if isinstance(side, float) else side or ABSENT for side in (change.old, change.new)
        )
        table.add_row(plain(change.name), *map(plain, sides))
    print_heading(console, title)
    print_indented(console, table)


def print_flips(console: Console, flipped: tuple[Flip, ...]) -> None:
    if not flipped:
        return
    table = new_table("behaviour", "now beats", "old values", "new values", numeric=range(2, 4))
    for flip in flipped[:MAX_FLIPS_SHOWN]:
        values = " < ".join(map(number, flip.old)), " > ".join(map(number, flip.new))
        table.add_row(plain(flip.winner), plain(flip.loser), *values)
    print_heading(console, "Rankings that flipped")
    print_indented(console, table)
    if rest := flipped[MAX_FLIPS_SHOWN:]:
        print_paragraph(console, Text(f"and {counted(len(rest), 'more pair')} lower down", "dim"))
