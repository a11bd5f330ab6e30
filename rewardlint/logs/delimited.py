"""CSV and TSV: find the header among titles and blank rows, and leave out a line that was cut off."""

import csv
import os
import re
from collections import Counter
from pathlib import Path

from rewardlint.evidence.errors import RewardlintError
from rewardlint.logs.table import MAX_LINE_BYTES, NotALogError, Table, check_width, literal, path_literal

HEAD_LINES = 200
# The comma comes last, because it may be the decimal mark of a file that uses one of the others.
DELIMITERS = ("\t", ";", "|", ",")
NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?((\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
COMMA_NUMBER = re.compile(r"[-+]?[\d.]+,\d+(e[-+]?\d+)?", re.IGNORECASE)
POINT_NUMBER = re.compile(r"[-+]?\d*\.\d+(e[-+]?\d+)?", re.IGNORECASE)
# 1,234 or 1.234: either a fraction or thousands.
AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")
CUT_OFF = "The last line of {} is cut off, as by a killed job, and was dropped."


def read_head(path: Path) -> list[str]:
    """The first lines, having checked that they are text and within the limit on length."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines: list[str] = []
            while len(lines) < HEAD_LINES and (line := file.readline(MAX_LINE_BYTES)):
                lines.append(line)
                if len(line) >= MAX_LINE_BYTES:
                    raise RewardlintError(
                        f"Line {len(lines)} of {path} is longer than the limit of {MAX_LINE_BYTES:,} bytes."
                    )
    except UnicodeDecodeError:
        raise RewardlintError(
            f"{path} is not UTF-8 text. Save it as CSV in UTF-8, or as Parquet or JSON Lines."
        ) from None
    if not any(line.strip() for line in lines):
        raise NotALogError(f"{path} is empty.")
    return lines


def unfinished_line(path: Path) -> str:
    """What follows the last line break."""
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - MAX_LINE_BYTES, 0))
        return file.read().rpartition(b"\n")[2].rpartition(b"\r")[2].decode(errors="replace")


def read_delimited(path: Path) -> Table:
    lines = read_head(path)
    delimiter = next((each for each in DELIMITERS if _usual_width(lines, each) > 1), ",")
    rows = [_cells(line, delimiter) for line in lines]
    header_row = _find_header(path, lines, rows)
    header = rows[header_row]
    check_width(str(path), len(header))
    width = len(header)
    cells = [f"c{index}" for index in range(width)]

    first = next(index for index, name in enumerate(header) if name)
    blank = " AND ".join(f"tidy({cell}) IS NULL" for cell in cells)
    crowded = literal("a row has more cells than the header, at: ")
    # A job that resumes writes its header again.
    drop = [
        f"c{first} IS NOT DISTINCT FROM {literal(header[first])}",
        f"CASE WHEN c0 IS NULL OR c0 < '!' THEN {blank} ELSE starts_with(c0, '#') END",
    ]
    remarks = []
    if cut := _cut_off_row(unfinished_line(path), delimiter, rows[header_row:]):
        drop.append(cut)
        remarks.append(CUT_OFF.format(path))
    whole_row = f"left(concat_ws({literal(delimiter)}, {', '.join(cells)}, extra), 200)"
    columns = ", ".join(f"{cell}: 'VARCHAR'" for cell in [*cells, "extra"])
    # Threads cannot tell where rows begin if a quoted cell may hold a line break.
    unquoted = not any('"' in line for line in lines[header_row + 1 :])
    sql = f"""
        SELECT {", ".join(cells)} FROM read_csv(
            {path_literal(path)}, auto_detect = false, header = false, skip = {header_row + 1},
            delim = {literal(delimiter)}, quote = '"', escape = '"', columns = {{{columns}}},
            null_padding = true, strict_mode = false, parallel = {unquoted}, hive_partitioning = false,
            max_line_size = {MAX_LINE_BYTES})
        WHERE CASE WHEN {" OR ".join(f"({each})" for each in drop)} THEN false
            WHEN extra IS NULL OR tidy(extra) IS NULL THEN true ELSE error({crowded} || {whole_row}) END"""
    return Table(
        name=str(path),
        sql=sql,
        header=tuple(header),
        decimal_comma=_has_decimal_commas(rows[header_row + 1 :], delimiter),
        is_monitor=[name.lower() for name in header[:3]] == ["r", "l", "t"],
        remarks=tuple(remarks),
    )


def _cells(line: str, delimiter: str) -> list[str]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _usual_width(lines: list[str], delimiter: str) -> int:
    widths = Counter(len(_cells(line, delimiter)) for line in lines if line.strip())
    return max(widths, key=lambda width: (widths[width], width))


def _find_header(path: Path, lines: list[str], rows: list[list[str]]) -> int:
    """The fullest row of names that stands above the numbers. Titles and comments fill fewer cells."""
    numeric = [any(NUMBER.fullmatch(cell) for cell in row) for row in rows]
    filled = [sum(map(bool, row)) for row in rows]
    fullest = max((count for count, is_data in zip(filled, numeric, strict=True) if is_data), default=0)
    data = next((index for index, count in enumerate(filled) if numeric[index] and count == fullest), None)
    names = [index for index in range(len(rows))[:data] if filled[index] and not numeric[index]]
    names = [index for index in names if not lines[index].startswith("#{")]
    if not names:
        raise NotALogError(f"{path} has no header. Add a first row that names each column.")
    wide_enough = [index for index in names if data is not None and len(rows[index]) == len(rows[data])]
    # Names differ from each other, where a row of units beneath them repeats itself.
    return max(wide_enough or names, key=lambda index: (len(set(rows[index]) - {""}), index))


def _cut_off_row(line: str, delimiter: str, rows: list[list[str]]) -> str | None:
    """SQL that matches the last line, if it was cut off. A whole line that only lacks its break stays."""
    cells = _cells(line, delimiter)
    if not any(cells):
        return None
    header, *body = rows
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
