"""A penalized path as candidates for the shared machinery."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from rselect.design.design import Design
from rselect.errors import RselectError, warn
from rselect.inference.glm import fit_glm
from rselect.inference.least_squares import least_squares
from rselect.methods.penalized.effective_df import effective_df
from rselect.methods.penalized.penalty import Grid, Penalty
from rselect.methods.penalized.problem import Problem, Solutions
from rselect.methods.penalized.row_space import RowSpaceProblem, suits_row_space
from rselect.methods.penalized.search import last_within
from rselect.methods.penalized.spectral import RidgeProblem, has_closed_form
from rselect.methods.penalized.storage import uses_moments, uses_tall_moments
from rselect.options import number, whole
from rselect.results.call import Call
from rselect.results.candidates import Candidates
from rselect.results.coefficients import Coefficients
from rselect.results.fit import Fit
from rselect.results.shrunken import ShrunkenFit
from rselect.types import Floats

AnyProblem = Problem | RidgeProblem | RowSpaceProblem


class PenalizedPath(Candidates):
    """The solutions of one penalty along a grid of lambdas.

    Attributes
    ----------
    scale : ndarray
        The penalty is on each coefficient times this.
    """

    positions = ("lam", "step", "size", "df", "fraction", "norm")

    def __init__(self, design: Design, call: Call, penalty: Penalty, grid: Grid) -> None:
        self.design, self.call, self.penalty, self.grid = design, call, penalty, grid
        self.uses_moments = uses_moments(design)
        problem = self.new_problem(design)
        self.solutions = problem.path(grid)
        self.deviation, self.scale = problem.deviation, problem.scale
        #: Ridge's decomposition is kept. The kernel's problem holds copies of X, so it is not.
        self.closed_form = problem if isinstance(problem, RidgeProblem) else None

    def new_problem(self, design: Design) -> AnyProblem:
        """What solves this penalty on a design."""
        if has_closed_form(design, self.penalty):
            return RidgeProblem(design, self.penalty)
        if suits_row_space(design, self.penalty):
            return RowSpaceProblem(design, self.penalty)
        return Problem(design, self.penalty)

    @property
    def title(self) -> str:  # type: ignore[override]
        """The penalty's name, and the family's unless it is Gaussian."""
        name = {1.0: "lasso", 0.0: "ridge"}.get(self.penalty.l1_ratio, "elastic net")
        kinds = {"binomial": "logistic ", "poisson": "Poisson ", "multinomial": "multinomial "}
        title = kinds.get(self.design.family.name, "") + "group " * self.is_grouped + name
        return title[0].upper() + title[1:]

    @property
    def is_grouped(self) -> bool:
        """Whether some term's columns are penalized together."""
        return self.penalty.groups is not None

    @property
    def coefficients(self) -> Coefficients:
        """A row for each lambda."""
        return self.solutions.coefficients

    @property
    def deviance(self) -> Floats:
        """A value for each lambda."""
        return self.solutions.deviance

    @cached_property
    def df(self) -> Floats:
        """A value for each lambda."""
        return self.df_of(self.solutions)

    def df_of(self, solutions: Solutions) -> Floats:
        """The (effective) number of coefficients in each solution."""
        if self.closed_form is not None:
            return self.closed_form.df(solutions.lambdas)
        lambdas, models = solutions.lambdas, solutions.coefficients
        return effective_df(self.design, self.penalty, self.scale, lambdas, models)

    @property
    def leave_one_out(self) -> Callable[[], Floats] | None:  # type: ignore[override]
        """Known in closed form for ridge."""
        ridge, solutions = self.closed_form, self.solutions
        if ridge is None:
            return None
        return lambda: ridge.leave_one_out(solutions.lambdas, solutions.coefficients)

    def leading_columns(self) -> Mapping[str, Any]:
        """Lambda."""
        return {"lam": self.solutions.lambdas}

    def facts(self) -> list[tuple[str, str]]:
        """The objective, and why the path ends where it does."""
        facts = [("Objective", self.penalty.objective(self.design))]
        count = len(self.deviance)
        if self._separates():
            reason = "the classes are separated, so coefficients grow without limit as lambda falls"
        elif self.grid.given is not None or count == self.grid.count:
            return facts
        elif self.solutions.largest == 0:
            reason = "no penalized column can improve the fit"
        elif self.deviance[-1] < 1e-3 * self.design.null_deviance:
            reason = "over 99.9% of the deviance is explained"
        else:
            reason = "the deviance has stopped improving"
        return [*facts, ("Ends", f"after {count:,} lambdas; {reason}")]

    def _separates(self) -> bool:
        design = self.design
        if design.levels is None:
            return False
        used = design.row_weights > 0
        link, y = self.coefficients.take([-1]).training_link(design)[used, 0], design.y[used]
        if link.ndim == 2:
            return bool((link.argmax(axis=1) == y.argmax(axis=1)).all())
        return bool(link[y > 0].min() > link[y < 1].max())

    def fit(self, row: int) -> Fit:
        """The model at one of the grid's lambdas."""
        return self.fit_of(self.solutions.take(row))

    def fit_of(self, solution: Solutions) -> Fit:
        """One solution as a Fit."""
        return self.fit_with_df(solution, float(self.df_of(solution)[0]))

    def fit_with_df(self, solution: Solutions, df: float) -> "PenalizedFit":
        """The same, where the degrees of freedom are already known."""
        lam = float(solution.lambdas[0])
        fit = PenalizedFit(
            self.design,
            self.call,
            solution.coefficients.take([0]),
            solution.deviance[0],
            df,
            title=self.title,
            deviation=self.deviation,
            lam=lam,
            facts=[("Objective", self.penalty.objective(self.design))],
        )
        fit.position, fit.penalty = ("lam", lam), self.penalty
        return fit

    def at(self, name: str, value: Any) -> Fit:
        """The exact solution at a lambda, or at the least lambda that keeps within a limit."""
        if name == "step":
            return self.fit(whole(name, value, 0, len(self.deviance) - 1))
        problem = self.closed_form or self.new_problem(self.design)

        def solve(lam: float) -> Solutions:
            return self.solve(problem, lam)

        if name == "lam":
            return self.fit_of(solve(number(name, value, low=0)))
        measure: Callable[[Solutions], Floats] = self.norms_of
        if name == "fraction":
            value = number(name, value, 0, 1) * self.norms_of(solve(0.0))[0]
        elif name == "norm":
            value = number(name, value, low=0)
        elif name == "df":
            measure, value = self.df_of, number(name, value, low=0)
        else:
            measure, value = lambda some: some.coefficients.sizes.astype(float), whole(name, value)
        return self.fit_of(last_within(name, value, measure, solve, self.solutions))

    def solve(self, problem: AnyProblem, lam: float) -> Solutions:
        """The solution at one lambda. With no penalty left, it is as accurate as QR."""
        design, penalty = self.design, self.penalty
        on_grid = np.flatnonzero(self.solutions.lambdas == lam)
        if lam > 0 and len(on_grid):
            return self.solutions.take(int(on_grid[0]))
        solution = problem.at(lam, self.solutions)
        if lam == 0:
            self.check_finite(solution.coefficients)
        if lam == 0 and uses_tall_moments(design) and not penalty.is_bounded:
            columns = np.flatnonzero((self.deviation > 0) & (penalty.lower < penalty.upper))
            exact = least_squares(design, columns)
            if exact.rank == len(columns) + design.intercept:
                return solution.replaced(exact.coefficients, np.array([exact.rss]))
        return solution

    def check_finite(self, unpenalized: Coefficients) -> None:
        """Warn, as glm does, if a fit without a penalty has merely stopped on its way out."""
        if self.design.family.name not in ("binomial", "poisson") or self.penalty.is_bounded:
            return
        if fit_glm(self.design, unpenalized.columns[unpenalized.slopes[0] != 0]).separated:
            warn(
                "Separation: without a penalty some coefficients have no finite estimate, so their "
                "size means nothing. Keep some of the penalty."
            )

    def norms_of(self, solutions: Solutions) -> Floats:
        """The L1 norm of the penalized coefficients on the penalty's scale; for ridge, the L2."""
        models = solutions.coefficients
        weight = (self.scale * (self.penalty.factor > 0))[models.columns]
        scaled = np.moveaxis(models.slopes, 1, -1) * weight
        order = 2 if self.penalty.l1_ratio == 0 else 1
        return np.linalg.norm(scaled.reshape(len(models), -1), order, axis=1)

    def refit(self, train: Design) -> Coefficients:
        """A fold's solutions at the same lambdas."""
        return self.new_problem(train).path(Grid(self.solutions.lambdas)).coefficients

    def branch(self, gamma: float | None, l1_ratio: float | None) -> Candidates:
        """The path itself, if the ratio is its own."""
        if l1_ratio is not None and number("l1_ratio", l1_ratio) != self.penalty.l1_ratio:
            raise RselectError(
                f"This path was fitted with l1_ratio={self.penalty.l1_ratio:g} alone."
            )
        return super().branch(gamma, None)


class PenalizedFit(ShrunkenFit):
    """A model from a penalized path.

    Attributes
    ----------
    penalty : Penalty
        The ratio, factors and bounds that it was fitted with.
    gamma : float
        For a relaxed fit, the penalized solution's share of the blend; otherwise 1.
    """

    penalty: Penalty
    gamma: float = 1.0

    @property
    def l1_ratio(self) -> float:
        """The lasso's share of the penalty."""
        return self.penalty.l1_ratio

    @property
    def leave_one_out(self) -> Callable[[], Floats] | None:
        """Known in closed form for ridge."""
        if self.gamma != 1 or not has_closed_form(self.design, self.penalty):
            return None
        lambdas = np.array([self.lam])
        return lambda: RidgeProblem(self.design, self.penalty).leave_one_out(
            lambdas, self.coefficients
        )
