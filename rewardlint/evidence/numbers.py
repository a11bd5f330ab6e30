"""How figures are written, in findings and in every format."""

import math
import re
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

UNKNOWN = "-"
SIGNIFICANT_DIGITS = 3
# Figures that agree this far differ by rounding alone.
MOST_DIGITS = 6


def number(value: float | None) -> str:
    """Three significant digits, and whole numbers in full up to a million."""
    return _written(value, SIGNIFICANT_DIGITS)


def _written(value: float | None, digits: int) -> str:
    if value is None or not math.isfinite(value):
        return UNKNOWN
    if 10**digits - 0.5 <= abs(value) < max(1e6, 10 ** (digits + 3)):
        return f"{value:,.0f}"
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{value + 0.0:.{digits}g}")


def distinct_numbers(values: Sequence[float]) -> list[str]:
    """With as many more digits as it takes for figures that differ to read differently."""
    for digits in range(SIGNIFICANT_DIGITS, MOST_DIGITS + 1):
        written = [_written(value, digits) for value in values]
        if len(set(written)) == len(set(values)):
            return written
    return [number(value) for value in values]


def rounded_down(value: float) -> float:
    """For an upper limit: whatever is below the figure shown is below the limit too."""
    return float(Context(SIGNIFICANT_DIGITS, ROUND_FLOOR).create_decimal(str(value)))


def rounded_up(value: float) -> float:
    """For a lower limit."""
    return float(Context(SIGNIFICANT_DIGITS, ROUND_CEILING).create_decimal(str(value)))


def percent(part: float | None) -> str:
    """Only exactly none reads 0%, and only exactly all reads 100%."""
    if part is None or not math.isfinite(part):
        return UNKNOWN
    if 0 < part < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= part < 1 - 1e-9 else f"{part:.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], joint: str = "and") -> str:
    """Such as "a, b and c"."""
    return f" {joint} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
