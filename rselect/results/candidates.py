"""What a method tells the shared machinery, so that it can be a Path."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rselect.design.design import Design
from rselect.display.summary import Block
from rselect.errors import RselectError
from rselect.results.call import Call
from rselect.results.coefficients import Coefficients
from rselect.results.criteria import Criterion, Models
from rselect.results.fit import Fit
from rselect.types import Floats, Ints


class Candidates(ABC):
    """A method's sequence of models on one design, the simplest first."""

    design: Design
    call: Call
    #: The method's name, as a heading: "Lasso".
    title: str
    #: The keywords of ``Path.at`` that it understands.
    positions: tuple[str, ...]
    #: Whether cross-validation draws and averages its folds as cv.lars does.
    lars_folds = False
    #: Whether ``refit`` on tall Gaussian data reads only ``moments``, ``means`` and ``triangle``.
    uses_moments = True
    #: Computes each candidate's exact leave-one-out error, where there is a formula for it.
    leave_one_out: Callable[[], Floats] | None = None

    @property
    @abstractmethod
    def coefficients(self) -> Coefficients:
        """Every candidate's coefficients."""

    @property
    @abstractmethod
    def deviance(self) -> Floats:
        """Every candidate's deviance."""

    @property
    @abstractmethod
    def df(self) -> Floats:
        """Every candidate's d: its coefficients, the intercept included."""

    @property
    def size(self) -> Ints:
        """Every candidate's predictor columns, or components."""
        return self.coefficients.sizes

    @property
    def can_interpolate(self) -> bool:
        """Whether the method could go on until it fits every row exactly."""
        return self.design.p + self.design.intercept >= self.design.n

    def criterion(self, criterion: Criterion, sigma2: float | None = None) -> Floats:
        """Every candidate's value of a criterion, unless an exact fit would be sure to win."""
        design = self.design
        unknown_variance = design.family.name == "gaussian" and sigma2 is None
        if criterion.needs_variance and unknown_variance and self.can_interpolate:
            raise RselectError(
                f"With {design.p:,} columns and {design.n:,} rows the path can fit the data "
                f"exactly, so {criterion.label} would always choose its far end. "
                "Give the error variance as sigma2=, or use cv()."
            )
        return criterion.value(Models(design, self.deviance, self.df, sigma2, self.leave_one_out))

    def criterion_or_nan(self, criterion: Criterion) -> Floats:
        """A criterion as a column of a table: NaN if the data leaves it undefined."""
        try:
            return self.criterion(criterion)
        except RselectError:
            return np.full(len(self.deviance), np.nan)

    def leading_columns(self) -> Mapping[str, Any]:
        """The columns of ``Path.table`` that come before ``size``, such as ``lam``."""
        return {}

    def trailing_columns(self) -> Mapping[str, Any]:
        """The columns of ``Path.table`` that come after ``dev_ratio``."""
        return {}

    def facts(self) -> list[tuple[str, str]]:
        """Lines for the summary, such as the objective that was minimised."""
        return []

    def blocks(self) -> list[Block] | None:
        """The body of the summary, if it should not be the path's table."""
        return None

    @abstractmethod
    def fit(self, row: int) -> Fit:
        """A new Fit for one candidate, with its ``position`` set."""

    @abstractmethod
    def at(self, name: str, value: Any) -> Fit:
        """A new Fit at one of ``positions``. The method checks the value."""

    def branch(self, gamma: float | None, l1_ratio: float | None) -> "Candidates":
        """The candidates that ``at`` looks among, for a path with more than one dimension."""
        if gamma is not None or l1_ratio is not None:
            raise RselectError("gamma= needs relax=True, and l1_ratio= a path over several ratios.")
        return self

    @property
    def refit_work(self) -> float:
        """Roughly the operations in one ``refit``, which decides whether folds use threads."""
        return 10.0 * self.design.p**3

    def cv_grid(self) -> Mapping[str, Any]:
        """The points at which folds are compared, as columns that end with ``size``."""
        return {**self.leading_columns(), "size": self.size}

    def cv_order(self) -> Ints:
        """The points of the grid from simplest to most complex."""
        return np.arange(len(self.cv_grid()["size"]))

    @abstractmethod
    def refit(self, train: Design) -> Coefficients:
        """Run the method on a training fold: one model for each point of the grid.

        Folds run on several threads at once, so this must not change ``self``.
        """

    def cv_fit(self, point: int) -> Fit:
        """A new Fit, on all rows, at one point of the grid."""
        return self.fit(point)
