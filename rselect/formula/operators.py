"""R's arithmetic, comparison and logical operators. A missing operand gives a missing result."""

import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from rselect.errors import RselectError
from rselect.formula import vectors
from rselect.formula.calls import Call
from rselect.formula.collation import sort_key
from rselect.formula.columns import read_vector
from rselect.formula.vectors import Vector
from rselect.types import Floats

#: The longest vector that ``:`` or ``seq`` may make.
MAX_SEQUENCE = 1_000_000

ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "%%": np.mod,
    "%/%": np.floor_divide,
}
COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def unary(call: Call, symbol: str, operand: Vector) -> Vector:
    """``-x``, ``+x`` or ``!x``."""
    values = call.numbers(operand)
    if symbol == "!":
        return vectors.logical(values == 0, np.isnan(values))
    return vectors.number(-values if symbol == "-" else values, operand.names)


def binary(call: Call, symbol: str, left: Vector, right: Vector) -> Vector:
    """Any operator between two operands."""
    if symbol in ARITHMETIC:
        values = ARITHMETIC[symbol](*_as_numbers(call, left, right))
        return vectors.number(values, left.names or right.names)
    if symbol in COMPARISONS:
        first, second = _comparable(call, symbol, left, right)
        result = vectors.logical(
            COMPARISONS[symbol](first, second), np.isnan(first) | np.isnan(second)
        )
        return replace(result, names=left.names or right.names)
    if symbol == "%in%":
        return _member(call.flat(left), call.flat(right))
    if symbol == ":":
        return _colon(call, left, right)
    if symbol in ("&&", "||") and max(len(left), len(right)) > 1:
        call.fail(f"{symbol} takes single values. For columns write {symbol[0]}.")
    first, second = _as_numbers(call, left, right)
    unknown = np.isnan(first) | np.isnan(second)
    if symbol[0] == "&":
        false = (first == 0) | (second == 0)
        return vectors.logical(~false, unknown & ~false)
    true = (np.abs(first) > 0) | (np.abs(second) > 0)
    return vectors.logical(true, unknown & ~true)


def _as_numbers(call: Call, left: Vector, right: Vector) -> Any:
    if left.kind == right.kind == "time":
        unit = min(left.unit, right.unit)
        return call.aligned(left.data / unit, right.data / unit)
    return call.aligned(call.numbers(left), call.numbers(right))


def _comparable(call: Call, symbol: str, left: Vector, right: Vector) -> Any:
    """Two arrays of numbers that compare as the operands do."""
    if "time" in (left.kind, right.kind):
        left, right = (as_time(call, side) if side.has_levels else side for side in (left, right))
    if not left.has_levels and not right.has_levels:
        return _as_numbers(call, left, right)
    left, right = call.flat(left), call.flat(right)
    ranked = symbol not in ("==", "!=")
    scale = next((side for side in (left, right) if side.kind == "ordered"), None)
    if ranked and scale is None and not left.kind == right.kind == "text":
        call.diagnose(left)
        call.diagnose(right)
        call.fail(f"{symbol} needs numbers on both sides, text on both, or an ordered factor.")
    sides = [vectors.as_factor(left), vectors.as_factor(right)]
    labels = {*sides[0].labels, *sides[1].labels}
    order = scale.labels if ranked and scale is not None else sorted(labels, key=sort_key)
    if unknown := labels - set(order):
        call.fail(f"{min(unknown)!r} is not a level of the ordered factor.")
    rank = {label: place for place, label in enumerate(order)}
    return call.aligned(*(side.by_level([rank[label] for label in side.labels]) for side in sides))


def as_time(call: Call, vector: Vector) -> Vector:
    """Text in the form 2024-01-31, as dates."""
    try:
        if not all(label[4:5] == "-" for label in vector.labels):
            raise ValueError
        times = read_vector(np.array(vector.labels, dtype="datetime64[s]"), "The text")
    except (ValueError, RselectError):
        call.fail("dates must be written as '2024-01-31'. Convert others with pd.to_datetime.")
    return replace(times, data=vector.by_level(times.data.tolist()))


def _member(left: Vector, right: Vector) -> Vector:
    """``%in%``, which is never missing."""
    if left.has_levels or right.has_levels:
        found = ~vectors.recode(left, vectors.used_levels(vectors.as_factor(right)), None).missing
    else:
        found = np.isin(vectors.numbers_in(left), vectors.numbers_in(right))
    return vectors.logical(found | (left.missing & right.missing.any()))


def _colon(call: Call, left: Vector, right: Vector) -> Vector:
    if left.has_levels or right.has_levels or len(left) != 1 or len(right) != 1:
        call.fail(": makes a sequence here. For a product write *, for factors interaction().")
    start, stop = call.number(left, "each end"), call.number(right, "each end")
    return vectors.number(steps(call, start, stop, 1 if stop >= start else -1))


def steps(call: Call, start: float, stop: float, by: float) -> Floats:
    """From ``start`` in steps of ``by``, as far as ``stop``."""
    count = (stop - start) / by if by else -1
    if not 0 <= count < MAX_SEQUENCE:
        call.fail(f"the sequence must reach its end within {MAX_SEQUENCE:,} steps.")
    values = start + by * np.arange(int(count + 1e-10) + 1, dtype=np.float64)
    return np.minimum(values, stop) if by > 0 else np.maximum(values, stop)
