"""A shaping term is a difference of potentials, but leaves out `gamma` or keeps its potential at the end.

Only `gamma * phi(next) - phi(now)`, with `phi` zero at true ends, is sure to change no ranking (Ng, Harada
and Russell, 1999). It is a note unless the best behaviour changes.

## How it is measured

A potential is fitted to each term: exactly on tables, and by regression and closed paths elsewhere.

## Stays quiet on

Exact shaping. A task term that is a difference, such as speed or profit.

## What to do

Pay `gamma * (0 if terminated else phi(next)) - phi(now)`, with the `gamma` of training.
"""

from rewardlint.evidence.findings import Outcome, found, not_applicable, passed
from rewardlint.verdict.case import Case
from rewardlint.verdict.contest import exploit_of
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import contest_finding, finding

RULE = "potential-form"
FLAWS = {
    "wrong-gamma": "is a difference of potentials, but is not discounted by gamma",
    "kept-at-end": "keeps its potential when the episode ends, so it pays for where the episode ends",
}


def check(case: Case) -> Outcome:
    advice = f"Pay `{case.gamma:g} * (0 if terminated else phi(next)) - phi(now)`."
    contest, findings = exploit_of(case), []
    for term in case.with_role("shaping"):
        paid = case.steps.terms[term.name]
        # A bonus that is paid once is a difference too, but nobody meant it as shaping.
        if term.potential not in FLAWS or not (term.is_difference or paid.min() < 0 < paid.max()):
            continue
        lead = f"`{term.name}` {FLAWS[term.potential]}."
        if contest and contest.gains[term.name] > max(contest.gap.mean, 0):
            return found(contest_finding(case, contest, RULE, lead, advice, term.name))
        findings.append(
            finding(case, RULE, "note", f"{lead} No ranking that was seen depends on it.", advice, term.name)
        )
    if findings:
        return found(*findings)
    exact = [f"`{term.name}`" for term in case.terms.values() if term.potential == "exact"]
    if exact:
        return passed(f"{', '.join(exact)}: exact shaping, which changes no ranking.")
    return not_applicable("No shaping term is a difference of potentials.")


register(Rule(RULE, __doc__, check, rank=70, log_lacks="several actions from each state"))
