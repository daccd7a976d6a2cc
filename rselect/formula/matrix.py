"""Filling the model matrix.

A term's columns are the row-by-row products of its parts' columns. Indicators are never
multiplied out: in each row they only say where the product of the other parts goes. So the work
is one write for each number that is not zero, and the same entries make a sparse matrix.
"""

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rselect.errors import RselectError
from rselect.formula.coding import INDICATORS, Part, contrast_matrix, stored_per_row, width_of
from rselect.formula.tables import Block
from rselect.formula.vectors import Vector, numbers_in
from rselect.memory import require_memory
from rselect.types import Floats, Ints, Matrix

ADVICE = "Use fewer interactions, or leave out factors that have very many levels."


#: A term's first column, and its parts.
Placed = tuple[int, tuple[Part, ...]]


class Plain(NamedTuple):
    """Columns that are only copied: these rows of the block go to the columns ``placed``."""

    block: Block
    placed: Ints
    rows: Ints | None = None


def build(
    shape: tuple[int, int],
    plain: Plain,
    terms: Sequence[Placed],
    values: Mapping[int, Vector],
    sparse: bool,
) -> Matrix:
    """The matrix: sparse if that is allowed, it is wide, and nine tenths of it must be zero."""
    zeros = sum(width_of(parts) - stored_per_row(parts) for _, parts in terms) if sparse else 0
    fill = _sparse if shape[1] >= 200 and zeros >= 0.9 * shape[1] else _dense
    try:
        with np.errstate(over="raise"):
            return fill(shape, plain, terms, values)
    except FloatingPointError:
        raise RselectError("An interaction's product overflows. Rescale its variables.") from None


def _dense(
    shape: tuple[int, int], plain: Plain, terms: Sequence[Placed], values: Mapping[int, Vector]
) -> Floats:
    """The matrix as a new array."""
    n_rows, n_columns = shape
    source, taken, is_private = plain.block
    if is_private and not terms and plain.rows is None and 2 * len(taken) > source.shape[1]:
        run = source[:, taken[0] : taken[0] + len(taken)]
        if (np.diff(taken) == 1).all() and (run.flags.f_contiguous or run.flags.c_contiguous):
            return run  # reading the columns has made the one copy that is needed
    require_memory(n_rows * n_columns, f"A model matrix of {n_rows:,} x {n_columns:,}", ADVICE)
    if not terms:
        by_rows = source.strides[0] > source.strides[1]
        x = np.empty(shape, order="C" if by_rows else "F")
        _copy(plain, x)
        return x
    x = np.zeros(shape, order="F")
    _copy(plain, x)
    flat, rows = x.reshape(-1, order="F"), np.arange(n_rows)
    for start, parts in terms:
        places, shifts, numbers = _entries(parts, values)
        if places is None:
            x[:, start : start + len(shifts)] = numbers
            continue
        places *= n_rows
        places += rows
        for shift, column in zip(shifts, numbers.T, strict=True):
            flat[(start + shift) * n_rows :][places] = column
    return x


def _sparse(
    shape: tuple[int, int], plain: Plain, terms: Sequence[Placed], values: Mapping[int, Vector]
) -> Matrix:
    """The matrix as a ``csc_array``."""
    import scipy.sparse

    n_rows, n_plain = shape[0], len(plain.placed)
    per_row = n_plain + sum(stored_per_row(parts) for _, parts in terms)
    require_memory(5 * n_rows * per_row + 4 * shape[1], "The sparse model matrix", ADVICE)
    stored = np.empty((n_rows, per_row))
    columns = np.empty((n_rows, per_row), dtype=np.intp)
    _copy(plain._replace(placed=np.arange(n_plain)), stored)
    columns[:, :n_plain] = plain.placed
    first = n_plain
    for start, parts in terms:
        places, shifts, numbers = _entries(parts, values)
        span = slice(first, first := first + len(shifts))
        stored[:, span] = numbers
        columns[:, span] = np.add(shifts, start if places is None else start + places[:, None])
    index_type = scipy.sparse.get_index_dtype(maxval=max(stored.size, *shape))
    row_starts = np.arange(n_rows + 1, dtype=index_type) * per_row
    entries = (stored.ravel(), columns.ravel().astype(index_type), row_starts)
    x = scipy.sparse.csr_array(entries, shape=shape).tocsc()
    x.eliminate_zeros()
    return x


def _copy(plain: Plain, x: Floats) -> None:
    """Copy each run of adjacent columns at once."""
    (source, taken, _), placed, rows = plain
    if not len(taken):
        return
    breaks = (taken[1:] - taken[:-1] != 1) | (placed[1:] - placed[:-1] != 1)
    edges = [0, *(breaks.nonzero()[0] + 1).tolist(), len(taken)]
    for first, end in itertools.pairwise(edges):
        run = source[:, taken[first] : taken[first] + end - first]
        target = x[:, placed[first] : placed[first] + end - first]
        if rows is None:
            target[...] = run
        elif x.flags.f_contiguous:
            run.T.take(rows, axis=1, out=target.T, mode="clip")
        else:
            target[...] = run[rows]


def _entries(
    parts: tuple[Part, ...], values: Mapping[int, Vector]
) -> tuple[Ints | None, list[int], Floats]:
    """A term as ``places, shifts, numbers``.

    Row i has ``numbers[i, j]`` in the term's column ``places[i] + shifts[j]``, and is otherwise
    zero. ``places`` is None if the term has no indicators.
    """
    places: Ints | None = None
    shifts, stride = [0], 1
    blocks = []
    for part in parts:
        vector = values[part.variable]
        if part.coding in INDICATORS:
            baseline = len(part.levels) - part.width
            place = (np.maximum(np.arange(len(part.levels)) - baseline, 0) * stride).take(
                vector.data
            )
            places = place if places is None else places + place
            blocks.append((vector.data >= baseline)[:, None])
        else:
            shifts = [k * stride + shift for k in range(part.width) for shift in shifts]
            blocks.append(_numbers(part, vector))
        stride *= part.width
    return places, shifts, functools.reduce(_row_products, blocks).astype(np.float64, copy=False)


def _numbers(part: Part, vector: Vector) -> Floats:
    if part.coding == "numbers":
        return numbers_in(vector).reshape(len(vector), part.width)
    return contrast_matrix(part.coding, len(part.levels)).T.take(vector.data, axis=1).T


def _row_products(left: Floats, right: Floats) -> Floats:
    """Each column on the left times each on the right, the left varying fastest."""
    products = right.T[:, None, :] * left.T[None, :, :]
    return products.reshape(left.shape[1] * right.shape[1], len(left)).T
