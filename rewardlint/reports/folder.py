"""The output folder, written so that nothing in it is ever lost or left half done."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.report import ReportData
from rewardlint.reports.csv_files import HEADERS, render_csv_files
from rewardlint.reports.html import render_page
from rewardlint.reports.json_file import render_json

REPORT_FILES = ("report.html", "report.json", "summary.csv", "episodes.csv", "steps.csv", "training.csv")
# Our files are known by how they begin, so a folder that was copied or restored is still ours.
OPENING_BYTES = 2048
# Enough to tell our tables from others, and few enough that a later version may add columns.
TELLING_COLUMNS = 3
OPENINGS = {
    ".html": re.compile(rb'<meta name="generator" content="rewardlint'),
    ".json": re.compile(rb'\A\{\s*"schema": ?\d+,\s*"(version|finding)":'),
    ".csv": re.compile(
        rb"\A(%b)," % "|".join(",".join(header[:TELLING_COLUMNS]) for header in HEADERS).encode()
    ),
}


def write_folder(report: ReportData, out: Path) -> None:
    """Write the page, the JSON, the CSV files and the witnesses. Earlier witnesses stay."""
    tables = render_csv_files(report)
    witnesses = {path: text for each in report.results for path, text in each.attachments.witnesses.items()}
    files = {name: text.encode() for name, text in (witnesses | tables).items()}
    files["report.html"] = render_page(report, tables, out)
    # It goes in last, so whatever it names is already there.
    files["report.json"] = render_json(report).encode()
    check_folder(out, files)
    try:
        replace_together(files, out)
    except OSError as error:
        raise cannot_write(out, error) from error


def check_folder(out: Path, names: Iterable[str] = REPORT_FILES) -> None:
    """Refuse a folder in which one of these files is somebody else's."""
    try:
        foreign = [name for name in names if not is_replaceable(out / name)]
    except OSError as error:
        raise cannot_write(out, error) from error
    if foreign:
        raise RewardlintError(
            f"{out / foreign[0]} was not written by rewardlint, so it will not be replaced. "
            "Move it, or choose another folder with --out."
        )


def is_replaceable(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            opening = file.read(OPENING_BYTES)
    except FileNotFoundError:
        return True
    return not opening or bool(OPENINGS[path.suffix].search(opening))


def replace_together(files: Mapping[str, bytes], out: Path) -> None:
    """No file moves into place until all of them are whole on the disk."""
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".rewardlint-", dir=out) as staging:
        moves = {Path(staging, str(index)): out / name for index, name in enumerate(files)}
        for (draft, final), content in zip(moves.items(), files.values(), strict=True):
            final.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for draft, final in moves.items():
            draft.replace(final)


def cannot_write(out: Path, error: OSError) -> RewardlintError:
    return RewardlintError(
        f"Cannot write the report to {out}: {error.strerror}. "
        "Put that right, or choose another folder with --out."
    )
