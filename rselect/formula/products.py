"""The columns of factors and interactions, built by formulaic.

``coding`` has settled, by R's rule, how each variable enters each term. So formulaic is handed
term objects over coded variables, under aliases of ours, and never any text to parse.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from formulaic import FactorValues, ModelSpec, SimpleFormula
from formulaic.materializers import PandasMaterializer
from formulaic.parser.types import Factor, Term
from formulaic.transforms.contrasts import HelmertContrasts, PolyContrasts, SumContrasts

from rselect.design.fingerprint import LARGEST
from rselect.errors import RselectError
from rselect.formula.coding import INDICATORS, Part, width_of
from rselect.formula.vectors import Vector, numbers_in
from rselect.types import Floats, Ints

CONTRASTS = {
    "contr.poly": PolyContrasts,
    "contr.sum": SumContrasts,
    "contr.helmert": HelmertContrasts,
}
#: formulaic holds two copies of what it builds, so it is given about this many cells at a time;
BATCH_CELLS = 4_000_000
#: but not so few rows that its overhead for each column outweighs the work.
MIN_BATCH_ROWS = 2000
#: Every variable is looked up in the context, so formulaic needs no data frame.
NO_DATA = pd.DataFrame()

#: The parts that formulaic sees under one alias.
Variable = tuple[Part, ...]


def batch_rows(width: int) -> int:
    """How many rows of a dense matrix are built at a time."""
    return max(BATCH_CELLS // width, MIN_BATCH_ROWS)


def dense_batches(
    terms: Sequence[tuple[Part, ...]], values: Mapping[int, Vector], n_rows: int
) -> Iterator[tuple[slice, np.ndarray]]:
    """The terms' columns side by side, as ``rows, matrix`` for one batch of rows after another."""
    _refuse_huge(terms, values)
    # a:b + a:c has the columns of a:cbind(b, c), which spares formulaic's overhead for a term.
    products = [
        [*((part,) for part in shared), tuple(parts[-1] for parts in group)]
        for shared, group in itertools.groupby(terms, key=lambda parts: parts[:-1])
    ]

    def columns(parts: Variable, rows: slice) -> list[np.ndarray]:
        # formulaic stacks columns along axis 1, so those of shape (1, n) stay contiguous.
        coded = (_coded(part, values[part.variable].take(rows)) for part in parts)
        return [column for matrix in coded for column in matrix.T[:, None, :]]

    step = batch_rows(sum(map(width_of, terms)))
    for first in range(0, n_rows, step):
        rows = slice(first, first + step)
        yield rows, _materialize(products, functools.partial(columns, rows=rows), "numpy")[0].T


def sparse_columns(
    terms: Sequence[tuple[Part, ...]], values: Mapping[int, Vector]
) -> tuple[scipy.sparse.csc_matrix, list[Ints]]:
    """The terms' columns side by side, and for each term, which of its columns they are.

    Level by level, formulaic would pass over all the rows for each of thousands of columns. So a
    term's indicators are handed over in one piece, as those of one factor with a level for each
    combination. They come back varying fastest, wherever the term has them.
    """
    _refuse_huge(terms, values)
    products, places = [], []
    for parts in terms:
        axes = [k for k, part in enumerate(parts) if part.coding in INDICATORS]
        others = [(part,) for part in parts if part.coding not in INDICATORS]
        products.append([tuple(parts[k] for k in axes), *others] if axes else others)
        in_order = np.arange(width_of(parts)).reshape([part.width for part in parts], order="F")
        places.append(np.moveaxis(in_order, axes, range(len(axes))).ravel(order="F"))

    def columns(parts: Variable) -> list[scipy.sparse.csc_matrix]:
        if parts[0].coding in INDICATORS:
            return [_sparse_indicators(parts, values)]
        coded = _coded(parts[0], values[parts[0].variable])
        return [scipy.sparse.csc_matrix(column[:, None]) for column in coded.T]

    return _materialize(products, columns, "sparse"), places


