"""Least squares on any of a design's columns, from its triangular factor."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rselect._kernels.factorization import Factorization
from rselect.design.arrays import ArraySchema
from rselect.design.design import Design
from rselect.design.schema import Response
from rselect.errors import RselectError
from rselect.memory import require_memory
from rselect.parallel import poll
from rselect.results.coefficients import Coefficients
from rselect.types import Floats, Ints

#: A residual sum of squares below this share of the total is rounding error: the fit is exact.
EXACT = 1e-24

#: With more columns than this, factoring all of them for the sake of a few is a waste.
MANY_COLUMNS = 500


@dataclass(frozen=True)
class Reduced:
    """A least-squares problem in few rows, with the same lengths and angles as the data."""

    #: The columns and then the response; weighted, and centred if there is an intercept.
    matrix: Floats
    #: What was subtracted from each of those.
    centre: Floats
    #: For each column, the length of residual at which it counts as aliased.
    tolerance: Floats

    @classmethod
    def of(cls, design: Design, matrix: Floats) -> "Reduced":
        """The problem whose rows are the design's triangle, or its own centred rows.

        R calls a column aliased when its residual is under 1e-7 of its length. So do we, except
        that a large mean alone does not alias a column whose variation is clearly its own.
        """
        centre = design.means if design.intercept else np.zeros(design.p + 1)
        spread = np.sqrt(np.einsum("ij,ij->j", matrix, matrix))
        length = np.hypot(spread, np.sqrt(design.total_weight) * centre)
        tolerance = np.maximum(np.minimum(1e-7 * length, 1e-4 * spread), 1e-14 * length)
        return cls(matrix, centre, tolerance[:-1])

    def take(self, columns: Ints) -> "Reduced":
        """The problem on some of the columns."""
        chosen = np.concatenate([columns, [len(self.tolerance)]])
        return Reduced(self.matrix[:, chosen], self.centre[chosen], self.tolerance[columns])

    def factorization(self) -> Factorization:
        """A factorization of a copy of the matrix, with no column in the model yet."""
        return Factorization(np.array(self.matrix, order="F"), self.tolerance, poll)


def is_wide(design: Design) -> bool:
    """Whether the rows themselves are no larger than their triangular factor."""
    return design.n <= design.p + 1


def centred_rows(design: Design) -> Floats:
    """All of ``design.centred_blocks()`` in one new matrix, in Fortran order."""
    require_memory(design.n * (design.p + 1), "Least squares on these columns")
    used = slice(None) if design.n == len(design.y) else design.row_weights > 0
    rows = np.empty((design.n, design.p + 1), order="F")
    rows[:, :-1], rows[:, -1] = design.dense()[used], design.target[used]
    if design.intercept:
        rows -= design.means
    if design.weights is not None:
        rows *= np.sqrt(design.weights[used, None])
    return rows


def narrowed(design: Design, columns: Ints) -> Design:
    """The design with only some of its columns, which lose their names."""
    schema = ArraySchema(len(columns), design.intercept, Response("y", np.empty(0)), False)
    return replace(design, matrix=design.x[:, columns], schema=schema, fold_of=None, borrowed=None)


def reduce(design: Design, columns: Ints | None = None) -> Reduced:
    """The problem on these columns, or on all, by the cheapest route."""
    if columns is None or len(columns) == design.p:
        return Reduced.of(design, centred_rows(design) if is_wide(design) else design.triangle)
    few = design.p > max(MANY_COLUMNS, 4 * len(columns)) and "triangle" not in vars(design)
    if is_wide(design) or (few and design.matrix is not None):
        return reduce(narrowed(design, columns))
    return reduce(design).take(columns)


class LeastSquares:
    """The solution on some columns. As in R, of columns that are aliased the later ones go."""

    def __init__(self, design: Design, columns: Ints, problem: Reduced) -> None:
        """``problem`` holds just ``columns``."""
        factorization = problem.factorization()
        factorization.enter(np.arange(len(columns)))
        slopes = factorization.slopes()
        intercept = problem.centre[-1] - problem.centre[:-1] @ slopes
        self.coefficients = Coefficients(columns, slopes[None, :], np.array([intercept]))
        #: Which of the columns, counted among themselves, are not aliased.
        self.independent = factorization.independent
        #: The number of coefficients estimated, the intercept included.
        self.rank = factorization.rank + design.intercept
        self.rss = factorization.rss if self.rank < design.n else 0.0
        #: The same problem, rotated so that the independent columns are triangular.
        self.problem = Reduced(factorization.matrix, problem.centre, problem.tolerance)
        self.intercept, self.total_weight = design.intercept, design.total_weight

    @cached_property
    def whitener(self) -> Floats:
        """W such that the intercept and the independent columns, times W, are orthonormal.

        W W' is the inverse of their weighted cross-product.
        """
        from scipy.linalg import lapack

        first, size = int(self.intercept), len(self.independent)
        whitener = np.zeros((self.rank, self.rank))
        if size:
            triangle = self.problem.matrix[:size, self.independent]  # no 0 on its diagonal
            whitener[first:, first:] = lapack.dtrtri(triangle)[0]
        if self.intercept:
            whitener[0] = -self.problem.centre[self.independent] @ whitener[1:]
            whitener[0, 0] = self.total_weight**-0.5
        return whitener

    def whiten(self, x: Floats) -> Floats:
        """Rows of the independent columns, after an intercept's column, times ``whitener``."""
        first = int(self.intercept)
        centred = x - self.problem.centre[self.independent]
        white = np.empty((self.rank, len(x)))
        white[:first] = self.total_weight**-0.5
        np.matmul(self.whitener[first:, first:].T, centred.T, out=white[first:])
        return white.T

    def leave_one_out(self, design: Design) -> float:
        """The weighted mean squared error when each row is predicted from all the others."""
        weights = design.row_weights
        basis = self.whiten(design.dense(self.coefficients.columns[self.independent]))
        leverage = weights * np.einsum("ij,ij->i", basis, basis)
        residuals = design.y - self.coefficients.training_link(design)[:, 0]
        return float(press(np.sqrt(weights) * residuals, leverage) / design.total_weight)


def press(residuals: Floats, leverage: Floats) -> Floats:
    """The sum of squared leave-one-out errors; infinite if some row alone fixes a coefficient."""
    spare = 1 - leverage
    total = np.square(residuals / np.maximum(spare, 1e-10)).sum(axis=-1)
    return np.where(spare.min(axis=-1) > 1e-10, total, np.inf)


def least_squares(design: Design, columns: Ints | None = None) -> LeastSquares:
    """Weighted least squares on these columns, in increasing order; by default on all."""
    columns = np.arange(design.p) if columns is None else np.asarray(columns, dtype=np.intp)
    return LeastSquares(design, columns, reduce(design, columns))


def saturates(design: Design) -> bool:
    """Whether the model with every column leaves no residual degree of freedom."""
    if design.p + design.intercept < design.n:
        return False
    if design.p > 2 * design.n and least_squares(design, np.arange(2 * design.n)).rank >= design.n:
        return True
    return least_squares(design).rank >= design.n


def residual_variance(design: Design) -> float:
    """The error variance as the model with every column estimates it, for Cp."""
    if not saturates(design):
        full = least_squares(design)
        if full.rss > EXACT * design.null_deviance:
            return full.rss / (design.n - full.rank)
    raise RselectError(
        f"The model with all {design.p:,} columns fits the {design.n:,} rows exactly, so it "
        "cannot estimate the error variance that Cp needs. Give that as sigma2=, or use cv()."
    )
