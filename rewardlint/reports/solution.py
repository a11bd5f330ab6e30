"""A solved environment in the terminal."""

from itertools import islice

from rich.console import Console

from rewardlint.evidence.solved import Solved
from rewardlint.reports.console_text import new_table, plain, print_heading, print_indented, print_paragraph

MOST_STATES = 60
MOST_ACTIONS = 6


def print_solved(solved: Solved, console: Console) -> None:
    model = "an exact model" if solved.exact else "a model estimated by sampling"
    print_heading(console, solved.target, f"gamma {solved.gamma:g}, {solved.method}")
    summary = (
        f"The start is worth {solved.start_value:.6g}, to within {solved.error_bound:.1g}, on {model} of "
        f"{len(solved.values):,} states."
    )
    print_paragraph(console, plain(summary))

    print_heading(console, "Values and best actions")
    actions = list(dict.fromkeys(action for row in solved.q_values.values() for action in row))[:MOST_ACTIONS]
    headers = ["state", "best", "value", *(f"Q({action})" for action in actions)]
    table = new_table(*headers, numeric=range(2, len(headers)))
    for state, value in islice(solved.values.items(), MOST_STATES):
        row = solved.q_values[state]
        cells = [state, " ".join(solved.best_actions[state]), f"{value:.4f}"]
        table.add_row(
            *map(plain, cells + [f"{row[action]:.4f}" if action in row else "-" for action in actions])
        )
    print_indented(console, table)
    if len(solved.values) > MOST_STATES:
        print_paragraph(console, plain(f"--format json lists all {len(solved.values):,} states.", "dim"))

    print_heading(console, "Start value by gamma")
    sweep = new_table("gamma", "start value", numeric=range(2))
    for gamma, value in solved.sweep:
        sweep.add_row(f"{gamma:g}", f"{value:.6g}")
    print_indented(console, sweep)
