"""Values written in R. Every name and level goes through here, so that it stays text."""

import math
import textwrap
from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np

from rselect.errors import RselectError
from rselect.formula.syntax import quote

WIDTH = 96


def literal(value: Any) -> str:
    """A string, truth value or number, to its last digit."""
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if not math.isfinite(value):
        return "NA" if math.isnan(value) else "Inf" if value > 0 else "-Inf"
    return repr(float(value)).removesuffix(".0")


def vector(values: Iterable[Any]) -> str:
    """``c(...)``, on lines short enough to paste into R's console."""
    items = [literal(value) for value in values]
    return items[0] if len(items) == 1 else _bracket("c", items)


def call(function: str, *arguments: str, **named: str | None) -> str:
    """A call, without the arguments that are None. An underscore in a keyword is R's dot."""
    given = [f"{key.replace('_', '.')} = {value}" for key, value in named.items() if value]
    return _bracket(function, [*arguments, *given])


def _bracket(function: str, items: list[str]) -> str:
    lines = [f"{function}("]
    for item in items:
        if len(lines[-1].rpartition("\n")[2]) + len(item) > WIDTH - 16 and lines[-1][-1] != "(":
            lines[-1] = lines[-1].rstrip()
            lines.append("    ")
        lines[-1] += f"{item}, "
    return "\n".join(lines).removesuffix(", ") + ")"


def snippet(code: str) -> list[str]:
    """The lines of some indented R."""
    return textwrap.dedent(code).strip().split("\n")


def refuse(reason: str) -> NoReturn:
    """Say why no script can give the same numbers."""
    raise RselectError(f"No R script can give the same numbers: {reason}")
