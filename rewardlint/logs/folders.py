"""The files of a folder, or those that go with one file, sorted by how they are read."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from rewardlint.evidence.terms import UNEXPLAINED
from rewardlint.logs.events import is_event_file, owning_folder

Format = Literal["delimited", "json", "parquet", "workbook", "events"]

FORMATS: dict[str, Format] = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".xlsx": "workbook",
}
# Spinning Up and its descendants write tab-separated values under this name.
TABLE_IN_TEXT = "progress.txt"
# A library writes one run in several of these formats, side by side.
LIBRARY_FILE = re.compile(r"progress\.(csv|json)|result\.json|.*monitor\.csv|.*tfevents.*")
# A folder of our own reports is known by its report.json. These files in it are not training logs.
OUR_REPORT = re.compile(rb'\{\s*"schema": ?\d+,\s*"version":')
OUR_FILES = re.compile(r"report\.(html|json)|(summary|episodes|steps|training)\.csv|witnesses")
RECORDING = re.compile(rf"env,episode,step,.*,term/{UNEXPLAINED}\s*".encode())


@dataclass
class Contents:
    # By folder: its tables, and the event files of its TensorBoard writer.
    tables: defaultdict[Path, list[Path]] = field(default_factory=lambda: defaultdict(list))
    events: defaultdict[Path, list[Path]] = field(default_factory=lambda: defaultdict(list))
    others: list[Path] = field(default_factory=list)


def format_of(path: Path) -> Format | None:
    if is_event_file(path):
        return "events"
    name = path.name.lower().removesuffix(".gz")
    return "delimited" if name == TABLE_IN_TEXT else FORMATS.get(Path(name).suffix)


def list_folder(top: Path) -> Contents:
    """To any depth. Hidden files and our own reports are nobody's logs."""
    contents, paths = Contents(), sorted(top.rglob("*"))
    reports = [path.parent for path in paths if path.name == "report.json" and _is_our_report(path)]
    for path in paths:
        inside = [path.relative_to(each).parts for each in reports if each in path.parents]
        hidden = any(part.startswith((".", "~$")) for part in path.relative_to(top).parts)
        if hidden or not path.is_file() or any(OUR_FILES.fullmatch(parts[0]) for parts in inside):
            continue
        if is_event_file(path):
            contents.events[top if path.parent == top else owning_folder(path)].append(path)
        else:
            (contents.tables[path.parent] if format_of(path) else contents.others).append(path)
    return contents


def is_recording(path: Path) -> bool:
    """It was written by RecordTerms or TermsCallback."""
    with path.open("rb") as file:
        return bool(RECORDING.fullmatch(file.readline(100_000)))


def with_siblings(path: Path) -> list[Path]:
    """Parallel environments record to terms.csv, terms.1.csv and so on."""
    numbered = re.compile(rf"{re.escape(path.stem)}\.\d+\.csv")
    siblings = sorted(each for each in path.parent.iterdir() if numbered.fullmatch(each.name))
    return [path, *siblings] if siblings and is_recording(path) else [path]


def _is_our_report(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(OUR_REPORT.match(file.read(100)))
