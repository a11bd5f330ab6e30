"""A term that is written to vary is zero or constant in every probe, goal-reaching ones included.

It teaches nothing. Integer division, a clip that always bites and a value that is never updated are the
usual causes.

## How it is measured

The source says whether a term's formula reads anything that changes, and whether its conditions were ever
met. A term is dead if they were, and it always came to the same.

## Stays quiet on

A weight set to zero. Constants. Rare events that no probe reached, such as a charge on collisions.

## What to do

Fix the formula, or remove the term.
"""

import ast

import numpy as np

from rewardlint.evidence.findings import Finding, Outcome, found, inconclusive, not_applicable, passed
from rewardlint.evidence.numbers import number
from rewardlint.evidence.terms import Term
from rewardlint.intent.log_roles import rate_a_step
from rewardlint.verdict.case import Case
from rewardlint.verdict.competence import shortfall
from rewardlint.verdict.formulas import called, formula_nodes
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.training.hacking import find_hack
from rewardlint.verdict.training.study import MIN_EPISODES, Study
from rewardlint.verdict.wording import amount, finding, nothing_found

ROUNDING = {"int", "round", "floor", "trunc"}
ADVICE = "Check the condition, the weight and the inputs of this term, or remove it."


def check(case: Case) -> Outcome:
    if len(case.terms) == 1:
        return not_applicable("The reward is a single term; `sparse-reward` judges whether it varies.")
    dead = []
    for term in case.terms.values():
        paid = case.steps.terms[term.name]
        switched_off = term.weight == 0 or case.measured.weights.get(term.name) == 0
        if (
            not (term.reached and term.written_to_vary)
            or term.is_adjustment
            or switched_off
            or np.ptp(paid) > 0
        ):
            continue
        if paid[0] != 0 or not (term.name in case.measured.paying or _awaits_an_event(term)):
            dead.append(term.name)
    if dead and (missing := shortfall(case)):
        return inconclusive(f"`{dead[0]}` never changed. {missing.reason} {missing.advice}")
    findings = [
        finding(
            case,
            "dead-term",
            "warning",
            f"`{name}` is written to vary, but was {amount(case.steps.terms[name][0])} on every step of "
            f"every behaviour{', those that reach the goal included' if case.reached_goal else ''}.",
            "Look for integer division, a clip that always bites, or a value that is never updated.",
            name,
        )
        for name in dead
    ]
    return (
        found(*findings)
        if findings
        else nothing_found(case, "Every term that was reached varies, or is a constant.")
    )


def _awaits_an_event(term: Term) -> bool:
    """A charge on a count, a contact force or an excess is zero until something goes wrong."""
    nodes = formula_nodes(term)
    operators = {type(node.op) for node in nodes if isinstance(node, ast.BinOp)}
    if not nodes or (term.weight or 0) > 0 or ast.FloorDiv in operators or called(nodes) & ROUNDING:
        return False
    return ast.Sub not in operators or any(map(_is_excess, nodes))


def _is_excess(node: ast.AST) -> bool:
    """As in `max(0, load - limit)` or `min(demand, stock)`, but not an action held to its range."""
    if not (isinstance(node, ast.Call) and called([node]) & {"min", "max", "minimum", "maximum"}):
        return False
    variable = [each for each in node.args if any(isinstance(part, ast.Name) for part in ast.walk(each))]
    return len(variable) > 1 or any(isinstance(part, ast.Sub) for part in ast.walk(node))


IN_LOGS = """
Warns about a term that is zero in the whole log, or a task or shaping term that never changes. A safety
penalty that never fires, and a goal bonus in a run that never reaches the goal, get a note: the event may
just be rare. A log cannot show that a weight was set to zero on purpose; ignore the rule for such a term.
"""


def check_log(study: Study) -> Outcome:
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


register(
    Rule(
        "dead-term",
        __doc__,
        check,
        rank=210,
        at_most="warning",
        weights_help=False,
        check_log=check_log,
        log_page=IN_LOGS,
    )
)
