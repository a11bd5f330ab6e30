"""Phrases that every format words alike."""

import re
import shlex
from collections import Counter
from pathlib import Path

from rewardlint.evidence.base import Related
from rewardlint.evidence.conduct import Portrait
from rewardlint.evidence.findings import SEVERITY_RANK, Cure, Finding, Verdict
from rewardlint.evidence.numbers import counted, distinct_numbers, number, rounded_down, rounded_up
from rewardlint.evidence.report import FailOn, Result, Undecided, verdict_of

# Terms that leave less of the reward than this unexplained differ from it only by rounding.
ROUNDING = 1e-6
# The others are listed by name alone: a finding explains a failure, and a pass needs no excuse.
EXPLAINED_VERDICTS = ("inconclusive", "ignored")
# A search has settled once this part of its whole gain is left. If that comes this late, it had not.
SETTLED, LATE = 0.05, 0.75
# Characters that drive a terminal, reorder text, or cannot be written in XML or UTF-8.
UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
BACKTICKED = re.compile(r"`([^`\n]+)`")


def printable(text: str) -> str:
    """Spell out control characters, so that they are read and not obeyed."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def code_spans(text: str) -> list[tuple[str, bool]]:
    """The pieces of a message, each with whether it stood in backticks."""
    return [(piece, index % 2 == 1) for index, piece in enumerate(BACKTICKED.split(text)) if piece]


def place(file: str | None, line: int | None) -> str:
    if file is None:
        return ""
    return file if line is None else f"{file}:{line}"


def short_place(file: str | None, line: int | None) -> str:
    """For tables: a file outside the project goes by its name alone."""
    return place(Path(file).name if file and Path(file).is_absolute() else file, line)


def worst_first(result: Result) -> list[Finding]:
    return sorted(result.findings, key=lambda finding: (finding.known, -SEVERITY_RANK[finding.severity]))


def cure_sentence(cure: Cure) -> str:
    if cure.factor == 0:
        return f"This behaviour stops winning once `{cure.term}` is removed."
    side, limit = ("more", rounded_up) if cure.factor > 1 else ("less", rounded_down)
    flipped = ", which flips its sign" if cure.factor < 0 else ""
    return (
        f"This behaviour stops winning once `{cure.term}` is multiplied by {side} than "
        f"{number(limit(cure.factor))}{flipped}."
    )


def conduct_lines(result: Result) -> list[tuple[str, str]]:
    """What the best-paid behaviour does, and a contrasting one: a label and a text for each."""
    if result.conduct is None:
        return []
    values = {behaviour.name: behaviour.value for behaviour in result.behaviours}

    def told(portrait: Portrait) -> str:
        return f"'{portrait.behaviour}' (value {number(values.get(portrait.behaviour))}) {portrait.does}"

    lines = [("Best paid", told(result.conduct.best))]
    lines += [("Contrast", told(result.conduct.contrast))] if result.conduct.contrast else []
    for metric in result.conduct.metrics[:1]:
        advice = f"add `--metric {shlex.quote(metric)}` to check the reward against it."
        lines.append(("Real aim?", f"If a high `{metric.removeprefix('last:')}` is what you want, {advice}"))
    return lines


def related_line(related: Related) -> str:
    excerpt = f": `{related.excerpt.strip()}`" if related.excerpt else ""
    return f"See also {related.label} at {place(related.file, related.line)}{excerpt}"


def undecided_text(undecided: Undecided) -> str:
    return " ".join(
        filter(None, [undecided.reason, search_so_far(undecided), undecided.advice, acceptance(undecided)])
    )


def search_so_far(undecided: Undecided) -> str:
    """Whether it was still gaining tells whether more search is worth its time."""
    if not undecided.progress:
        return ""
    (_, first), (steps, best) = undecided.progress[0], undecided.progress[-1]
    if not best > first:
        return f"In {counted(steps, 'step')}, the search did not improve on a value of {number(best)}."
    nearly = next(at for at, value in undecided.progress if value >= best - SETTLED * (best - first))
    start, end = distinct_numbers([first, best])
    pace = "and was still rising" if nearly > LATE * steps else f"with little gain after step {nearly:,}"
    return f"In {counted(steps, 'step')}, the best value went from {start} to {end}, {pace}."


def acceptance(undecided: Undecided) -> str:
    if undecided.accepted:
        return "It is accepted, by --allow-undecided or by the baseline."
    return "To accept this, run with --allow-undecided."


def replay_command(finding: Finding, out: Path | None) -> str:
    """Without the output folder, the witness's path is relative to it."""
    if finding.witness is None:
        return ""
    return shlex.join(["rewardlint", "replay", ((out or Path()) / finding.witness).as_posix()])


