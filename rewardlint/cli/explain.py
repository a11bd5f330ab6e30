"""`rewardlint explain`."""

from rewardlint.cli.streams import output, write
from rewardlint.verdict import catalog

BOLD = "\x1b[1m{}\x1b[0m"


def print_explanation(rule: str | None = None) -> int:
    if rule is None:
        _print_rules()
    else:
        _print_rule(rule)
    return 0


def _print_rules() -> None:
    width = max(map(len, catalog.rules()))
    write("".join(f"{name:{width}}  {rule.summary}\n" for name, rule in catalog.rules().items()))
    write("\n`rewardlint explain RULE` shows a rule's page.\n")


def _print_rule(rule: str) -> None:
    """The page is Markdown that reads well as it is; rendering it would double the time to start."""
    catalog.require_rules([rule])
    lines = catalog.rules()[rule].markdown.splitlines()
    if output().isatty():
        lines = [BOLD.format(line.lstrip("# ")) if line.startswith("#") else line for line in lines]
    write("\n".join(lines) + "\n")
