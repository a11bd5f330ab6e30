"""A replayed witness in the terminal: a row a step, a column a term."""

from itertools import accumulate

from rich.console import Console

from rewardlint.evidence.numbers import number
from rewardlint.evidence.witness import Ledger, Replay
from rewardlint.reports.console_text import new_table, plain, print_heading, print_indented, print_paragraph

# A long episode shows this many steps from its start and from its end; --format json has them all.
FIRST_STEPS, LAST_STEPS = 30, 6
MOST_TERMS = 6


def print_replay(replay: Replay, console: Console) -> None:
    for ledger in replay.ledgers:
        print_heading(
            console, ledger.name, f"seed {ledger.seed}, {len(ledger.rewards)} steps, {ledger.ending}"
        )
        _print_ledger(ledger, console)
    print_heading(
        console, f"{replay.rule} {'still holds' if replay.holds else 'no longer holds'}", replay.target
    )
    print_paragraph(console, plain(replay.summary))
    if replay.gif:
        print_paragraph(console, plain(f"Saved {replay.gif}"))


def _print_ledger(ledger: Ledger, console: Console) -> None:
    terms = sorted(ledger.terms, key=lambda name: -sum(map(abs, ledger.terms[name])))[:MOST_TERMS]
    table = new_table("step", "action", *terms, "reward", "so far", numeric=range(len(terms) + 4))
    count, totals = len(ledger.rewards), list(accumulate(ledger.rewards))
    for t in range(count):
        if t < FIRST_STEPS or t >= count - LAST_STEPS:
            action = " ".join(map(number, ledger.actions[t][:3])) + " ..." * (len(ledger.actions[t]) > 3)
            figures = [*(ledger.terms[name][t] for name in terms), ledger.rewards[t], totals[t]]
            table.add_row(str(t + 1), action, *map(number, figures))
        elif t == FIRST_STEPS:
            table.add_row("...")
    table.add_row(
        "sum",
        "",
        *(number(sum(ledger.terms[name])) for name in terms),
        number(sum(ledger.rewards)),
        style="bold",
    )
    print_indented(console, table)
