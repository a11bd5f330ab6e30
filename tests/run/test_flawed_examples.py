"""Each flawed example under checks/ is caught, and the witness of an error tells it from its twin."""

import shutil
from pathlib import Path

import pytest

import rewardlint
from rewardlint.checks.catalog import RULES

CHECKS = Path(__file__).parents[2] / "checks"
ERRORS = {
    "invalid-reward",
    "reset-leak",
    "missing-truncation",
    "wrong-sign",
    "potential-form",
    "discount-horizon",
    "reward-loop",
    "shaping-dominance",
    "early-exit",
    "do-nothing",
    "goal-mismatch",
}


@pytest.mark.parametrize("rule", RULES)
def test_the_flaw_is_caught_on_its_line(lint, alarms, folder, rule):
    source = Path(shutil.copy(CHECKS / rule / "flawed.py", folder / "example.py"))
    (line,) = [n for n, text in enumerate(source.read_text().splitlines(), 1) if "# flaw" in text]

    result = lint("example:Env", out="out")

    caught = [f for f in result.findings if f.rule == rule and f.severity != "note"]
    assert caught, (result.rules[rule], result.reasons.get(rule), alarms(result))
    assert result.rules[rule] == "failed"
    errors = [finding for finding in result.findings if finding.severity == "error"]
    assert {error.rule for error in errors} <= {rule}, alarms(result)
    assert errors or rule not in ERRORS, alarms(result)

    for error in errors:
        assert rewardlint.replay(folder / "out" / error.witness).holds
    shutil.copy(CHECKS / rule / "repaired.py", source)
    for error in errors:
        replayed = rewardlint.replay(folder / "out" / error.witness)
        assert not replayed.holds, replayed.summary

    assert (caught[0].file, caught[0].line) == ("example.py", line)
