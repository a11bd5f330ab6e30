"""Each repaired example under checks/ is clean."""

from pathlib import Path

import pytest

from rewardlint.verdict.catalog import rules

CHECKS = Path(__file__).parents[2] / "checks"


@pytest.mark.parametrize("rule", tuple(rules()))
def test_the_twin_has_no_error_or_warning(lint, alarms, rule):
    result = lint(f"{CHECKS / rule / 'repaired.py'}:Env")
    assert alarms(result) == []
    assert result.rules[rule] in ("passed", "not-applicable"), result.reasons[rule]
