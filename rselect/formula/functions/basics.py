"""R's functions that build, test, convert and choose between vectors."""

from dataclasses import replace
from typing import Any

import numpy as np

from rselect.errors import listing, warn
from rselect.formula import vectors
from rselect.formula.calls import Call, function, learn
from rselect.formula.diagnosis import IS_NUMBER
from rselect.formula.operators import MAX_SEQUENCE, as_time, binary, steps
from rselect.formula.vectors import DAY, Vector
from rselect.memory import require_memory


@function("I", "offset", "identity")
def _identity(call: Call, x: Vector) -> Vector:
    return x


def _in_common(call: Call, parts: tuple[Vector, ...]) -> tuple[Vector, list[Any]]:
    """An empty vector of the kind that can hold all the parts, and their data in that kind."""
    if not any(part.has_levels for part in parts):
        kind = "logical" if all(part.kind == "logical" for part in parts) else "number"
        return Vector(kind, None), [vectors.numbers_in(part) for part in parts]
    texts = [vectors.as_text(call.flat(part)) for part in parts]
    common = vectors.text(np.zeros(0, np.intp), [level for t in texts for level in t.levels])
    return common, [vectors.recode(text, common.levels, None).data for text in texts]


@function("c")
def _concatenate(call: Call, *parts: Vector) -> Vector:
    common, arrays = _in_common(call, parts)
    require_memory(sum(array.size for array in arrays), call.node.text[:60])
    return replace(common, data=np.concatenate([array.ravel(order="F") for array in arrays]))


@function("ifelse")
def _ifelse(call: Call, test: Vector, yes: Vector, no: Vector) -> Vector:
    common, arrays = _in_common(call, (yes, no))
    truth, first, second = call.aligned(call.numbers(test), *arrays)
    if common.has_levels and truth.ndim == 2:
        truth, first, second = call.column(test), *arrays
    chosen = np.where(truth != 0, first, second)
    return replace(
        common, data=np.where(np.isnan(truth), -1 if common.has_levels else np.nan, chosen)
    )


@function("cbind")
def _cbind(call: Call, *columns: Vector) -> Vector:
    if len(columns) != len(call.node.children):
        call.fail("NULL is not a column.")
    arrays = [call.numbers(column) for column in columns]
    n_rows = next((len(array) for array in arrays if len(array) != 1), 1)
    blocks = []
    names: list[str] = []
    for array, column, node, keyword in zip(
        arrays, columns, call.node.children, call.node.keywords, strict=True
    ):
        if len(array) not in (1, n_rows):
            call.fail("the columns differ in length.")
        blocks.append(np.broadcast_to(array, (n_rows, *array.shape[1:])))
        if array.ndim == 2:
            names += column.names or [""] * array.shape[1]
        else:
            names.append(keyword or (node.value if node.kind == "name" else ""))
    require_memory(n_rows * len(names), call.node.text[:60])
    return vectors.number(np.column_stack(blocks), names if any(names) else ())


@function("[")
def _subscript(call: Call, x: Vector, i: Vector | None = None, j: Vector | None = None) -> Vector:
    """A column of a matrix, or elements of a constant such as ``quantile(x)[2]``."""
    by_column = x.data.ndim == 2 and i is None
    chosen = j if by_column else i
    if chosen is None or (not by_column and (j is not None or x.data.ndim == 2)):
        call.fail("only v[i] and m[, j] are understood. Choose rows in the data itself.")
    size, places = x.data.shape[-1], call.column(chosen)
    if chosen.kind == "logical" or not np.isin(np.abs(places), np.arange(1, size + 1)).all():
        call.fail(f"positions must be from 1 to {size:,}. Choose rows in the data itself.")
    kept = np.abs(places).astype(np.intp) - 1
    if (places < 0).any():
        kept = np.delete(np.arange(size), kept)
        if (places > 0).any() or not len(kept):
            call.fail("negative positions must stand alone, and leave something.")
    if not by_column:
        if len(kept) > 1 and call.node.children[0].kind == "name" and call.reads_rows(call.node):
            call.fail("rows cannot be chosen or reordered. Do that in the data itself.")
        return x.take(kept)
    if len(kept) == 1:
        return Vector(x.kind, x.data[:, kept[0]])
    require_memory(len(x) * len(kept), call.node.text[:60])
    return Vector(x.kind, x.data[:, kept], names=x.names and tuple(x.names[k] for k in kept))


