"""The rules that are registered."""

import importlib
import pkgutil
from collections.abc import Iterable
from functools import cache

from rewardlint.config.settings import require_known
from rewardlint.evidence.errors import RewardlintError
from rewardlint.verdict.rule import REGISTERED, Rule


def rules() -> dict[str, Rule]:
    """By name, from cause to symptom."""
    _import_ours()
    return dict(sorted(REGISTERED.items(), key=lambda item: item[1].rank))


def require_rules(names: Iterable[str]) -> None:
    try:
        for name in names:
            require_known(name, rules(), "rule")
    except ValueError as error:
        raise RewardlintError(str(error)) from None


@cache
def _import_ours() -> None:
    package = importlib.import_module("rewardlint.rules")
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
