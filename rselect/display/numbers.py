"""Numbers as R prints them: a column shares its decimals, or is all in scientific notation."""

import math
from collections.abc import Sequence

#: Significant digits for the smallest number in a column.
DIGITS = 4
#: The largest number gets up to this many, where the smallest or a near tie needs them.
MOST_DIGITS = 7
#: Fixed notation gives way to scientific past this many characters.
WIDEST = 12
SCIENTIFIC = f".{DIGITS - 1}e"
NEGLIGIBLE = 1e-9

SMALLEST_P_VALUE = 2e-16
STARS = {"***": 0.001, "**": 0.01, "*": 0.05, ".": 0.1}
STAR_LEGEND = "Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"


def format_numbers(values: Sequence[float], decimals: int | None = None) -> list[str]:
    """One column of numbers. NaN becomes the empty string."""
    sizes = [abs(value) for value in values if value and math.isfinite(value)]
    if decimals is not None:
        return [_format(value, f"z.{decimals}f") for value in values]
    # A number far below the rest, such as a zero with rounding error, does not set their style.
    least = max(sizes, default=0) * NEGLIGIBLE
    style = _style([size for size in sizes if size >= least])
    return [_format(value, SCIENTIFIC if 0 < abs(value) < least else style) for value in values]


def _format(value: float, style: str) -> str:
    if math.isnan(value):
        return ""
    if math.isinf(value):
        return "Inf" if value > 0 else "-Inf"
    return "0" if value == 0 and style == SCIENTIFIC else format(value, style)


def _style(sizes: list[float]) -> str:
    """The format for a column whose non-zero numbers have these sizes."""
    if not sizes:
        return "z.0f"
    # The decimals that show one digit of the largest number, and of the smallest.
    largest, smallest = (-math.floor(math.log10(size)) for size in (max(sizes), min(sizes)))
    most = max(largest + MOST_DIGITS - 1, 0)
    decimals = max(min(smallest + DIGITS - 1, most), smallest + DIGITS - 2, 0)
    if largest > -4:  # under 10,000, where a criterion's decimals still matter
        decimals = max(decimals, 2)
    distinct = len({round(size, most) for size in sizes})
    while decimals < most and len({round(size, decimals) for size in sizes}) < distinct:
        decimals += 1
    while decimals and all(_ends_in_zero(size, decimals) for size in sizes):
        decimals -= 1
    return SCIENTIFIC if len(f"{max(sizes):.{decimals}f}") > WIDEST else f"z.{decimals}f"


def _ends_in_zero(size: float, decimals: int) -> bool:
    return round(size, decimals) == round(size, decimals - 1)


def format_p_value(value: float) -> str:
    """A p-value to three digits, as in ``summary.lm``."""
    if math.isnan(value):
        return ""
    if value < SMALLEST_P_VALUE:
        return f"< {SMALLEST_P_VALUE:g}"
    return f"{value:.2e}" if value < 1e-4 else f"{value:#.3g}"


def stars(p_value: float) -> str:
    """R's mark of significance."""
    return next((mark for mark, level in STARS.items() if p_value <= level), "")
