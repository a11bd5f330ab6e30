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

from rewardlint.evidence.findings import Outcome, found, inconclusive, not_applicable
from rewardlint.evidence.terms import Term
from rewardlint.rules.logs import dead_term as in_logs
from rewardlint.verdict.case import Case
from rewardlint.verdict.formulas import called, formula_nodes
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import amount, finding, nothing_found

ROUNDING = {"int", "round", "floor", "trunc"}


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
    if dead and case.missing_evidence:
        return inconclusive(f"`{dead[0]}` never changed. {case.missing_evidence}")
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


register(
    Rule(
        "dead-term",
        __doc__,
        check,
        rank=210,
        at_most="warning",
        weights_help=False,
        check_log=in_logs.check,
        log_page=in_logs.__doc__,
    )
)
