"""Load a team's own rules, from the modules that settings name and that packages advertise."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path
from typing import TypeVar

from rewardlint.envs.loading import load_module
from rewardlint.envs.tracebacks import describe
from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.findings import Outcome
from rewardlint.verdict import catalog
from rewardlint.verdict.rule import REGISTERED, UNRANKED, Rule

Evidence = TypeVar("Evidence")

ENTRY_POINT_GROUP = "rewardlint.plugins"
# A rule's name goes into `--select a,b`, `--ignore rule:term` and the names of files.
RULE_NAME = re.compile(r"\w[\w.-]*")

# By plugin: the modules that registered rules while it was imported, which happens only once.
_BROUGHT_IN: dict[str, list[str]] = {}


def plugin_rules(plugins: Iterable[str], root: Path) -> list[Rule]:
    """The rules of the installed plugins and of these. A file is looked for here, and then in `root`."""
    installed = sorted(entry.module for entry in entry_points(group=ENTRY_POINT_GROUP))
    modules = dict.fromkeys(module for plugin in (*installed, *plugins) for module in _load(plugin, root))
    return [_adopted(rule, module) for module in modules for rule in REGISTERED[module].values()]


def _load(plugin: str, root: Path) -> list[str]:
    elsewhere = plugin.endswith(".py") and not Path(plugin).exists() and (root / plugin).exists()
    before = {*catalog.our_modules(), *REGISTERED}
    try:
        name = load_module(str(root / plugin) if elsewhere else plugin).__name__
    except RewardlintError as error:
        raise RewardlintError(f"The plugin {plugin} could not be loaded. {error}") from None
    brought_in = _BROUGHT_IN.setdefault(name, [module for module in REGISTERED if module not in before])
    if modules := [*brought_in, *catalog.modules_in(name)]:
        return modules
    raise RewardlintError(
        f"The plugin {plugin} registers no rule. Call `rewardlint.plugins.register(Rule(...))` in it."
    )


def _adopted(rule: Rule, module: str) -> Rule:
    if not RULE_NAME.fullmatch(rule.name):
        raise RewardlintError(
            f"The plugin {module} names a rule {rule.name!r}. Use letters, digits and dashes."
        )
    return replace(
        rule,
        plugin=module,
        check=_guarded(rule.check, rule.name, module),
        check_log=rule.check_log and _guarded(rule.check_log, rule.name, module),
        # With no place among our causes and symptoms, its findings stand by themselves.
        explains="nothing" if rule.rank == UNRANKED else rule.explains,
    )


def _guarded(check: Callable[[Evidence], Outcome], name: str, module: str) -> Callable[[Evidence], Outcome]:
    """A mistake in the rule is reported as the plugin's, and never passes for a verdict."""
    whose = f"The rule {name} of the plugin {module}"

    def guarded(evidence: Evidence) -> Outcome:
        try:
            outcome = check(evidence)
        except (Exception, SystemExit) as error:
            raise RewardlintError(f"{whose} failed:\n{describe(error)}") from None
        if not isinstance(outcome, Outcome):
            raise RewardlintError(
                f"{whose} returned {type(outcome).__name__}. Return `found(...)`, `passed()`, "
                "`inconclusive(...)` or `not_applicable(...)`."
            )
        if stray := next((finding.rule for finding in outcome.findings if finding.rule != name), None):
            raise RewardlintError(f"{whose} made a finding in the name of {stray!r}. Use its own name.")
        return outcome

    return guarded
