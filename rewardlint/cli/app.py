"""The commands and their arguments. This module imports little, so that --help and explain start at once."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from rewardlint.cli import options
from rewardlint.cli.streams import exit_with

Command = Callable[..., int]

app = typer.Typer(
    help="Find what a Gymnasium environment's reward really pays for, before you train on it.\n\n"
    "Start with `rewardlint run train.py`. `rewardlint --version` shows the version.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Exit status: 0 passed, 1 findings at or above --fail-on, 2 could not do the job, "
    "3 undecided: nothing failed, but no behaviour did the task.",
)

TARGET_FORMS = (
    "A training script, whose own arguments follow --; module:Class, module:factory, "
    "path/to/file.py:Class, a Gymnasium id, or module:Id."
)
Target = Annotated[str, typer.Argument(metavar="TARGET", help=TARGET_FORMS)]


class TakesScript(TyperCommand):
    """What follows `--` is the script's command line, and not more targets."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        at = args.index("--") if "--" in args else len(args)
        return super().parse_args(ctx, [*args[:at], *(f"--args={word}" for word in args[at + 1 :])])


def command(*groups: tuple[options.Option, ...]) -> Callable[[Command], Command]:
    """Register a command that returns its exit status. The options that were used are its `**given`."""

    def register(function: Command) -> Command:
        def invoke(**values: Any) -> None:
            given = {name: value for name, value in values.items() if value is not None}
            exit_with(lambda: function(**given))

        *own, _ = inspect.signature(function).parameters.values()
        parameters = own + [_parameter(option) for group in groups for option in group]
        invoke.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        invoke.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        kind = TakesScript if options.ENVIRONMENT in groups else None
        app.command(function.__name__, cls=kind, help=inspect.getdoc(function))(invoke)
        return function

    return register


def _parameter(option: options.Option) -> inspect.Parameter:
    flag = "--" + option.name.replace("_", "-")
    kind: Any = list[str] | None if option.repeats else str | None if option.metavar else bool | None
    annotation = Annotated[
        kind, typer.Option(flag, metavar=option.metavar, help=option.help, hidden=not option.help)
    ]
    return inspect.Parameter(option.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


@command(options.ENVIRONMENT, options.SEARCH, options.GATE, options.PLUGINS, options.CONFIG)
def run(
    targets: Annotated[list[str] | None, typer.Argument(metavar="TARGET", help=TARGET_FORMS)] = None,
    **given: Any,
) -> int:
    """Lint environments; with no target, those in pyproject.toml."""
    from rewardlint.cli import commands

    return commands.run(targets or [], given)


@command(options.COLUMNS, options.JUDGING, options.GATE, options.PLUGINS, options.CONFIG)
def review(
    logs: Annotated[list[str], typer.Argument(metavar="LOG", help="Log files, or folders of them.")],
    **given: Any,
) -> int:
    """Audit per-term reward logs from training."""
    from rewardlint.cli import commands

    return commands.review(logs, given)


@command(options.SOLVER, options.ENVIRONMENT, options.TEXT_OR_JSON, options.CONFIG)
def solve(target: Target, **given: Any) -> int:
    """Show the values and best policy of a tabular environment."""
    from rewardlint.cli import commands

    return commands.solve(target, given)


@command(options.TEXT_OR_JSON)
def replay(
    witness: Annotated[Path, typer.Argument(metavar="WITNESS", help="A file in the report's witnesses/.")],
    gif: Annotated[Path | None, typer.Option(metavar="FILE", help="Also render the episodes.")] = None,
    **given: Any,
) -> int:
    """Play a finding's episodes on today's code.

    The exit status is 0 if the finding still holds, and 1 if it does not.
    """
    from rewardlint.cli import commands

    return commands.replay(witness, gif, given)


@command(
    options.TUNING, options.ENVIRONMENT, options.SEARCH, options.PLUGINS, options.TEXT_OR_JSON, options.CONFIG
)
def tune(target: Target, **given: Any) -> int:
    """Find term weights under which no exploit is found.

    The exit status is 0 if there are such weights, and 1 if not. Your code is not changed.
    """
    from rewardlint.cli import commands

    return commands.tune(target, given)


@command(options.TEXT_OR_JSON)
def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="A report.json, or its folder.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The one to compare with it.")],
    **given: Any,
) -> int:
    """Show what changed between two reports."""
    from rewardlint.cli import commands

    return commands.diff(old, new, given)


@command(options.PLUGINS, options.CONFIG)
def explain(rule: Annotated[str | None, typer.Argument(metavar="RULE")] = None, **given: Any) -> int:
    """Show a rule's page; with no rule, list them all."""
    from rewardlint.cli import commands

    return commands.explain(rule, given)
