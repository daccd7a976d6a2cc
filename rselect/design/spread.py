"""Column means and standard deviations, for data too wide or too sparse for cross-products."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rselect._kernels.spread import spread
from rselect.parallel import slices, thread_map
from rselect.types import Floats, Matrix


def column_spread(
    x: Matrix, weights: Floats | None, copy: NDArray[Any] | None = None
) -> tuple[Floats, Floats, Floats]:
    """Each column's weighted mean, 1/n standard deviation (exactly 0 if constant) and unit.

    ``copy``, in Fortran order, is filled in the same pass so that x = mean + unit * copy. If it
    holds floats, the unit is the deviation; if bytes, the least for which they hold the column.
    """
    n, p = x.shape
    share = np.full(n, 1 / n) if weights is None else weights / weights.sum()
    if not isinstance(x, np.ndarray):
        mean, deviation = _sparse_spread(x, share)
        return mean, deviation, deviation
    (mean, deviation, unit), anchor = np.empty((3, p)), int(share.argmax())
    out = np.empty((0, p), order="F") if copy is None else copy

    def fill(some: slice) -> None:
        spread(x[:, some], share, anchor, mean[some], deviation[some], unit[some], out[:, some])

    thread_map(fill, slices(p, min(n * p / 1e6, p / 16)), n * p / 2)
    return mean, deviation, unit


def _sparse_spread(x: Matrix, share: Floats) -> tuple[Floats, Floats]:
    x, shift = centre_full_columns(x, share)
    mean = share @ x
    squares = sparse.csc_array((x.data**2, x.indices, x.indptr), shape=x.shape)
    return shift + mean, np.sqrt(np.maximum(share @ squares - mean**2, 0.0))


def centre_full_columns(x: Matrix, weights: Floats) -> tuple[Matrix, Floats]:
    """Centre the columns of a sparse matrix that are mostly non-zero; also give the shifts.

    The mean of any other column is at most its standard deviation, so it costs no accuracy.
    """
    pattern = type(x)((np.ones(x.nnz), x.indices, x.indptr), shape=x.shape)
    full = np.flatnonzero(weights @ pattern > weights.sum() / 2)
    shift = np.zeros(x.shape[1])
    if len(full) == 0:
        return x, shift
    shift[full] = column_spread(x[:, full].toarray(), weights)[0]
    ones = sparse.csc_array(np.ones((x.shape[0], 1)))
    return sparse.csc_array(x - ones @ sparse.csc_array(shift[None, :])), shift
