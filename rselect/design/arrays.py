"""The (X, y) interface for NumPy arrays and SciPy sparse matrices."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from rselect.design.fingerprint import LARGEST, fingerprint
from rselect.design.schema import Frame, NewRows, Response, Rows, Schema
from rselect.errors import RselectError
from rselect.formula import read_response
from rselect.memory import require_memory
from rselect.types import Floats, Ints, Matrix

#: An X of up to this many cells is copied. A larger one is borrowed, to spare memory.
LARGEST_COPY = 1 << 18


@dataclass(eq=False)
class ArraySchema(Schema):
    """Columns known by their position, and named V1, V2, ... as R names them."""

    n_columns: int
    intercept: bool
    #: The training response's label and levels, without its values.
    response: Response
    needs_offset: bool

    @cached_property
    def names(self) -> Sequence[str]:
        """V1, V2, ..."""
        return [f"V{j}" for j in range(1, self.n_columns + 1)]

    @property
    def terms(self) -> Sequence[str]:
        """Each column is a term."""
        return self.names

    @cached_property
    def assign(self) -> Ints:
        """Each column is a term."""
        return np.arange(self.n_columns)

    def formula(self, terms: Iterable[int] | None = None) -> str:
        """The formula for a data frame with the columns y, V1, V2, ..."""
        right = "." if terms is None else " + ".join(self.names[term] for term in terms) or "1"
        return f"y ~ {right}" + ("" if self.intercept else " - 1")

    def encode(self, new: Any, columns: Ints) -> NewRows:
        """The given columns of a matrix as wide as the training one."""
        x = as_matrix(new, "The new X", one_row=self.n_columns > 1)
        if x.shape[1] != self.n_columns:
            raise RselectError(
                f"The new X has {x.shape[1]:,} columns, but the model was fitted on "
                f"{self.n_columns:,}."
            )
        index = new.index if isinstance(new, pd.DataFrame) else pd.RangeIndex(x.shape[0])
        return NewRows(x if len(columns) == self.n_columns else x[:, columns], None, index)

    def encode_response(self, new: Any, y: Any = None) -> Response:
        """The response given as ``y``."""
        if y is None:
            raise RselectError("This model was fitted on (X, y), so pass the new y as well.")
        return read_response(y, like=self.response)


def as_floats(values: Any, what: str) -> Floats:
    """``values`` as a float64 array, copied only if need be. Masked values become NaN."""
    try:
        if isinstance(values, np.ma.MaskedArray):
            return np.ma.filled(values.astype(float), np.nan)
        array = np.asarray(values)
        if array.dtype.kind in "biufO":
            if array.dtype != np.float64:
                require_memory(array.size, f"{what} as float64")
            return array.astype(float, copy=False)
        cause = f"its type is {array.dtype}"
    except RselectError:
        raise
    except (TypeError, ValueError) as error:
        cause = str(error)
    raise RselectError(f"{what} must hold numbers only ({cause}). Text needs a data frame.")


def as_matrix(x: Any, what: str, one_row: bool = False) -> Matrix:
    """``x`` as a Matrix. A vector is one column, or one row if ``one_row``."""
    if sparse.issparse(x):
        if x.ndim != 2 or x.dtype.kind == "c":
            raise RselectError(f"{what} must be a two-dimensional matrix of real numbers.")
        matrix = sparse.csc_array(x, dtype=float, copy=True)
        matrix.sum_duplicates()
        return matrix
    array = as_floats(x, what)
    if array.ndim == 1:
        array = array[None, :] if one_row else array[:, None]
    if array.ndim != 2:
        raise RselectError(f"{what} must have rows and columns, not {array.ndim} dimensions.")
    if array.flags.forc and array.flags.aligned:
        return array
    require_memory(array.size, f"A contiguous copy of {what}")
    return array.copy(order="K")


def per_row(values: Any, what: str, n: int) -> Floats | None:
    """A private copy of one finite number for each of ``n`` rows."""
    if values is None:
        return None
    if isinstance(values, str):
        raise RselectError(f"{what} can name a column only with a formula. Pass the values.")
    array = as_floats(values, what)
    if array.shape not in ((n,), (n, 1)):
        raise RselectError(f"{what} has shape {array.shape}, but needs one value for {n:,} rows.")
    array = array.flatten()
    require_finite(array, what)
    return array


def require_finite(values: Matrix, what: str) -> int:
    """Raise, naming the first cell at fault, unless all are usable. Returns their checksum."""
    dense = isinstance(values, np.ndarray)
    usable, checksum = fingerprint(values if dense else values.data)
    if usable:
        return checksum
    if dense:
        place = np.unravel_index(np.argmin(np.abs(values) < LARGEST), values.shape)
    else:
        cells = values.tocoo()
        first = np.argmin(np.abs(cells.data) < LARGEST)
        place = (cells.row[first], cells.col[first])
    value = values[place]
    where = f"row {place[0]}" + (f", column {place[1]} (V{place[1] + 1})" if place[1:] else "")
    if np.isnan(value):
        fault = "a missing value (NaN)"
        remedy = "Fill or drop it; a formula drops incomplete rows."
    else:
        fault = f"the value {value:g}"
        remedy = f"Values must be finite and smaller than {LARGEST:g}."
    raise RselectError(f"{what} has {fault} in {where}. {remedy}")


def array_frame(
    source: Any, y: Any, weights: Any, offset: Any, intercept: bool
) -> tuple[Frame, int | None]:
    """The Frame of (X, y), and X's checksum if it is borrowed from the user."""
    x = as_matrix(source, "X")
    n, p = x.shape
    response = read_response(y)
    if len(response.values) != n:
        raise RselectError(f"X has {n:,} rows but y has {len(response.values):,}.")
    require_finite(response.values, "y")
    checksum = require_finite(x, "X")
    borrowed = isinstance(x, np.ndarray) and (x is source or x.base is not None)
    if borrowed and x.size <= LARGEST_COPY:
        x, borrowed = x.copy(order="K"), False

    described = Response(response.label, np.empty(0), response.levels)
    frame = Frame(
        x=x,
        response=response,
        weights=per_row(weights, "weights", n),
        offset=per_row(offset, "offset", n),
        schema=ArraySchema(p, intercept, described, needs_offset=offset is not None),
        rows=Rows(n, y.index if isinstance(y, pd.Series) else None),
    )
    return frame, checksum if borrowed else None
