"""R's functions of numbers: those applied row by row, and summaries of a whole column."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rselect.formula import vectors
from rselect.formula.calls import Call, function
from rselect.formula.vectors import Vector
from rselect.types import Floats

AS_IN_NUMPY = (
    "abs sign sqrt exp expm1 log2 log10 log1p floor trunc "
    "sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh"
)
ELEMENTWISE = {name: getattr(np, name) for name in AS_IN_NUMPY.split()} | {"ceiling": np.ceil}
#: The name in scipy.special of each function that NumPy lacks.
SPECIAL = {
    "gamma": "gamma",
    "lgamma": "gammaln",
    "digamma": "digamma",
    "plogis": "expit",
    "qlogis": "logit",
    "pnorm": "ndtr",
    "qnorm": "ndtri",
}


def _mad(values: Floats) -> Any:
    return 1.4826 * np.median(np.abs(values - np.median(values)))


def _variance(values: Floats) -> Any:
    return np.var(values, ddof=1) if len(values) > 1 else np.nan


OF_ONE_COLUMN: dict[str, Callable[[Floats], Any]] = {
    "median": np.median,
    "var": _variance,
    "sd": lambda values: np.sqrt(_variance(values)),
    "IQR": lambda values: np.ptp(quantiles(values, np.array([0.25, 0.75]))),
    "mad": _mad,
}
OF_ALL_ARGUMENTS: dict[str, Callable[[Floats], Any]] = {
    "sum": np.sum,
    "prod": np.prod,
    "min": np.min,
    "max": np.max,
    "range": lambda values: [values.min(), values.max()],
}


@function(*ELEMENTWISE)
def _elementwise(call: Call, x: Vector) -> Vector:
    return vectors.number(ELEMENTWISE[call.node.value](call.numbers(x)), x.names)


@function(*SPECIAL, "factorial")
def _special(call: Call, x: Vector) -> Vector:
    name, values = call.node.value, call.numbers(x)
    if name == "factorial":
        name, values = "gamma", values + 1
    return vectors.number(getattr(special, SPECIAL[name])(values), x.names)


@function("log", "logb")
def _log(call: Call, x: Vector, base: Vector | None = None) -> Vector:
    if base is None:
        return vectors.number(np.log(call.numbers(x)), x.names)
    values, bases = call.aligned(call.numbers(x), call.numbers(base))
    exact = {10.0: np.log10, 2.0: np.log2}.get(bases.item()) if bases.size == 1 else None
    return vectors.number(exact(values) if exact else np.log(values) / np.log(bases), x.names)


@function("atan2")
def _atan2(call: Call, y: Vector, x: Vector) -> Vector:
    return vectors.number(np.arctan2(*call.aligned(call.numbers(y), call.numbers(x))))


@function("round")
def _round(call: Call, x: Vector, digits: Vector | None = None) -> Vector:
    """The nearer of the two candidates as doubles; on a tie, the even one."""
    values, places = call.numbers(x), call.whole(digits, "digits", 0, -300, 300)
    if places == 0:
        return vectors.number(np.rint(values), x.names)
    scale = 10.0**places
    below = np.floor(values * scale)
    down, up = below / scale, np.ceil(values * scale) / scale
    gap = (up - values) - (values - down)
    rounded = np.where((gap < 0) | ((gap == 0) & (below % 2 == 1)), up, down)
    return vectors.number(np.where(np.abs(below) < 1e15, rounded, values), x.names)


@function("signif")
def _signif(call: Call, x: Vector, digits: Vector | None = None) -> Vector:
    values = call.numbers(x)
    places = call.whole(digits, "digits", 6, 1, 22) - 1 - np.floor(np.log10(np.abs(values)))
    scale = 10.0 ** np.abs(places)
    rounded = np.where(places > 0, np.rint(values * scale) / scale, np.rint(values / scale) * scale)
    return vectors.number(np.where(np.isfinite(scale), rounded, values), x.names)


@function("pmin", "pmax")
def _parallel(call: Call, *columns: Vector, na_rm: Vector | None = None) -> Vector:
    keeping, skipping = (
        (np.minimum, np.fmin) if call.node.value == "pmin" else (np.maximum, np.fmax)
    )
    pick = skipping if call.flag(na_rm, "na.rm") else keeping
    values = functools.reduce(pick, call.aligned(*map(call.numbers, columns)))
    return vectors.number(values, columns[0].names)


def _summarised(call: Call, values: Floats, na_rm: Vector | None) -> Floats:
    """The values that a summary is taken over."""
    missing = np.isnan(values)
    if not call.flag(na_rm, "na.rm") and missing.any():
        call.fail("some values are missing, so the result would be too. Add na.rm = TRUE.")
    if missing.all():
        call.fail("there are no values to summarise.")
    return values[~missing]


@function(*OF_ONE_COLUMN, summary=True)
def _of_one_column(call: Call, x: Vector, *, na_rm: Vector | None = None) -> Vector:
    return vectors.number(OF_ONE_COLUMN[call.node.value](_summarised(call, call.column(x), na_rm)))


@function(*OF_ALL_ARGUMENTS, summary=True)
def _of_all_arguments(call: Call, *columns: Vector, na_rm: Vector | None = None) -> Vector:
    values = np.concatenate([call.numbers(column).ravel() for column in columns])
    return vectors.number(OF_ALL_ARGUMENTS[call.node.value](_summarised(call, values, na_rm)))


@function("mean", summary=True)
def _mean(call: Call, x: Vector, trim: Vector | None = None, na_rm: Vector | None = None) -> Vector:
    values = _summarised(call, call.numbers(x), na_rm)
    share = call.number(trim, "trim", 0)
    if share > 0:
        cut = min(int(len(values) * min(share, 0.5)), (len(values) - 1) // 2)
        values = np.sort(values)[cut : len(values) - cut]
    # Extended precision, as in R, so that x > mean(x) is false for a value equal to the mean.
    return vectors.number(np.mean(values, dtype=np.longdouble))


@function("quantile", summary=True)
def _quantile(
    call: Call,
    x: Vector,
    probs: Vector | None = None,
    na_rm: Vector | None = None,
    names: Vector | None = None,
) -> Vector:
    shares = np.linspace(0, 1, 5) if probs is None else call.column(probs)
    if not ((shares >= 0) & (shares <= 1)).all():
        call.fail("probs must be from 0 to 1.")
    return vectors.number(quantiles(_summarised(call, call.column(x), na_rm), shares))


def quantiles(values: Floats, shares: Floats) -> Floats:
    """Hyndman and Fan's type 7, rounded as R's is, since rows are compared with the result."""
    ordered = np.sort(values)
    place = 1 + (len(ordered) - 1) * shares
    below, above = ordered[np.floor(place).astype(int) - 1], ordered[np.ceil(place).astype(int) - 1]
    weight = place - np.floor(place)
    return np.where(below == above, below, (1 - weight) * below + weight * above)


@function("unique", summary=True)
def _unique(call: Call, x: Vector) -> Vector:
    """Distinct numbers in order of appearance, as in ``cut(x, unique(quantile(x)))``."""
    return vectors.number(pd.unique(call.column(x)))


@function("diff", summary=True)
def _diff(call: Call, x: Vector) -> Vector:
    """Differences of a summary, as in ``x / diff(range(x))``."""
    if call.reads_rows(call.node.children[0]):
        call.fail("a row's value would depend on the other rows. Compute it as a column.")
    return vectors.number(np.diff(call.column(x)))


@function("rowSums", "rowMeans")
def _across_columns(call: Call, x: Vector, na_rm: Vector | None = None) -> Vector:
    values = call.numbers(x)
    if values.ndim != 2:
        call.fail("a matrix is needed, such as cbind(a, b).")
    counted = ~(np.isnan(values) & call.flag(na_rm, "na.rm"))
    sums = values.sum(axis=1, where=counted)
    return vectors.number(sums if call.node.value == "rowSums" else sums / counted.sum(axis=1))


@function("length", summary=True)
def _length(call: Call, x: Vector) -> Vector:
    return vectors.number(x.data.size)
