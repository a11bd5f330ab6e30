"""All that there is to a rule. Ours and a team's own are registered in the same way."""

import inspect
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from rewardlint.evidence.findings import Outcome, Severity
from rewardlint.search.objectives import Search
from rewardlint.verdict.case import Case
from rewardlint.verdict.training.study import Study

# By the module that registered them, and then by name. The catalog says which of them apply.
REGISTERED: dict[str, dict[str, "Rule"]] = {}
# After all of ours.
UNRANKED = 1000


@dataclass(frozen=True)
class Rule:
    name: str
    # Markdown. The first line is its summary.
    page: str | None
    check: Callable[[Case], Outcome]
    # From cause to symptom: of the findings that share a cause, the one of lowest rank is reported.
    rank: int = UNRANKED
    # Its highest severity on its own.
    at_most: Severity = "error"
    # Which later findings it takes for its symptoms: those on the same behaviours or term, all, or none.
    explains: Literal["related", "everything", "nothing"] = "related"
    # False for a fault of the environment's logic or observation, which stays under any weights.
    weights_help: bool = True
    # The searches that it needs, beyond those for the reward and the goal.
    searches: Callable[[Case], Iterable[Search]] = lambda case: ()
    # Whether its answer turns on what short training arrives at.
    needs_training: Callable[[Case], bool] = lambda case: False
    check_log: Callable[[Study], Outcome] | None = None
    log_page: str | None = None
    # Without a check of logs: what it needs that they do not hold.
    log_lacks: str = "the environment"
    # The module of a team's own rule. The catalog sets it.
    plugin: str | None = None

    @property
    def summary(self) -> str:
        return inspect.cleandoc(self.page or "").partition("\n")[0]

    @property
    def markdown(self) -> str:
        in_logs = ["## In training logs", self.log_page] if self.log_page else []
        return "\n\n".join(map(inspect.cleandoc, [f"# {self.name}", self.page or "", *in_logs])) + "\n"


def register(rule: Rule) -> None:
    """File the rule under the calling module, so that importing a plugin does not switch it on."""
    REGISTERED.setdefault(sys._getframe(1).f_globals["__name__"], {})[rule.name] = rule