def finding_text(finding: Finding) -> str:
    """All that a finding says, for formats that hold one block of text."""
    paragraphs = [
        finding.message,
        finding.advice,
        cure_sentence(finding.cure) if finding.cure else "",
        *map(related_line, finding.related),
        f"It also explains: {', '.join(finding.symptoms)}." if finding.symptoms else "",
    ]
    return printable("\n".join(filter(None, paragraphs)))


def open_rules(result: Result) -> dict[str, str]:
    """The inconclusive rules, each with the evidence that it lacked."""
    return {
        rule: result.reasons.get(rule, "")
        for rule, verdict in result.rules.items()
        if verdict == "inconclusive"
    }


def rules_by_reason(result: Result, verdict: Verdict) -> dict[str, list[str]]:
    """The rules with this verdict. One missing piece of evidence often holds up several."""
    grouped: dict[str, list[str]] = {}
    for rule in (rule for rule, its_verdict in result.rules.items() if its_verdict == verdict):
        reason = result.reasons.get(rule, "") if verdict in EXPLAINED_VERDICTS else ""
        grouped.setdefault(reason, []).append(rule)
    return grouped


def rule_reason(result: Result, rule: str) -> str:
    """Why a rule has its verdict."""
    causes = [f"A symptom of {finding.rule}." for finding in result.findings if rule in finding.symptoms]
    own = [f"See the {finding.severity} above." for finding in worst_first(result) if finding.rule == rule]
    return result.reasons.get(rule) or next(iter(own + causes), "")


def status_tone(result: Result, fail_on: FailOn) -> str:
    """A pass with something left open is not shown in the colour of a clean one."""
    word = verdict_of(result, fail_on)
    has_doubts = open_rules(result) or any(finding.severity != "note" for finding in result.findings)
    return "warning" if word == "passed" and has_doubts else word


def tally(result: Result) -> str:
    """Such as "1 error, 2 warnings, 3 rules inconclusive"."""
    severities = Counter(finding.severity for finding in worst_first(result) if not finding.known)
    parts = [counted(len(result.problems), "problem")] if result.problems else []
    parts += [counted(count, severity) for severity, count in severities.items()]
    if known := sum(finding.known for finding in result.findings):
        parts.append(f"{counted(known, 'finding')} in the baseline")
    parts = parts or ["no findings"]
    if inconclusive := open_rules(result):
        parts.append(f"{counted(len(inconclusive), 'rule')} inconclusive")
    if result.undecided and result.undecided.accepted:
        parts.append("undecided is accepted")
    return ", ".join(parts)


def run_facts(result: Result) -> list[str]:
    """The settings and effort behind a result."""
    facts = [
        "" if result.gamma is None else f"gamma {result.gamma:g}",
        "" if result.seed is None else f"seed {result.seed}",
        counted(result.env_steps, "step") if result.env_steps else "",
        counted(sum(run.rows for run in result.runs), "row") if result.runs else "",
        "" if result.seconds is None else f"{result.seconds:.1f} s",
        *(f"{name} x {factor:g}" for name, factor in result.weights.items()),
    ]
    return [fact for fact in facts if fact]
