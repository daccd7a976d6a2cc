"""Ridge for any family on wide data, solved in the space that the rows span.

Ridge coefficients lie in that space, and its penalty does not change under rotation. So the fit
on n principal-component scores, rotated back, is the fit on all p columns (Hastie and Tibshirani
2004, Efficient quadratic regularization for expression arrays).
"""

from dataclasses import replace

import numpy as np

from rselect.design.arrays import ArraySchema
from rselect.design.design import Design
from rselect.design.schema import Response
from rselect.methods.penalized.penalty import Grid, Penalty
from rselect.methods.penalized.problem import Problem, Solutions
from rselect.methods.scaling import CONSTANT, Scaling, root_weights
from rselect.parallel import interruptible
from rselect.results.coefficients import Coefficients


def suits_row_space(design: Design, penalty: Penalty) -> bool:
    """Whether this is plain ridge, with every column penalized, and far more columns than rows."""
    plain = penalty.l1_ratio == 0 and not penalty.is_bounded and penalty.groups is None
    wide = design.p > 2 * design.n and not design.is_sparse
    return plain and wide and penalty.standardize and bool(penalty.factor.all())


class RowSpaceProblem:
    """Stands in for ``Problem``, which it calls on the scores."""

    def __init__(self, design: Design, penalty: Penalty) -> None:
        self.design, self.penalty = design, penalty
        self.scaling = Scaling.of(
            replace(design, y=design.row_weights, offset=None)
        )  # any y will do
        self.deviation = self.scale = self.scaling.deviation
        usable = self.deviation > CONSTANT * np.abs(self.scaling.mean)
        self.columns = np.flatnonzero(usable & (penalty.lower < penalty.upper))
        self.divisor = self.scale * np.sqrt(penalty.factor)
        self.z = z = self.scaling.columns(design, self.columns, self.divisor)
        variances, vectors = interruptible(lambda: np.linalg.eigh(z @ z.T), z.size * len(z))
        real = variances > 1e-14 * variances[-1]
        #: Z' times this gives the principal directions.
        self.dual = vectors[:, real] / np.sqrt(variances[real])

        count = int(real.sum())
        scores = np.zeros((len(design.y), count), order="F")
        scores[design.row_weights > 0] = self.dual * variances[real] / root_weights(design)[:, None]
        schema = ArraySchema(count, design.intercept, Response("y", np.empty(0)), False)
        unbounded = np.full(count, np.inf)
        self.scores = Problem(
            replace(design, matrix=scores, schema=schema, borrowed=None),
            replace(
                penalty, standardize=False, factor=np.ones(count), lower=-unbounded, upper=unbounded
            ),
            margin=1 / design.n,  # a column's violation gathers a little of every score's
        )

    def path(self, grid: Grid) -> Solutions:
        """The solutions along a grid, which starts where it would for the columns themselves."""
        design = self.design
        link = design.family.null_link(
            design.y, design.row_weights, design.offset, design.intercept
        )
        residuals = (design.y - design.family.mean(link))[design.row_weights > 0]
        slopes = (residuals.T * root_weights(design)) @ self.z / design.total_weight
        steepest = np.abs(slopes / np.sqrt(self.penalty.factor[self.columns])).max(initial=0.0)
        largest = 1e3 * steepest / self.penalty.strengths(design, design.null_deviance)[0]
        return self._rotated(self.scores.path(replace(grid, largest=largest)))

    def at(self, lam: float, near: Solutions) -> Solutions:
        """The solution at one lambda, starting from the nearest of some others."""
        return self._rotated(self.scores.at(lam, near))

    def _rotated(self, solutions: Solutions) -> Solutions:
        models = solutions.coefficients
        in_rows = np.moveaxis(models.slopes, 1, -1) @ self.dual[:, models.columns].T
        slopes = (in_rows.reshape(-1, len(self.z)) @ self.z).reshape(*in_rows.shape[:-1], -1)
        slopes /= self.divisor[self.columns]
        intercepts = models.intercepts - slopes @ self.scaling.centre[self.columns]
        rotated = Coefficients(self.columns, np.moveaxis(slopes, -1, 1), intercepts)
        return solutions.replaced(rotated, solutions.deviance)
