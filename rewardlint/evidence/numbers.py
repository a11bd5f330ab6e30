"""How figures are written, in findings and in every format."""

import math
import re
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

UNKNOWN = "-"
SIGNIFICANT_DIGITS = 3


def number(value: float | None) -> str:
    """Three significant digits, and whole numbers in full up to a million."""
    if value is None or not math.isfinite(value):
        return UNKNOWN
    if 999.5 <= abs(value) < 1e6:
        return f"{value:,.0f}"
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{value + 0.0:.{SIGNIFICANT_DIGITS}g}")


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
