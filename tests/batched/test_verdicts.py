"""One flawed task and its repair get the same verdict and terms alone and in a batch."""

import functools
import importlib.util
from pathlib import Path

import pytest

import rewardlint

DATA = Path(__file__).with_name("data")
FINES = {"flawed": 2.0, "repaired": 120.0}


def needs(package):
    return pytest.mark.skipif(not importlib.util.find_spec(package), reason=f"{package} is not installed")


# benchmarks/batched.py goes through every kind.
CASES = [
    ("ferry.py:Fleet", "flawed"),
    ("ferry.py:Fleet", "repaired"),
    ("ferry_torch.py:Managed", "repaired"),
    pytest.param("ferry_gymnax.py:make", "flawed", marks=needs("gymnax")),
    pytest.param("ferry_brax.py:make", "repaired", marks=needs("brax")),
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
    status, alarms, terms = alone("flawed")
    assert (status, terms) == (1, {"delay", "arrival", "wreck"}) and ("early-exit", "error") in alarms
    assert alone("repaired")[0] == 0


@pytest.mark.parametrize(("target", "version"), CASES)
def test_a_batch_is_judged_the_same(target, version):
    assert audit(target, fine=FINES[version]) == alone(version)
