"""The relaxed lasso: each solution blended with the unpenalized fit on its own columns.

Source: Hastie, Tibshirani and Tibshirani (2020), Best subset, forward stepwise or lasso?
"""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from rselect.design.design import Design
from rselect.methods.penalized.path import PenalizedPath
from rselect.methods.penalized.penalty import Grid
from rselect.methods.penalized.problem import Problem, Solutions
from rselect.options import number
from rselect.results.candidates import Candidates
from rselect.results.coefficients import Coefficients
from rselect.results.fit import Fit
from rselect.results.resampling import squared_error
from rselect.types import Floats, Ints

#: The blends that cross-validation compares. 1 is the penalized fit and 0 the unpenalized.
GAMMAS = np.array([0.0, 0.25, 0.5, 0.75, 1.0])

#: As in glmnet, a model is refitted only if it leaves at least this many rows over.
SPARE_ROWS = 3


def unpenalized(problem: Problem, solutions: Solutions) -> Coefficients:
    """A refit for each solution. Those past the last that leaves enough rows over reuse it."""
    fits = solutions.coefficients.sizes <= problem.design.n - SPARE_ROWS
    count = len(fits) if fits.all() else int(fits.argmin())
    if count == 0:
        return solutions.coefficients
    refits = problem.relax(solutions, count).coefficients
    return refits.take(np.minimum(np.arange(len(fits)), count - 1))


def blend(penalized: Coefficients, refits: Coefficients, gamma: float) -> Coefficients:
    """``gamma`` of the penalized models, and the rest of their refits."""
    columns = np.union1d(penalized.columns, refits.columns)
    slopes = gamma * penalized.over(columns) + (1 - gamma) * refits.over(columns)
    return Coefficients(
        columns, slopes, gamma * penalized.intercepts + (1 - gamma) * refits.intercepts
    )


class RelaxedPath(PenalizedPath):
    """Its rows are the penalized solutions. ``at`` and ``cv`` also reach the blends."""

    gamma = 1.0

    def new_problem(self, design: Design) -> Problem:
        """Always the kernel's, which can resume from a solution."""
        return Problem(design, self.penalty)

    @property
    def title(self) -> str:  # type: ignore[override]
        """The penalized path's title, relaxed."""
        return f"Relaxed {super().title.lower().replace('poisson', 'Poisson')}"

    def branch(self, gamma: float | None, l1_ratio: float | None) -> Candidates:
        """The path at one blend."""
        super().branch(None, l1_ratio)
        branch = copy.copy(self)
        branch.gamma = 1.0 if gamma is None else number("gamma", gamma, 0, 1)
        return branch

    def fit_of(self, solution: Solutions) -> Fit:
        """One solution, blended with its refit."""
        df = None
        if self.gamma < 1:
            source = solution
            fits = self.size <= self.design.n - SPARE_ROWS
            if solution.coefficients.sizes[0] > self.design.n - SPARE_ROWS and fits[0]:
                source = self.solutions.take(
                    len(fits) - 1 if fits.all() else int(fits.argmin()) - 1
                )
            refit = unpenalized(self.new_problem(self.design), source)
            model = blend(solution.coefficients, refit, self.gamma)
            if refit is not source.coefficients:
                self.check_finite(refit)
                df = self._blended_df(solution, refit)
            solution = solution.replaced(model, self._deviance(model))
        fit = self.fit_with_df(solution, float(self.df_of(solution)[0]) if df is None else df)
        blended = f"{self.gamma:g} of that solution, {1 - self.gamma:g} of its unpenalized refit"
        fit.gamma, fit.facts = self.gamma, [*fit.facts, ("Gamma", blended)]
        return fit

    def _blended_df(self, solution: Solutions, refit: Coefficients) -> float:
        """A trace is linear in the blend, and the refit spends one on each free coefficient."""
        free = (refit.sizes[0] + self.design.intercept) * max(refit.intercepts[0].size - 1, 1)
        return float(free + self.gamma * (self.df_of(solution)[0] - free))

    def _deviance(self, model: Coefficients) -> Floats:
        design = self.design
        error = squared_error(model, design.moments) if self.uses_moments else None
        if error is not None:
            return error * design.total_weight
        return np.array([design.deviance(model.training_link(design)[:, 0])])

    def cv_grid(self) -> Mapping[str, Any]:
        """Every lambda at every blend."""
        lambdas, count = self.solutions.lambdas, len(GAMMAS)
        gammas = np.repeat(GAMMAS, len(lambdas))
        return {"lam": np.tile(lambdas, count), "gamma": gammas, "size": np.tile(self.size, count)}

    def cv_order(self) -> Ints:
        """Larger lambdas first, and then larger gammas, as in glmnet."""
        grid = self.cv_grid()
        return np.lexsort((-grid["gamma"], -grid["lam"]))

    def refit(self, train: Design) -> Coefficients:
        """A fold's solutions at every lambda and blend."""
        problem = self.new_problem(train)
        solutions = problem.path(Grid(self.solutions.lambdas))
        refits = unpenalized(problem, solutions)
        return Coefficients.stack([blend(solutions.coefficients, refits, g) for g in GAMMAS])

    def cv_fit(self, point: int) -> Fit:
        """The blend at one point of the grid."""
        which, row = divmod(point, len(self.deviance))
        return self.branch(float(GAMMAS[which]), None).fit(row)
