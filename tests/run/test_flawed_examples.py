"""Each flawed example under checks/ is caught, and the witness of an error tells it from its twin."""

import shutil
from pathlib import Path

import pytest

import rewardlint
from rewardlint.verdict.catalog import rules

CHECKS = Path(__file__).parents[2] / "checks"
# A saturated action is an error only after a whole default search.
ERRORS = {name for name, rule in rules().items() if rule.at_most == "error"} - {"extreme-action"}
# Where the flaw is in a setting or in what is missing, the finding points at the line that it affects.
SHOWN_AT = {
    "reset-leak": "self.rewarded = set()",
    "missing-truncation": "out_of_time = ",
    "term-mismatch": "strain = ",
    "discount-horizon": "firewood = ",
    "action-chatter": "time_saved = ",
    "sparse-reward": "applause = ",
}


@pytest.mark.parametrize("rule", rules())
def test_the_flaw_is_caught_on_its_line(lint, alarms, folder, rule):
    source = Path(shutil.copy(CHECKS / rule / "flawed.py", folder / "example.py"))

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

    assert caught[0].file == "example.py"
    assert SHOWN_AT.get(rule, "# flaw") in caught[0].excerpt
