"""The list of rules, and their pages. Pages are read from source so that `explain` starts at once."""

import ast
from pathlib import Path

CONTRACT_RULES = ("invalid-reward", "reset-leak", "missing-truncation", "term-mismatch", "stale-reward")
# From cause to symptom: of the findings that share a cause, the earliest here is reported.
RULES = (
    *CONTRACT_RULES,
    "wrong-sign",
    "potential-form",
    "scale-mismatch",
    "discount-horizon",
    "reward-loop",
    "shaping-dominance",
    "soft-constraint",
    "survival-bonus",
    "early-exit",
    "do-nothing",
    "extreme-action",
    "goal-mismatch",
    "action-chatter",
    "sparse-reward",
    "hidden-state",
    "dead-term",
)
# On their own, these rules never give more than a warning.
WARNING_RULES = frozenset({
    "term-mismatch", "stale-reward", "scale-mismatch", "soft-constraint", "survival-bonus",
    "action-chatter", "sparse-reward", "hidden-state", "dead-term",
})  # fmt: skip


def module_name(rule: str) -> str:
    return rule.replace("-", "_")


def summary(rule: str) -> str:
    return _docstring("rules", rule).partition("\n")[0]


def page(rule: str) -> str:
    """The rule's page in Markdown, with a section on logs where `review` can apply it."""
    sections = [f"# {rule}", _docstring("rules", rule)]
    if in_logs := _docstring("training", rule):
        sections += ["## In training logs", in_logs]
    return "\n\n".join(sections) + "\n"


def _docstring(folder: str, rule: str) -> str:
    path = Path(__file__).with_name(folder) / f"{module_name(rule)}.py"
    if not path.exists():
        return ""
    return ast.get_docstring(ast.parse(path.read_bytes())) or ""
