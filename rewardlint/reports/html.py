"""report.html: one file that opens offline."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape
from pydantic_core import to_json

from rewardlint.evidence.numbers import counted, number, percent
from rewardlint.evidence.report import ReportData, verdict_of
from rewardlint.reports import ranking, training, wording
from rewardlint.reports.csv_files import EPISODES_IN_STEPS, render_csv_files
from rewardlint.reports.page.cargo import Cargo
from rewardlint.reports.page.section import Section

PAGE_FOLDER = Path(__file__).parent / "page"
NOTEBOOK_HEIGHT = 640
# Command-line options are shown as code too. What already stands in backticks is matched to pass it over.
OPTION = re.compile(rf"{wording.BACKTICKED.pattern}|(?<!\S)--[a-z][a-z-]*")
# A notebook keeps the page in each cell that shows it, so there its charts get this part of their points.
NOTEBOOK_DETAIL = 0.2


def render_html(report: ReportData) -> str:
    return render_page(report, render_csv_files(report)).decode()


def render_notebook(report: ReportData) -> str:
    """The page in a frame of its own, without downloads."""
    page = render_page(report, {}, detail=NOTEBOOK_DETAIL).decode()
    return (
        f'<iframe title="rewardlint report" sandbox="allow-scripts" srcdoc="{escape(page)}" '
        f'style="width: 100%; height: {NOTEBOOK_HEIGHT}px; border: 0; resize: vertical"></iframe>'
    )


def render_page(
    report: ReportData, tables: Mapping[str, str], out: Path | None = None, *, detail: float = 1
) -> bytes:
    """`tables` are the CSV files to offer as downloads, and `out` is where the witnesses are."""
    cargo = Cargo()
    sections = [
        Section(result, f"target-{index}", cargo, detail / len(report.results))
        for index, result in enumerate(report.results, start=1)
    ]
    template = templates().get_template("page.html")
    page = bytearray()
    for piece in template.generate(report=report, sections=sections, tables=tables, cargo=cargo, out=out):
        page += piece.encode()
        cargo.bytes_written = len(page)
    return bytes(page)


@cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(PAGE_FOLDER / "templates"),
        autoescape=True,
        finalize=lambda value: wording.printable(value) if type(value) is str else value,
        undefined=StrictUndefined,
        optimized=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=number, percent=percent, prose=prose, data=script_data)
    environment.globals.update(
        counted=counted,
        verdict_of=verdict_of,
        wording=wording,
        ranking=ranking,
        training=training,
        static=static,
        episodes_in_steps=EPISODES_IN_STEPS,
    )
    return environment


def in_backticks(match: re.Match[str]) -> str:
    return match[0] if match[0].startswith("`") else f"`{match[0]}`"


def prose(text: str) -> Markup:
    pieces = wording.code_spans(OPTION.sub(in_backticks, wording.printable(text)))
    return Markup().join(
        Markup("<code>{}</code>").format(each) if is_code else each for each, is_code in pieces
    )


def script_data(data: Any) -> Markup:
    """JSON that cannot close the script element that holds it."""
    return Markup(to_json(data, inf_nan_mode="null").decode().replace("<", "\\u003c"))


def static(name: str) -> Markup:
    return Markup((PAGE_FOLDER / "static" / name).read_text(encoding="utf-8"))
