"""Filling the model matrix: plain numbers are copied in, and ``products`` builds the rest.

That module loads formulaic, so it is imported only once a formula needs it.
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rselect.errors import RselectError
from rselect.formula.coding import Part, stored_per_row, width_of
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
    x = np.empty(shape, order="F")
    _copy(plain, x)
    others = []
    for start, parts in terms:
        if len(parts) == 1 and parts[0].coding == "numbers":  # such as log(x) or poly(x, 3)
            numbers = numbers_in(values[parts[0].variable])
            x[:, start : start + parts[0].width] = numbers.reshape(n_rows, parts[0].width)
        else:
            others.append((start, parts))
    if others:
        _fill_products(x, others, values)
    return x


def _fill_products(x: Floats, terms: Sequence[Placed], values: Mapping[int, Vector]) -> None:
    """Write the columns of factors and interactions into their places."""
    from rselect.formula import products

    placed = np.concatenate([np.arange(start, start + width_of(parts)) for start, parts in terms])
    batch_cells = min(len(x), products.batch_rows(len(placed))) * len(placed)
    require_memory(x.size + 2 * batch_cells, "Building the model matrix", ADVICE)
    for rows, built in products.dense_batches([parts for _, parts in terms], values, len(x)):
        _copy(Plain(Block(built, np.arange(len(placed))), placed), x[rows])


def _sparse(
    shape: tuple[int, int], plain: Plain, terms: Sequence[Placed], values: Mapping[int, Vector]
) -> Matrix:
    """The matrix as a ``csc_array``."""
    import scipy.sparse

    from rselect.formula import products

    n_rows, n_plain = shape[0], len(plain.placed)
    per_row = n_plain + sum(stored_per_row(parts) for _, parts in terms)
    require_memory(5 * n_rows * per_row + 6 * shape[1], "The sparse model matrix", ADVICE)
    copied = np.empty((n_rows, n_plain), order="F")
    _copy(plain._replace(placed=np.arange(n_plain)), copied)
    built, places = products.sparse_columns([parts for _, parts in terms], values)
    if np.isinf(built.data).any():
        raise FloatingPointError  # SciPy's products do not report it themselves
    starts = (start for start, _ in terms)
    placed = np.concatenate([plain.placed, *map(np.add, starts, places)])
    x = scipy.sparse.hstack([scipy.sparse.csc_array(copied), built], format="csc")
    x = scipy.sparse.csc_array(x[:, placed.argsort()])
    x.sort_indices()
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
