"""Warns about a term that is zero in the whole log, or a task or shaping term that never changes. A safety
penalty that never fires, and a goal bonus in a run that never reaches the goal, get a note: the event may
just be rare. A log cannot show that a weight was set to zero on purpose; ignore the rule for such a term.
"""

import numpy as np

from rewardlint.evidence.findings import Finding, Outcome, found, inconclusive, not_applicable, passed
from rewardlint.evidence.numbers import number
from rewardlint.intent.log_roles import rate_a_step
from rewardlint.verdict.training.hacking import find_hack
from rewardlint.verdict.training.study import MIN_EPISODES, Study

ADVICE = "Check the condition, the weight and the inputs of this term, or remove it."


def check(study: Study) -> Outcome:
    if not study.log.terms:
        return not_applicable("The log has no terms.")
    if study.log.rows < MIN_EPISODES:
        return inconclusive(f"The log is too short to call a term dead: log at least {MIN_EPISODES} rows.")
    findings = [finding for name in study.log.terms if (finding := _finding(study, name))]
    return found(*findings) if findings else passed("Every term pays something, and varies where it should.")


def _finding(study: Study, name: str) -> Finding | None:
    log, term, role = study.log, study.log.terms[name], study.roles[name]
    rare = False
    if not term.size():
        succeeds = log.success is not None and log.success.mean() > 0
        rare = role == "safety" or (role == "goal" and not succeeds)
        message = f"`{name}` is zero in all {log.rows:,} rows"
        message += ", though some episodes succeed." if role == "goal" and succeeds else "."
        message += " Its event may never have happened." * rare
    elif role not in ("task", "shaping", None) or study.learnt or _drives_a_hack(study, name):
        return None
    elif np.nanmin(term.lows) == np.nanmax(term.highs):
        message = f"`{name}` is {number(term.mean())} in every record, so it teaches nothing."
    elif (rate := rate_a_step(term, log)) and _exactly(study, name, rate):
        message = f"`{name}` pays {number(rate)} on every step whatever the policy does."
    else:
        return None
    severity = "note" if rare else "warning"
    return Finding(rule="dead-term", severity=severity, message=message, advice=ADVICE, terms=(name,))


def _drives_a_hack(study: Study, name: str) -> bool:
    hack = find_hack(study)
    return hack is not None and hack.driver == name


def _exactly(study: Study, name: str, rate: float) -> bool:
    assert study.log.length is not None
    means, expected = study.log.terms[name].means, rate * study.log.length.means
    return bool(np.allclose(means, expected, rtol=1e-6, atol=0, equal_nan=True))
