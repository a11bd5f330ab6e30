"""CSV, TSV and sheets. DuckDB sniffs the dialect; this finds the header under titles, and the last row."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from statistics import median_low
from zipfile import BadZipFile

from rewardlint.evidence.errors import RewardlintError
from rewardlint.logs.table import (
    MAX_LINE_BYTES,
    Engine,
    NotALogError,
    Table,
    TidyCsv,
    check_width,
    literal,
    path_literal,
)
from rewardlint.logs.text import CUT_OFF, Text

NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?((\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
COMMA_NUMBER = re.compile(r"[-+]?[\d.]+,\d+(e[-+]?\d+)?", re.IGNORECASE)
POINT_NUMBER = re.compile(r"[-+]?\d*\.\d+(e[-+]?\d+)?", re.IGNORECASE)
# 1,234 or 1.234: either a fraction or thousands.
AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")
# What a spreadsheet's user calls a last row that sums up the others.
FOOTERS = ("total", "totals", "grand total", "sum", "mean", "average")


def read_delimited(engine: Engine, text: Text) -> Table:
    lines = text.head()
    if any(len(line) >= MAX_LINE_BYTES for line in lines):
        raise RewardlintError(f"{text.name} has a line longer than the limit of {MAX_LINE_BYTES:,} bytes.")
    skipped = _find_header(text.name, lines) + 1
    delimiter = _sniff_delimiter(engine, text.name, lines[skipped - 1 :])
    header, *body = (_cells(line, delimiter) for line in lines[skipped - 1 :])
    check_width(text.name, len(header))
    cells = [f"c{index}" for index in range(len(header))]

    first = next(index for index, name in enumerate(header) if name)
    blank = f"tidy(concat({', '.join(cells)})) IS NULL"
    # A job that resumes writes its header again.
    drop = [
        f"c{first} IS NOT DISTINCT FROM {literal(header[first])}",
        f"CASE WHEN c0 IS NULL OR c0 < '!' THEN {blank} ELSE starts_with(c0, '#') END",
    ]
    remarks, tail = [], text.tail()
    if cut := _cut_off_row(tail[-1], delimiter, header, body):
        drop.append(cut)
        remarks.append(CUT_OFF.format(text.name))
    if footers := _footers(tail, delimiter):
        drop.append(f"coalesce(tidy(c0) IN ({', '.join(map(literal, footers))}), false)")
        remarks.append(f'The row "{footers[0]}" at the end of {text.name} is left out.')

    crowded = literal("a row has more cells than the header, at: ")
    whole_row = f"left(concat_ws({literal(delimiter)}, {', '.join(cells)}, extra), 200)"
    columns = ", ".join(f"{cell}: 'VARCHAR'" for cell in [*cells, "extra"])
    # Threads cannot tell where rows begin if a quoted cell may hold a line break.
    quoted = any('"' in line for line in lines[skipped:])
    sql = f"""
        SELECT {", ".join(cells)} FROM read_csv(
            {path_literal(text.path)}, auto_detect = false, header = false, skip = {skipped},
            delim = {literal(delimiter)}, quote = '"', escape = '"', columns = {{{columns}}},
            null_padding = true, strict_mode = false, parallel = {not quoted}, hive_partitioning = false,
            max_line_size = {MAX_LINE_BYTES})
        WHERE CASE WHEN {" OR ".join(f"({each})" for each in drop)} THEN false
            WHEN extra IS NULL OR tidy(extra) IS NULL THEN true ELSE error({crowded} || {whole_row}) END"""
    decimal_comma = _has_decimal_commas(body, delimiter)
    return Table(
        name=text.name,
        sql=sql,
        header=tuple(header),
        decimal_comma=decimal_comma,
        tidy=None if remarks or decimal_comma else TidyCsv(text.path, delimiter, skipped, quoted),
        is_monitor=[name.lower() for name in header[:3]] == ["r", "l", "t"],
        remarks=tuple(remarks),
    )


def sheets(engine: Engine, path: Path) -> Iterator[Text]:
    """Each sheet of a workbook, as CSV."""
    from openpyxl import load_workbook  # type: ignore[import-untyped, unused-ignore]

    with path.open("rb") as workbook:
        try:
            pages = load_workbook(workbook, read_only=True, data_only=True).worksheets
        except (BadZipFile, KeyError):
            raise RewardlintError(f"{path} is not an Excel workbook, or is damaged.") from None
        for page in pages:
            copy = engine.new_file()
            page.reset_dimensions()
            with copy.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(page.iter_rows(values_only=True))
            yield Text(f"{path}, sheet {page.title}" if len(pages) > 1 else str(path), copy)


def _sniff_delimiter(engine: Engine, name: str, lines: list[str]) -> str:
    sample = engine.new_file()
    sample.write_text("".join(line for line in lines if line.strip()), encoding="utf-8")
    sniff = f"""SELECT Delimiter FROM sniff_csv({path_literal(sample)}, ignore_errors = true,
        all_varchar = true, header = true, skip = 0, max_line_size = {MAX_LINE_BYTES})"""
    return str(engine.rows(name, sniff)[0][0])


def _cells(line: str, delimiter: str) -> list[str]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _find_header(name: str, lines: list[str]) -> int:
    """The line with the most names above the numbers. Titles have fewer, and units repeat themselves."""
    rows = [[cell for part in re.split(r"[,;\t|]", line) if (cell := part.strip(' "\n'))] for line in lines]
    numbers = [sum(bool(NUMBER.fullmatch(cell)) for cell in row) for row in rows]
    usual = median_low([count for count in numbers if count] or [1])
    # A header may number a few of its columns, and a title may hold a number.
    data = next((at for at, count in enumerate(numbers) if count >= usual), len(rows))
    names = [at for at in range(data) if 2 * numbers[at] < len(rows[at]) and not lines[at].startswith("#{")]
    if not names:
        raise NotALogError(f"{name} has no header. Add a first row that names each column.")
    return max(names, key=lambda at: (not numbers[at], len(set(rows[at])), at))


def _footers(tail: list[str], delimiter: str) -> list[str]:
    """The labels of last rows that sum up the others."""
    labels = [cells[0] for line in tail[1:] if any(cells := _cells(line, delimiter))]
    found = [label for label in labels if label.lower().rstrip(":") in FOOTERS]
    return found if found == labels[len(labels) - len(found) :] and len(set(found)) == len(found) else []


def _cut_off_row(line: str, delimiter: str, header: list[str], body: list[list[str]]) -> str | None:
    """SQL that matches the last line, if it was cut off. A whole line that only lacks its break stays."""
    cells = _cells(line, delimiter)
    if not any(cells):
        return None
    ends_in_number = all(row and NUMBER.fullmatch(row[-1]) for row in body[:-1] if any(row))
    whole = len(cells) >= len(header) and line.count('"') % 2 == 0
    if whole and (NUMBER.fullmatch(cells[-1]) or not ends_in_number):
        return None
    # The reader may or may not keep the broken cell, so the cells around it identify the row.
    broken = min(len(cells), len(header)) - 1
    before = [f"coalesce(tidy(c{at}), '') = {literal(cells[at])}" for at in range(broken)]
    after = [f"c{at} IS NULL" for at in range(broken + 1, len(header))]
    # Nested, so that nearly every row is let through after one cheap test.
    cheap = after[-1] if after else f"coalesce(contains(c{broken}, {literal(cells[broken])}), true)"
    return f"CASE WHEN {cheap} THEN {' AND '.join(before + after) or 'true'} ELSE false END"


def _has_decimal_commas(rows: list[list[str]], delimiter: str) -> bool:
    cells = [cell for row in rows for cell in row]
    if any(POINT_NUMBER.fullmatch(cell) and not AMBIGUOUS.fullmatch(cell) for cell in cells):
        return False
    commas = [cell for cell in cells if COMMA_NUMBER.fullmatch(cell)]
    return any(delimiter == ";" or not AMBIGUOUS.fullmatch(cell) for cell in commas)
