"""Functions that are not R's: the user's own from ``context=``, and habits from Python."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from rselect.errors import RselectError, did_you_mean
from rselect.formula import vectors
from rselect.formula.calls import FUNCTIONS, Call
from rselect.formula.columns import read_vector
from rselect.formula.vectors import Vector
from rselect.types import Ints

#: R's way to write what NumPy, pandas and patsy call by these names.
R_SPELLING = {
    "power": "I(x^2)",
    "pow": "I(x^2)",
    "square": "I(x^2)",
    "where": "ifelse(test, yes, no)",
    "maximum": "pmax(x, 0)",
    "minimum": "pmin(x, 0)",
    "clip": "pmin(pmax(x, low), high)",
    "std": "sd(x)",
    "ceil": "ceiling(x)",
    "ln": "log(x)",
    "isnan": "is.na(x)",
    "isna": "is.na(x)",
    "isin": "x %in% c(...)",
    "len": "length(x)",
    "int": "as.integer(x)",
    "float": "as.numeric(x)",
    "center": "scale(x, scale = FALSE)",
    "standardize": "scale(x)",
    "cr": "ns(x, df)",
    "Q": "the name in backticks",
    "Treatment": "relevel(factor(x), ref = '...')",
}
#: What to do in place of functions that R's textbooks use.
ALTERNATIVES = {
    **dict.fromkeys(["s", "lo", "te"], "Smoothers are not fitted. For a spline write ns(x, df)."),
    "Error": "Error strata are not fitted. For fixed blocks, add the factor as a term.",
    "paste": "To combine factors write interaction(a, b).",
    "reorder": "To choose the baseline write relevel(f, ref = '...').",
    "findInterval": "Write cut(x, breaks, right = FALSE).",
    **dict.fromkeys(
        ["contr.treatment", "contr.sum", "contr.helmert", "contr.poly"],
        "Name the contrasts alone, as in C(f, contr.sum). For a baseline use relevel().",
    ),
    **dict.fromkeys(
        ["lag", "rank", "cumsum", "ave", "rev", "sort"],
        "A row's value would depend on the other rows, so compute it as a column of the data.",
    ),
}


def call_own(
    call: Call, own: Callable[..., Any], arguments: list[Vector | None], rows: Ints | None = None
) -> Vector:
    """Call the user's function on some rows, or all, as NumPy arrays that it is free to change."""
    given = []
    for keyword, node, vector in zip(
        call.node.keywords, call.node.children, arguments, strict=True
    ):
        is_column = call.reads_rows(node)
        cut = vector.take(rows) if vector is not None and is_column else vector
        given.append((keyword, _to_python(cut, is_column)))
    try:
        result = own(*(v for key, v in given if not key), **{key: v for key, v in given if key})
    except Exception as error:
        raise RselectError(f"{call.node.text} raised {type(error).__name__}: {error}") from error
    return read_vector(result, f"The value of {call.node.text}")


def is_row_wise(
    call: Call, own: Callable[..., Any], arguments: list[Vector | None], whole: Vector
) -> bool:
    """Whether the function gives each half of the rows the values that it gave them together."""
    for half in np.array_split(np.arange(len(whole)), 2):
        try:
            alone, together = call_own(call, own, arguments, half), whole.take(half)
        except RselectError:
            return False
        if alone.data.shape != together.data.shape:
            return False
        if alone.has_levels or together.has_levels:
            first, second = _to_python(alone, True), _to_python(together, True)
            same = (first == second) | (pd.isna(first) & pd.isna(second))
        else:  # a matrix product rounds differently in a different shape
            size = np.abs(together.data[np.isfinite(together.data)]).max(initial=0)
            same = np.isclose(alone.data, together.data, 1e-9, 1e-12 * size, equal_nan=True)
        if not same.all():
            return False
    return True


def _to_python(vector: Vector | None, is_column: bool) -> Any:
    """An argument as the user's function expects it: a column as an array, a constant as typed."""
    if vector is None:
        return None
    if vector.has_levels:
        array = np.fromiter([*vector.levels, None], dtype=object)[vector.data]
    elif vector.kind == "logical" and not vector.missing.any():
        array = vector.data != 0
    else:
        array = vectors.numbers_in(vector).copy()
    if is_column or array.shape != (1,):
        return array
    value = array.item()
    return int(value) if isinstance(value, float) and value.is_integer() else value


def unknown_function(name: str, context: Mapping[str, Any]) -> str:
    """What to tell someone who called a function that does not exist."""
    owner, _, last = name.rpartition(".")
    in_r = last.replace("arc", "a")
    is_python = owner in ("np", "numpy", "math", "pd")
    if last in R_SPELLING or (is_python and in_r in FUNCTIONS):
        spelling = R_SPELLING.get(last, f"{in_r}(x)")
        return f"{name} is not known, because formulas are R and not Python. Write {spelling}."
    if name in ALTERNATIVES:
        return f"there is no function {name!r}. {ALTERNATIVES[name]}"
    known = [*FUNCTIONS, *(str(key) for key, value in context.items() if callable(value))]
    return (
        f"there is no function {name!r}.{did_you_mean(name, known)} To use your own, pass "
        f"context={{{name!r}: function}}."
    )
