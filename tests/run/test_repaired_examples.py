"""Each repaired example under checks/ is clean."""

from pathlib import Path

import pytest

from rewardlint.checks.catalog import RULES

CHECKS = Path(__file__).parents[2] / "checks"
# A quick search leaves these undecided.
NEED_DEFAULT_EFFORT = set()


@pytest.mark.parametrize("rule", RULES)
def test_the_twin_has_no_error_or_warning(lint, alarms, rule):
    effort = "default" if rule in NEED_DEFAULT_EFFORT else "quick"
    result = lint(f"{CHECKS / rule / 'repaired.py'}:Env", effort=effort)
    assert alarms(result) == []
    assert result.rules[rule] in ("passed", "not-applicable"), result.reasons[rule]