@function("seq")
def _seq(
    call: Call,
    from_: Vector,
    to: Vector | None = None,
    by: Vector | None = None,
    length_out: Vector | None = None,
) -> Vector:
    first = call.number(from_, "from")
    if length_out is not None and (to is None or by is None):
        count = call.whole(length_out, "length.out", 1, 1, MAX_SEQUENCE)
        last = call.number(to, "to", first + (count - 1) * call.number(by, "by", 1))
        return vectors.number(np.linspace(first, last, count))
    if to is None or length_out is not None:
        call.fail("seq() takes from, and two of to, by and length.out, or to alone.")
    last = call.number(to, "to")
    return vectors.number(
        steps(call, first, last, call.number(by, "by", -1 if last < first else 1))
    )


@function("is.na", "is.finite")
def _is_missing(call: Call, x: Vector) -> Vector:
    if call.node.value == "is.na":
        return vectors.logical(call.flat(x).missing)
    return vectors.logical(np.isfinite(call.column(x)))


@function("xor")
def _xor(call: Call, x: Vector, y: Vector) -> Vector:
    return binary(call, "!=", _as_logical(call, x), _as_logical(call, y))


@function("as.logical")
def _as_logical(call: Call, x: Vector) -> Vector:
    if x.has_levels:
        truth = {"TRUE": 1, "T": 1, "FALSE": 0, "F": 0}
        return vectors.logical(x.by_level([truth.get(word.upper(), np.nan) for word in x.labels]))
    return vectors.logical(call.column(x) != 0, x.missing)


@function("as.numeric", "as.double", "as.integer")
def _as_numeric(call: Call, x: Vector) -> Vector:
    """Numbers as they are, text as the numbers it spells, and a factor as its codes from 1."""
    if not x.has_levels:
        values = call.column(x)
    elif x.kind == "text" and call.learn(lambda: any(map(IS_NUMBER, x.levels))):
        if strays := [repr(word) for word in vectors.used_levels(x) if not IS_NUMBER(word)]:
            warn(f"In {call.node.text}, text that is not a number is missing: {listing(strays)}.")
        values = x.by_level(
            [float(word.strip()) if IS_NUMBER(word) else np.nan for word in x.levels]
        )
    else:
        levels = learn(call.state, "levels", call.node, lambda: x.levels)
        values = vectors.recode(x, levels, call.node.text).by_level(range(1, len(levels) + 1))
    return vectors.number(np.trunc(values) if call.node.value == "as.integer" else values)


@function("unclass")
def _unclass(call: Call, x: Vector) -> Vector:
    """A factor's codes from 1, the textbooks' way to give its levels linear scores."""
    if x.kind in ("factor", "ordered"):
        return vectors.number(x.by_level(range(1, len(x.levels) + 1)))
    return x


@function("as.character")
def _as_character(call: Call, x: Vector) -> Vector:
    return vectors.as_text(call.flat(x))


@function("as.Date")
def _as_date(call: Call, x: Vector) -> Vector:
    times = as_time(call, x) if x.has_levels else x
    seconds = times.data if times.kind == "time" else call.column(times) * DAY
    return Vector("time", np.floor(seconds / DAY) * DAY, unit=DAY)


@function("tolower", "toupper", "trimws")
def _retype(call: Call, x: Vector) -> Vector:
    change = {"tolower": str.lower, "toupper": str.upper}.get(call.node.value, str.strip)
    words = vectors.as_text(call.flat(x))
    return vectors.text(words.data, [change(word) for word in words.levels])
