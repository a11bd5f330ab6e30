"""Building blocks of terminal output. Text never passes through Rich's markup, so it stays as written."""

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from rewardlint.reports.wording import BACKTICKED, printable

# Longer lines are hard to read, however wide the window.
PROSE_WIDTH = 100
INDENT = 2
COLUMN_GAP = 2
STYLES = {
    "error": "bold red",
    "failed": "bold red",
    "incomplete": "bold red",
    "exploit": "red",
    "warning": "bold yellow",
    "inconclusive": "bold yellow",
    "undecided": "bold yellow",
    "note": "bold cyan",
    "passed": "bold green",
    "wanted": "green",
}


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style=style, overflow="fold")


def prose(text: str, style: str = "") -> Text:
    """A message, with the names in backticks picked out."""
    styled = plain(text, style)
    styled.highlight_regex(BACKTICKED.pattern, "cyan")
    return styled


def status(word: str) -> Text:
    return Text(word, style=STYLES.get(word, "dim"))


def print_paragraph(console: Console, text: Text, label: Text | str = "", indent: int = INDENT) -> None:
    """Wrap the text so that it hangs beside its label."""
    margin = Text(" " * indent) + label
    width = max(min(console.width, PROSE_WIDTH) - margin.cell_len, 20)
    for line in text.wrap(console, width):
        line.rstrip()
        console.print(margin + line, soft_wrap=True)
        margin = Text(" " * margin.cell_len)


def print_heading(console: Console, title: str, detail: str = "") -> None:
    console.print()
    print_paragraph(console, Text.assemble(plain(title, "bold"), " ", plain(detail, "dim")), indent=0)


def new_table(*headers: str, numeric: range = range(0)) -> Table:
    """A table without lines. The columns at the `numeric` positions are aligned right."""
    table = Table(box=None, pad_edge=False, header_style="dim")
    for index, header in enumerate(headers):
        table.add_column(plain(header), justify="right" if index in numeric else "left", overflow="fold")
    return table


def print_indented(console: Console, block: RenderableType) -> None:
    console.print(Padding(block, (0, 0, 0, INDENT), expand=False))
