"""`rewardlint explain`."""

from rewardlint.checks import catalog
from rewardlint.cli.streams import output, write
from rewardlint.evidence.errors import RewardlintError

BOLD = "\x1b[1m{}\x1b[0m"


def print_explanation(rule: str | None = None) -> int:
    if rule is None:
        _print_rules()
    else:
        _print_rule(rule)
    return 0


def _print_rules() -> None:
    width = max(map(len, catalog.RULES))
    write("".join(f"{rule:{width}}  {catalog.summary(rule)}\n" for rule in catalog.RULES))
    write("\n`rewardlint explain RULE` shows a rule's page.\n")


def _print_rule(rule: str) -> None:
    """The page is Markdown that reads well as it is; rendering it would double the time to start."""
    if rule not in catalog.RULES:
        from rewardlint.audit.settings import require_known

        try:
            require_known(rule, catalog.RULES, "rule")
        except ValueError as error:
            raise RewardlintError(str(error)) from None
    lines = catalog.page(rule).splitlines()
    if output().isatty():
        lines = [BOLD.format(line.lstrip("# ")) if line.startswith("#") else line for line in lines]
    write("\n".join(lines) + "\n")
