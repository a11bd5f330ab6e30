"""The order in which every format lists behaviours, terms and rules."""

import math

from rewardlint.evidence.findings import Verdict
from rewardlint.evidence.report import BehaviourSummary, Result
from rewardlint.evidence.terms import Term

VERDICT_ORDER: tuple[Verdict, ...] = ("failed", "inconclusive", "ignored", "passed", "not-applicable")


def ranked_behaviours(result: Result) -> list[BehaviourSummary]:
    """Best paid first."""
    return sorted(result.behaviours, key=lambda each: -each.value if math.isfinite(each.value) else math.inf)


def ranked_terms(result: Result) -> list[str]:
    """Every term that has a figure anywhere: those that findings blame, then the rest by share."""
    shares = {term.name: term.share or 0.0 for term in result.terms}
    for behaviour in result.behaviours:
        shares = dict.fromkeys([*behaviour.term_values, *behaviour.term_returns], 0.0) | shares
    for run in result.runs:
        shares = dict.fromkeys(run.means, 0.0) | shares
    blamed = {name for finding in result.findings for name in finding.terms}
    return sorted(shares, key=lambda name: (name not in blamed, -shares[name], name))


def terms_by_share(result: Result) -> list[Term]:
    return sorted(result.terms, key=lambda term: (not term.reached, -(term.share or 0)))


def ranked_rules(result: Result) -> dict[str, Verdict]:
    """Those that need attention first."""
    return dict(sorted(result.rules.items(), key=lambda item: VERDICT_ORDER.index(item[1])))


def valued_terms(result: Result) -> list[str]:
    """The terms that count towards some behaviour's value. Exact shaping does not."""
    return [
        name
        for name in ranked_terms(result)
        if any(behaviour.term_values.get(name) for behaviour in result.behaviours)
    ]


def exact_shaping(result: Result) -> list[str]:
    return [term.name for term in result.terms if term.potential == "exact"]


def parts_played(result: Result) -> dict[str, str]:
    """By behaviour name: "exploit" or "wanted", where an error or a warning compares the two."""
    loud = [finding for finding in result.findings if finding.severity != "note"]
    wanted = {finding.wanted: "wanted" for finding in loud if finding.wanted}
    return wanted | {finding.exploit: "exploit" for finding in loud if finding.exploit}
