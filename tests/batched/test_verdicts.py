"""One flawed task and its repair get the same verdict and terms through every kind of batch."""

import functools
import importlib.util
from pathlib import Path

import pytest

import rewardlint

DATA = Path(__file__).with_name("data")
FINES = {"flawed": 2.0, "repaired": 120.0}


def needs(package):
    return pytest.mark.skipif(not importlib.util.find_spec(package), reason=f"{package} is not installed")


KINDS = [
    ("ferry.py:vector", {"kind": "Async", "mode": "SAME_STEP"}),
    ("ferry.py:vec_env", {"kind": "Dummy"}),
    ("ferry.py:Fleet", {}),
    ("ferry_torch.py:Direct", {}),
    ("ferry_torch.py:Managed", {}),
    ("ferry_torch.py:RslRl", {}),
    ("ferry_torch.py:Legged", {}),
    pytest.param("ferry_gymnax.py:make", {}, marks=needs("gymnax")),
    pytest.param("ferry_brax.py:make", {}, marks=needs("brax")),
]


def audit(target, **kwargs):
    report = rewardlint.lint(f"{DATA / target}", kwargs=kwargs, effort="quick", jobs=1, timeout=900)
    (result,) = report.results
    assert not result.problems
    alarms = {(finding.rule, finding.severity) for finding in result.findings if finding.severity != "note"}
    return report.exit_status, alarms, {term.name for term in result.terms}


@functools.cache
def alone(version):
    return audit("ferry.py:Ferry", fine=FINES[version])


def test_the_single_environment_is_judged_rightly():
    assert [rule for rule, _ in alone("flawed")[1]] == ["early-exit"]
    assert alone("repaired") == (0, set(), {"delay", "arrival", "wreck"})


@pytest.mark.parametrize("version", FINES)
@pytest.mark.parametrize(("target", "kwargs"), KINDS)
def test_a_batch_is_judged_the_same(target, kwargs, version):
    assert audit(target, fine=FINES[version], **kwargs) == alone(version)
