"""The terminal's tables of behaviours, terms and training runs."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from rewardlint.evidence.numbers import counted, number, percent
from rewardlint.evidence.report import BehaviourSummary, Result, TrainingRun
from rewardlint.evidence.terms import Term
from rewardlint.reports.console_text import (
    COLUMN_GAP,
    INDENT,
    STYLES,
    new_table,
    plain,
    print_heading,
    print_indented,
    print_paragraph,
    prose,
)
from rewardlint.reports.ranking import (
    exact_shaping,
    parts_played,
    ranked_behaviours,
    ranked_terms,
    terms_by_share,
    valued_terms,
)
from rewardlint.reports.training import STAGES, by_stage
from rewardlint.reports.wording import ROUNDING, short_place

# A term's name is stacked over its column in lines of about this many characters.
HEADER_WIDTH = 9
# Behaviours' names wrap beyond this part of the window, to leave room for terms.
NAME_PART = 0.3
# More logged runs than this are left to the page.
MAX_RUNS = 4

Column = tuple[str, list[str]]


def print_behaviours(console: Console, result: Result) -> None:
    behaviours = ranked_behaviours(result)
    if not behaviours:
        return
    name_width = max(cell_len(name) for name in ["behaviour", *(each.name for each in behaviours)])
    name_width = min(name_width, int(console.width * NAME_PART))
    columns = outcome_columns(behaviours)
    room = console.width - INDENT - name_width - width_of(columns)
    if len(result.terms) != 1 or len(valued_terms(result)) > 1:
        columns += term_columns(behaviours, valued_terms(result), room)

    table = new_table("behaviour", *(header for header, _ in columns), numeric=range(1, len(columns) + 1))
    table.columns[0].max_width = name_width
    parts = parts_played(result)
    for row, behaviour in enumerate(behaviours):
        name = plain(behaviour.name, STYLES.get(parts.get(behaviour.name, ""), ""))
        figures = (Text(cells[row], "bold" if header == "value" else "") for header, cells in columns)
        table.add_row(name, *figures)
    print_heading(console, "Behaviours", "(best paid first)")
    print_indented(console, table)
    legend = (
        "return: an episode's plain sum. value: the discounted sum and, after a time limit, what going on "
        "would add. The terms add up to the value."
    )
    if shaping := exact_shaping(result):
        legend += f" It leaves out exact shaping ({', '.join(shaping)}), which changes no ranking."
    print_paragraph(console, prose(legend, "dim"))


def outcome_columns(behaviours: Sequence[BehaviourSummary]) -> list[Column]:
    columns = [("steps", [number(each.length) for each in behaviours])]
    if any(each.success_rate is not None for each in behaviours):
        columns.append(("goal", [percent(each.success_rate) for each in behaviours]))
    if any(each.metric is not None for each in behaviours):
        columns.append(("metric", [number(each.metric) for each in behaviours]))
    return [
        *columns,
        ("return", [number(each.total) for each in behaviours]),
        ("value", [number(each.value) for each in behaviours]),
    ]


def term_columns(behaviours: Sequence[BehaviourSummary], names: Sequence[str], room: int) -> list[Column]:
    """A column for each of the leading terms that fit, and one for the rest, so that rows add up."""

    def column(header: str, summed: Sequence[str]) -> Column:
        sums = (sum(each.term_values.get(name, 0.0) for name in summed) for each in behaviours)
        return header, [number(value) for value in sums]

    singles = [column(stacked(name), [name]) for name in names]
    for shown in range(len(names), 0, -1):
        rest = names[shown:]
        columns = singles[:shown] + ([column(f"{len(rest)} more", rest)] if rest else [])
        if width_of(columns) <= room:
            return columns
    return []


def stacked(name: str) -> str:
    """Break a long name after its separators."""
    lines = [""]
    for word in name.replace("_", "_\0").replace("/", "/\0").replace(" ", " \0").split("\0"):
        if lines[-1] and len(lines[-1] + word) > HEADER_WIDTH:
            lines.append("")
        lines[-1] += word
    return "\n".join(lines)


def width_of(columns: Sequence[Column]) -> int:
    return sum(COLUMN_GAP + max(map(cell_len, [*header.split("\n"), *cells])) for header, cells in columns)


def print_terms(console: Console, result: Result) -> None:
    if not result.terms:
        return
    table = new_table("term", "role", "share", "typical", "from", numeric=range(2, 4))
    for term in terms_by_share(result):
        table.add_row(plain(term.name, "cyan"), *map(plain, term_cells(term)))
    if (result.unexplained or 0) > ROUNDING:
        table.add_row(plain("unexplained", "yellow"), "", percent(result.unexplained))
    print_heading(console, "Terms")
    print_indented(console, table)


def term_cells(term: Term) -> list[str]:
    origin = short_place(term.file, term.line) or term.source
    if not term.reached:
        return ["not reached", "", "", origin]
    return [term.role or "", percent(term.share), number(term.scale[1] if term.scale else None), origin]


def print_runs(console: Console, result: Result) -> None:
    for run in result.runs[:MAX_RUNS]:
        print_run(console, run, ranked_terms(result))
    if left_out := result.runs[MAX_RUNS:]:
        print_heading(console, "", f"and {counted(len(left_out), 'more run')} in report.html")


def print_run(console: Console, run: TrainingRun, order: Sequence[str]) -> None:
    table = new_table(
        "", *(f"{at}\n{what}" for what in ("mean", "share") for at in STAGES), numeric=range(1, 7)
    )
    for name in (name for name in order if name in run.means):
        means, shares = by_stage(run.means[name]), by_stage(run.shares.get(name, ()))
        table.add_row(plain(name, "cyan"), *map(number, means), *map(percent, shares))
    outcomes = [
        ("total", run.total, number),
        ("success", run.success, percent),
        ("length", run.length, number),
    ]
    for label, series, spell in outcomes:
        if series:
            table.add_row(label, *map(spell, by_stage(series)))
    print_heading(console, run.name, "(the first, the middle and the last tenth of training)")
    print_indented(console, table)
