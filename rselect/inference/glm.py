"""Maximum likelihood for binomial and Poisson models, by Newton's method.

The columns are first made orthonormal under the prior weights, so the Hessian is as well
conditioned as the fitted variances allow, however collinear the data. In both families a row's
variance changes by at most a factor exp(d) when its linear predictor moves by d (Bach 2010,
Self-concordant analysis for logistic regression). So a step that moves no row by more than 1 is
sure to descend, and a Hessian stays good for as long as the rows have barely moved.
"""

from dataclasses import dataclass

import numpy as np

from rselect.design.design import Design
from rselect.errors import RselectError
from rselect.families import Family
from rselect.inference.least_squares import LeastSquares, least_squares
from rselect.memory import require_memory
from rselect.parallel import poll
from rselect.results.coefficients import Coefficients
from rselect.types import Floats, Ints

MOST_ITERATIONS = 200

#: How far any row's linear predictor may drift before the Hessian is computed again.
STALE = 0.03

#: The iteration ends when the next step is expected to move no row further than this.
SETTLED = 1e-10


@dataclass(frozen=True)
class Optimum:
    """Where Newton's method ended."""

    position: Floats
    link: Floats
    deviance: float
    converged: bool
    #: If the likelihood has no maximum, the direction along which it keeps rising.
    escape: Floats | None = None


@dataclass(frozen=True)
class Likelihood:
    """A model's rows of non-zero weight."""

    family: Family
    #: The columns, with the intercept's; best if nearly orthonormal.
    basis: Floats
    y: Floats
    weights: Floats
    offset: Floats | float

    def deviance(self, link: Floats) -> float:
        """The deviance at a linear predictor."""
        with np.errstate(over="ignore"):
            return float(self.weights @ self.family.unit_deviance(self.y, link))

    def curvature(self, mean: Floats) -> Floats:
        """Each row's weight times its variance."""
        variance = mean * (1 - mean) if self.family.name == "binomial" else mean
        return self.weights * np.clip(variance, 1e-30, 1e200)

    def hessian(self, curvature: Floats) -> Floats:
        """The information matrix."""
        scaled = self.basis * np.sqrt(curvature)[:, None]
        return scaled.T @ scaled

    def maximize(self, position: Floats) -> Optimum:
        """Climb from a starting position."""
        from scipy.linalg import lapack

        link = self.basis @ position + self.offset
        if len(position) == 0:
            return Optimum(position, link, self.deviance(link), True)
        drift, idle = np.inf, 0
        for _ in range(MOST_ITERATIONS):
            poll()
            mean = self.family.mean(link)
            if drift > STALE:
                curvature, drift = self.curvature(mean), 0.0
                negligible = 1e-9 * min(self.weights.mean(), self.weights @ self.y)
                negligible += 1e-15 * curvature.sum()
                hessian = self.hessian(curvature)
                factor, singular = lapack.dpotrf(hessian)
                if singular:  # some variances have all but vanished
                    ridge = 1e-13 * hessian.trace() * np.eye(len(hessian))
                    factor, singular = lapack.dpotrf(hessian + ridge)
                if singular:
                    break
            gradient = (self.weights * (self.y - mean)) @ self.basis
            step = lapack.dpotrs(factor, gradient)[0]
            move = self.basis @ step
            reach = float(np.abs(move).max())
            if not np.isfinite(reach):
                break
            idle = idle + 1 if gradient @ step < negligible else 0
            if idle and reach > 0.1:
                return Optimum(position, link, self.deviance(link), True, step)
            share = 1.0 if reach <= 1 else self._safe_share(link, move, reach)
            position, link = position + share * step, link + share * move
            drift += share * reach
            if (
                reach * drift < SETTLED or idle > 8
            ):  # the latter, if rounding keeps it from settling
                return Optimum(position, link, self.deviance(link), True)
        return Optimum(position, link, self.deviance(link), False)

    def _safe_share(self, link: Floats, move: Floats, reach: float) -> float:
        """Halve a long step until it lowers the deviance, or is short enough to be sure to."""
        share, current = min(1.0, 1e6 / reach), self.deviance(link)
        while share * reach > 1 and not self.deviance(link + share * move) <= current:
            share /= 2
        return share


class GlmSolution:
    """The maximum-likelihood fit on some columns. Aliased columns get the coefficient 0."""

    def __init__(self, design: Design, linear: LeastSquares, start: Coefficients | None) -> None:
        """``linear`` is least squares on the same columns, which tells which are aliased."""
        self.linear, self.rank, self.independent = linear, linear.rank, linear.independent
        self.likelihood = likelihood_of(design, linear)
        self.optimum = self._solve(design, start)
        self.deviance, self.converged = max(self.optimum.deviance, 0.0), self.optimum.converged
        #: Whether some coefficients would be infinite, and are merely large.
        self.separated = self.optimum.escape is not None
        self.coefficients = self.on_data_scale(self.optimum.position)

    def checked(self) -> "GlmSolution":
        """Itself, if it converged."""
        if not self.converged:
            raise RselectError(
                f"A {self.likelihood.family.name} fit did not converge in {MOST_ITERATIONS} "
                "iterations. Look for extreme values or offsets, or use ridge()."
            )
        return self

    def on_data_scale(self, position: Floats) -> Coefficients:
        """The coefficients at a position in the orthonormal basis."""
        values, first = self.linear.whitener @ position, int(self.linear.intercept)
        columns = self.linear.coefficients.columns
        slopes = np.zeros((1, len(columns)))
        slopes[0, self.independent] = values[first:]
        return Coefficients(columns, slopes, values[:1] if first else np.zeros(1))

    def _solve(self, design: Design, start: Coefficients | None) -> Optimum:
        likelihood, first = self.likelihood, int(design.intercept)
        if start is not None:
            link = start.training_link(design)[design.row_weights > 0, 0]
            position = (likelihood.weights * (link - likelihood.offset)) @ likelihood.basis
            link = likelihood.basis @ position + likelihood.offset
            if likelihood.deviance(link) < design.null_deviance:
                optimum = likelihood.maximize(position)
                if optimum.converged and optimum.escape is None:
                    return optimum
        position = np.zeros(self.rank)
        if first:
            level = design.family.null_intercept(design.y, design.row_weights, design.offset)
            position[0] = level * np.sqrt(design.total_weight)
        return likelihood.maximize(position)


def likelihood_of(design: Design, linear: LeastSquares) -> Likelihood:
    """The likelihood over an orthonormal basis of the columns that ``linear`` found independent."""
    require_memory(3 * design.n * linear.rank, "A generalized linear model on these columns")
    used = slice(None) if design.n == len(design.y) else design.row_weights > 0
    x = design.dense(linear.coefficients.columns[linear.independent])[used]
    offset = 0.0 if design.offset is None else design.offset[used]
    return Likelihood(
        design.family, linear.whiten(x), design.y[used], design.row_weights[used], offset
    )


def fit_glm(
    design: Design, columns: Ints | None = None, start: Coefficients | None = None
) -> GlmSolution:
    """The binomial or Poisson fit on these columns. ``start`` is any nearby model."""
    return GlmSolution(design, least_squares(design, columns), start)
