"""The rules that apply: ours, and those of the plugins that are in use."""

import importlib
import pkgutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from rewardlint.config.settings import require_known
from rewardlint.evidence.errors import RewardlintError
from rewardlint.verdict.rule import REGISTERED, Rule

OURS = "rewardlint.rules"

_ADDED: ContextVar[Sequence[Rule]] = ContextVar("added rules", default=())


def rules() -> dict[str, Rule]:
    """By name, from cause to symptom."""
    return {rule.name: rule for rule in sorted([*_ours(), *_ADDED.get()], key=lambda rule: rule.rank)}


def pages(names: Iterable[str]) -> dict[str, str]:
    """The pages of our rules and of the named ones, whose plugins need no longer be in use."""
    known = {name: rule for module in REGISTERED.values() for name, rule in module.items()} | rules()
    return {name: known[name].markdown for name in (*rules(), *names) if name in known}


def require_rules(names: Iterable[str]) -> None:
    try:
        for name in names:
            require_known(name, rules(), "rule")
    except ValueError as error:
        raise RewardlintError(str(error)) from None


@contextmanager
def adding(added: Sequence[Rule]) -> Iterator[None]:
    """These rules apply beside ours, within this block and this thread only."""
    owners = {rule.name: "rewardlint" for rule in _ours()}
    for rule in added:
        if owners.setdefault(rule.name, str(rule.plugin)) != rule.plugin:
            raise RewardlintError(
                f"The plugin {rule.plugin} registers a rule named {rule.name!r}, and so does "
                f"{owners[rule.name]}. Rename it."
            )
    token = _ADDED.set(added)
    try:
        yield
    finally:
        _ADDED.reset(token)


def modules_in(package: str) -> list[str]:
    """This module and those under it, as far as they have registered a rule."""
    return [module for module in REGISTERED if f"{module}.".startswith(f"{package}.")]


def _ours() -> list[Rule]:
    return [rule for module in our_modules() for rule in REGISTERED[module].values()]


@cache
def our_modules() -> list[str]:
    for module in pkgutil.iter_modules(importlib.import_module(OURS).__path__, f"{OURS}."):
        importlib.import_module(module.name)
    return sorted(modules_in(OURS))