def _refuse_huge(terms: Sequence[tuple[Part, ...]], values: Mapping[int, Vector]) -> None:
    """Hold an interaction's columns to the limit that each of its variables has passed."""

    @functools.cache
    def largest(part: Part) -> float:
        if part.coding in INDICATORS:
            return 1.0
        if part.coding != "numbers":
            return float(np.abs(_contrast_matrix(part.coding, len(part.levels))).max())
        sizes = np.abs(numbers_in(values[part.variable]))
        return float(np.fmax.reduce(sizes, axis=None, initial=0.0))  # fmax passes over NaN

    for parts in terms:
        if len(parts) == 1 or math.prod(map(largest, parts)) < LARGEST:
            continue
        with np.errstate(over="ignore", invalid="ignore"):
            sizes = np.prod([_row_sizes(part, values[part.variable]) for part in parts], axis=0)
        if (sizes >= LARGEST).any():
            label = ":".join(part.node.text for part in parts)
            raise RselectError(
                f"{label} reaches {LARGEST:g}: too large to fit. Rescale its variables."
            )


def _row_sizes(part: Part, vector: Vector) -> Floats:
    """The largest magnitude among a variable's columns, in each row."""
    if part.coding == "numbers":
        return np.abs(_coded(part, vector)).max(axis=1)
    if part.coding in INDICATORS:
        return (_indicator_places(part, vector) >= 0).astype(float)
    contrasts = _contrast_matrix(part.coding, len(part.levels))
    return vector.by_level(np.abs(contrasts).max(axis=1).tolist())


def _materialize(
    products: Sequence[Sequence[Variable]], columns: Callable[[Variable], list[Any]], output: str
) -> Any:
    """Multiply out the ``columns`` of each product's variables, the first varying fastest."""
    variables = dict.fromkeys(itertools.chain.from_iterable(products))
    aliases = {v: Factor(f"v{k}", eval_method="lookup") for k, v in enumerate(variables)}
    context = {
        alias.expr: FactorValues(dict(enumerate(columns(variable))), kind="numerical", encoded=True)
        for variable, alias in aliases.items()
    }
    terms = [Term(aliases[variable] for variable in product) for product in products]
    formula = SimpleFormula(terms, _ordering="none")
    spec = ModelSpec(formula, ensure_full_rank=False, na_action="ignore", output=output)
    return PandasMaterializer(NO_DATA, context).get_model_matrix(spec).__wrapped__


def _coded(part: Part, vector: Vector) -> np.ndarray:
    """One variable's columns. Indicators take a byte each, so their products are cheap."""
    if part.coding == "numbers":
        return numbers_in(vector).reshape(len(vector), part.width)
    if part.coding in INDICATORS:
        places = _indicator_places(part, vector).astype(np.int32)
        return (np.arange(part.width, dtype=np.int32)[:, None] == places).view(np.int8).T
    return _contrast_matrix(part.coding, len(part.levels)).T.take(vector.data, axis=1).T


def _sparse_indicators(parts: Variable, values: Mapping[int, Vector]) -> scipy.sparse.csc_matrix:
    """An indicator for each combination of these factors' levels."""
    places = np.array([_indicator_places(part, values[part.variable]) for part in parts])
    rows = np.flatnonzero((places >= 0).all(axis=0))
    widths = [part.width for part in parts]
    combinations = np.ravel_multi_index(tuple(places.take(rows, axis=1)), widths, order="F")
    ones = (np.ones(len(rows)), (rows, combinations))
    return scipy.sparse.csc_matrix(ones, shape=(places.shape[1], width_of(parts)))


def _indicator_places(part: Part, vector: Vector) -> Ints:
    """The column that holds each row's 1; negative for the baseline or a missing value."""
    return vector.data - (len(part.levels) - part.width)


@functools.lru_cache(maxsize=16)
def _contrast_matrix(coding: str, n_levels: int) -> Floats:
    """A row of contrasts for each level."""
    return np.array(CONTRASTS[coding]().get_coding_matrix(list(range(n_levels))), dtype=np.float64)
