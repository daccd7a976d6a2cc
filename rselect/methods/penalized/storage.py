"""The form in which the kernel sees a design: cross-products, dense columns or sparse ones."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rselect._kernels import penalized as kernel
from rselect.design.design import Design
from rselect.design.moments import Moments
from rselect.design.spread import centre_full_columns, column_spread
from rselect.memory import require_memory
from rselect.methods.scaling import CONSTANT, is_tall
from rselect.parallel import Mapper, poll, slices
from rselect.types import Floats, Matrix

#: The cross-products of more sparse columns than this would be far larger than the data.
MOST_SPARSE_PRODUCTS = 2000

#: With fewer cells than this, X stays in the cache and a sketch of it saves nothing.
FEWEST_FOR_SKETCH = 100_000

#: From this many cells, a path that is solved by iteration is worth sharing between two threads.
FEWEST_FOR_LANES = 200_000


def uses_moments(design: Design) -> bool:
    """Whether the cross-products stand in for the rows."""
    small = not design.is_sparse or design.p <= MOST_SPARSE_PRODUCTS
    return design.family.name == "gaussian" and design.n >= design.p and small


def uses_tall_moments(design: Design) -> bool:
    """Whether they can also be decomposed. Of a square X, the rows are more accurate."""
    return uses_moments(design) and is_tall(design)


class Storage(ABC):
    """The kernel's columns are (x - centre) / scale, with a weighted mean square of 1."""

    #: The kernel's variables for each class: the columns, and an intercept if it fits one.
    width: int
    #: The part of the intercept that the kernel does not fit.
    base: float = 0.0
    null_deviance: float
    #: About how many operations a solve takes.
    work: float
    #: How many solvers should take turns through the lambdas, side by side.
    lanes = 1

    def measure(self, mean: Floats, deviation: Floats, centre: Floats) -> None:
        """Set the scales. As in glmnet, a constant column is left out even with no intercept."""
        self.deviation, self.centre = deviation, centre
        self.varies = deviation > CONSTANT * np.abs(mean)
        self.scale = np.where(self.varies, np.hypot(deviation, mean - centre), 1.0)

    @abstractmethod
    def loss(self, run: Mapper) -> kernel.Loss:
        """A new loss for the kernel to minimise."""

    def null_point(self) -> Floats:
        """The kernel's variables at the model with no columns."""
        return np.zeros(self.width)


class MomentStorage(Storage):
    """Tall or square Gaussian data, which is never read again."""

    def __init__(self, design: Design, moments: Moments) -> None:
        self.products, self.total = moments.products(design.intercept), moments.total
        mean = moments.mean[:-1]
        deviation = np.sqrt(np.abs(moments.scatter.diagonal()[:-1]) / moments.total)
        self.measure(mean, deviation, mean * design.intercept)
        self.width, self.null_deviance = design.p, float(self.products[-1, -1])
        self.base, self.work = float(moments.mean[-1]) * design.intercept, 30.0 * design.p**2

    def loss(self, run: Mapper) -> kernel.Loss:
        """Least squares from the cross-products."""
        return kernel.MomentLoss(np.ascontiguousarray(self.products), self.total, self.scale)


class RowStorage(Storage):
    """Any family, from the rows."""

    def __init__(self, design: Design, x: Matrix, iterative: bool) -> None:
        """``iterative`` says that one Cholesky factor will not serve the whole path."""
        self.design, self.width, self.null_deviance = design, design.p + 1, design.null_deviance
        self.y, self.offset = design.y, design.offset
        self.classes = 1 if design.y.ndim == 1 else design.y.shape[1]
        self.intercept = np.zeros(self.classes)
        if design.intercept:
            self.intercept += design.family.null_intercept(
                design.y, design.row_weights, self.offset
            )
        if design.family.name == "gaussian":  # a large mean must not cost the residuals digits
            self.base = float(self.intercept[0])
            self.y, self.offset, self.intercept = design.target - self.base, None, np.zeros(1)
        self.sketch: tuple[Any, Floats, Floats] | None = None
        self.explicit, self.pieces, self.work = False, 1, 30.0 * x.size
        self.new_columns = (
            self._dense(x, iterative) if isinstance(x, np.ndarray) else self._sparse(x)
        )

    def _dense(self, x: Floats, iterative: bool) -> Callable[[], kernel.Columns]:
        design, (n, p) = self.design, x.shape
        # Most columns of a tall matrix end up in the model, so all are copied at once. A wide
        # one is sketched for screening, and only the columns that pass are copied.
        copy = None
        if n > p and design.intercept:
            require_memory(x.size, "A standardized copy of the columns")
            copy = np.empty(x.shape, order="F")
        elif x.size >= FEWEST_FOR_SKETCH:
            copy = np.empty((n + -n % 64, p), np.int8, order="F")  # whole vectors are read
        mean, deviation, unit = column_spread(x, design.weights, copy)
        self.measure(mean, deviation, mean * design.intercept)

        variables = self.width * self.classes
        self.explicit = design.family.name != "gaussian" and design.n >= 16 * variables
        if self.explicit:
            self.pieces = len(slices(n, min(n * (p + 30) / 1e6, n / (10 * variables), 8)))
        elif iterative and x.size >= FEWEST_FOR_LANES:
            self.lanes = 2
        if copy is not None and copy.dtype != np.int8:
            return partial(kernel.DenseColumns, copy)
        if copy is not None:
            self.sketch = (copy, (mean - self.centre) / self.scale, unit / self.scale)
        return partial(kernel.DenseColumns, x, self.centre, self.scale)

    def _sparse(self, x: Matrix) -> Callable[[], kernel.Columns]:
        design = self.design
        mean, deviation, _ = column_spread(x, design.weights)
        centre = np.zeros(design.p)
        if design.intercept:
            x, centre = centre_full_columns(x, design.row_weights)
        self.measure(mean, deviation, centre)
        self.lanes = 2 if x.nnz >= FEWEST_FOR_LANES else 1
        values, rows = np.zeros(x.nnz + 1), np.zeros(x.nnz + 1, np.int32)
        np.divide(x.data, np.repeat(self.scale, np.diff(x.indptr)), out=values[:-1])
        rows[:-1] = x.indices
        return partial(kernel.SparseColumns, values, rows, x.indptr.astype(np.intp), x.shape[0])

    def loss(self, run: Mapper) -> kernel.Loss:
        """The family's loss on these columns."""
        design = self.design
        return kernel.RowLoss(
            self.new_columns(),
            design.family.name,
            self.y.T.ravel(),
            design.row_weights / design.total_weight,
            None if self.offset is None else self.offset.ravel(),
            self.sketch,
            self.explicit,
            self.pieces,
            run,
            poll,
        )

    def null_point(self) -> Floats:
        """Zeros, but for each class's intercept."""
        point = np.zeros((self.classes, self.width))
        point[:, -1] = self.intercept
        return point.ravel()
