"""A design and a penalty, translated for the kernel, and its solutions translated back."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NoReturn

import numpy as np

from rselect._kernels import penalized as kernel
from rselect.design.design import Design
from rselect.errors import RselectError
from rselect.methods.penalized.lanes import FEWEST_LAMBDAS_FOR_LANES, Solved, merge_lanes
from rselect.methods.penalized.penalty import Grid, Penalty
from rselect.methods.penalized.storage import MomentStorage, RowStorage, Storage, uses_moments
from rselect.methods.penalized.whitening import Whitening
from rselect.parallel import Mapper, is_worker, poll, quiet_blas, serial_map, workers
from rselect.results.coefficients import Coefficients
from rselect.types import Floats, Ints

#: The promised accuracy: the largest violation of the optimality conditions, as a share of the
#: largest gradient at the null model.
ACCURACY = {"gaussian": 1e-9, "binomial": 1e-6, "poisson": 1e-6, "multinomial": 1e-6}

#: With at most this many cells, three more digits cost next to nothing.
SMALL = 50_000


@dataclass(frozen=True)
class Solutions:
    """A model for each of some lambdas."""

    lambdas: Floats
    coefficients: Coefficients
    deviance: Floats
    #: The lambda at which the first column enters, as the default grid reckons it.
    largest: float = 0.0
    #: What the kernel needs to resume: its variables, their values and its tolerance.
    variables: Ints | None = None
    values: Floats | None = None
    tolerance: float = 0.0

    def take(self, row: int) -> "Solutions":
        """One of the solutions."""
        return replace(
            self,
            lambdas=self.lambdas[[row]],
            coefficients=self.coefficients.take([row]),
            deviance=self.deviance[[row]],
            values=None if self.values is None else self.values[[row]],
        )

    def replaced(self, coefficients: Coefficients, deviance: Floats) -> "Solutions":
        """Other models in place of these, at the same lambdas."""
        return replace(self, coefficients=coefficients, deviance=deviance)


class Problem:
    """Solves for any family, penalty and storage, by the kernel.

    The kernel's variables are the coefficients of columns with a mean square of 1. The penalty is
    on the coefficients times ``scale``, so each variable's share of it has a ``ratio`` of the two.
    """

    def __init__(self, design: Design, penalty: Penalty, margin: float = 0.9) -> None:
        """Solutions will be within ``margin`` times the promised accuracy."""
        self.design, self.penalty, self.margin = design, penalty, margin
        moments = design.moments if uses_moments(design) else None
        self.whitening = white = None
        if penalty.groups is not None:
            self.whitening = white = Whitening.of(design, penalty.groups, moments)
        self.storage: Storage
        if moments is not None:
            self.storage = MomentStorage(design, white.of_moments(moments) if white else moments)
        else:
            iterative = bool(white) or penalty.l1_ratio < 1 or design.family.name != "gaussian"
            with quiet_blas(100 * design.n):
                x = white.of_rows(design) if white else design.x
                self.storage = RowStorage(design, x, iterative)
        storage = self.storage
        self.classes = len(design.levels or ()) if design.family.name == "multinomial" else 1
        self.deviation = white.deviation if white else storage.deviation
        self.scale = self.deviation if penalty.standardize else np.ones(design.p)

        self.ratio = (storage.deviation if penalty.standardize else 1.0) / storage.scale
        if white:
            self.ratio = np.where(white.grouped, 1.0, self.ratio)
        self.ratio[~storage.varies] = 1.0
        l1_strength, l2_strength = penalty.strengths(design, storage.null_deviance)
        self.l1 = l1_strength * penalty.factor * self.ratio
        if white:
            self.l1 *= np.sqrt(np.maximum(white.rank, 1))
        self.l2 = l2_strength * penalty.factor * self.ratio**2

    def path(self, grid: Grid) -> Solutions:
        """The solutions along a grid."""
        storage, ending = self.storage, grid.ending(self.design)
        count = grid.count if grid.given is None else len(grid.given)
        lanes = storage.lanes if count >= FEWEST_LAMBDAS_FOR_LANES and not is_worker() else 1

        def solve(run: Mapper, lane: int = 0) -> tuple[Solved, Floats, float, float]:
            solver = self._solver(run, storage.null_point(), storage.null_deviance)
            largest = self._start(solver)
            lambdas = grid.lambdas(largest)
            solved = solver.path(lambdas[lane::lanes].copy(), largest, ending)
            return solved, lambdas, largest, solver.tolerance

        with workers(storage.work) as run:
            if lanes == 1:
                return self._solutions(*solve(run))
            results = run(partial(solve, serial_map), range(lanes))
            null_loss = storage.null_deviance / (2 * self.design.total_weight)
            merged = merge_lanes([result[0] for result in results], null_loss, ending)
            return self._solutions(merged, *results[0][1:])

    def at(self, lam: float, near: Solutions) -> Solutions:
        """The solution at one lambda, starting from the nearest of some others."""
        assert near.variables is not None and near.values is not None
        row = max(int(np.count_nonzero(near.lambdas >= lam)) - 1, 0)
        start = np.zeros(self.classes * self.storage.width)
        start[near.variables] = near.values[row]
        with workers(self.storage.work) as run:
            solver = self._solver(run, start, near.deviance[row])
            solver.tolerance = max(near.tolerance / 100, self._rounding())
            solved = solver.path(np.array([lam]), min(near.lambdas[row], near.largest), None)
        return self._solutions(solved, np.array([lam]), near.largest, near.tolerance)

    def relax(self, penalized: Solutions, count: int) -> Solutions:
        """The unpenalized fits on the supports of the first ``count`` solutions."""
        assert penalized.variables is not None and penalized.values is not None
        variables, values = penalized.variables, penalized.values[:count]
        if self.classes > 1:
            variables, values = self._in_every_class(variables, values)
        with workers(self.storage.work) as run:
            solver = self._solver(run, self.storage.null_point(), self.storage.null_deviance)
            solver.tolerance = max(penalized.tolerance / 10, self._rounding())
            solved = solver.relax(variables, values)
        refits = self._solutions(solved, np.zeros(count), 0.0, solver.tolerance)
        if self.classes > 1 and not self.penalty.is_bounded:  # none is penalized, so all sum to 0
            slopes = refits.coefficients.slopes
            slopes -= slopes.mean(axis=2, keepdims=True)
        return refits

    def _in_every_class(self, variables: Ints, values: Floats) -> tuple[Ints, Floats]:
        """The same solutions, with a column that one class uses just off zero in the others."""
        width = self.storage.width
        of_class, own = np.divmod(variables, width)
        columns, place = np.unique(own, return_inverse=True)
        table = np.zeros((len(values), self.classes, len(columns)))
        table[:, of_class, place] = values
        # The sign is one that some class has, so that it is within the column's bounds.
        sign = np.where((table > 0).any(axis=1), 1.0, np.sign(table.min(axis=1)))
        table = np.where(table == 0, 1e-100 * sign[:, None], table)
        every = np.arange(self.classes)[:, None] * width + columns
        return every.ravel(), table.reshape(len(values), -1)

    def _solver(self, run: Mapper, start: Floats, deviance: float) -> kernel.Solver:
        storage, penalty, p = self.storage, self.penalty, self.design.p
        table = np.zeros((4, self.classes, storage.width))
        l1, l2, lower, upper = table
        l1[:, :p], l2[:, :p] = penalty.l1_ratio * self.l1, (1 - penalty.l1_ratio) * self.l2
        lower[:, :p] = np.where(storage.varies, penalty.lower * storage.scale, 0.0)
        upper[:, :p] = np.where(storage.varies, penalty.upper * storage.scale, 0.0)
        if self.design.intercept:
            lower[:, p:], upper[:, p:] = -np.inf, np.inf
        blocks = None if penalty.groups is None else self._by_variable(penalty.groups + 1)
        excess = deviance / (2 * self.design.total_weight)
        terms = kernel.Penalty(table.reshape(4, -1), blocks)
        return kernel.Solver(storage.loss(run), terms, start, excess, poll)

    def _start(self, solver: kernel.Solver) -> float:
        """Fit the unpenalized columns and set the tolerance. Returns the grid's largest lambda."""
        design, penalized = self.design, self.penalty.factor > 0
        per_ratio = self._by_variable(1 / self.ratio)
        steepest, entry = solver.steepest(per_ratio), 0.0
        if not penalized.all():
            # Ridge has no first lambda of its own. For a GLM, glmnet reckons one before this fit.
            if self.penalty.l1_ratio == 0 and design.family.name != "gaussian":
                entry = self._entry(solver)
            solver.tolerance = max(1e-11 * steepest * self.ratio.min(), self._rounding())
            if not solver.fit_unpenalized():
                _not_converged("for the unpenalized columns alone")
            steepest = min(steepest, solver.steepest(per_ratio))
        margin = min(self.margin, 1e-3) if design.n * design.p <= SMALL else self.margin
        if design.is_sparse:  # a column's violation then includes some of the intercept's
            margin /= 2
        if self.whitening is not None:  # a group's slope is that much longer than a column's
            margin /= self.whitening.rank.max() ** 0.5 or 1.0
        tolerance = margin * ACCURACY[design.family.name] * steepest * self.ratio.min()
        solver.tolerance = max(tolerance, self._rounding())
        return (entry or self._entry(solver)) / max(self.penalty.l1_ratio, 1e-3)

    def _entry(self, solver: kernel.Solver) -> float:
        """The lambda at which a lasso would first move from the solver's point; 0 if never."""
        penalized = self.penalty.factor > 0
        if solver.steepest(self._by_variable(penalized * 1.0)) <= self._rounding():
            return 0.0
        per_penalty = np.divide(1, self.l1, np.zeros(self.design.p), where=penalized)
        return solver.steepest(self._by_variable(per_penalty))

    def _rounding(self) -> float:
        """The error to be expected in a gradient, below which no tolerance can be met."""
        design = self.design
        if design.family.name == "gaussian":
            return 2e-14 * (self.storage.null_deviance / design.total_weight) ** 0.5
        return 1e-13 * float(design.y.max())

    def _by_variable(self, values: Any) -> Any:
        """A value for each column as one for each of the kernel's variables; 0 for intercepts."""
        if self.storage.width == len(values):
            return values
        return np.tile(np.append(values, 0), self.classes)

    def _solutions(
        self,
        solved: Solved,
        lambdas: Floats,
        largest: float,
        tolerance: float,
    ) -> Solutions:
        variables, values, losses, converged = solved
        if not converged and lambdas[len(losses)] == 0 and self.design.family.name != "gaussian":
            raise RselectError(
                "The solver did not converge at lambda = 0. Without a penalty there is no finite "
                "solution if the columns can fit the rows perfectly. Use a lambda above 0."
            )
        if not converged:
            _not_converged(f"at lambda = {lambdas[len(losses)]:.6g}")
        coefficients = self._coefficients(variables, values)
        deviance = 2 * self.design.total_weight * losses
        return Solutions(
            lambdas[: len(losses)], coefficients, deviance, largest, variables, values, tolerance
        )

    def _coefficients(self, variables: Ints, values: Floats) -> Coefficients:
        """The kernel's values on the data's scale."""
        if self.classes == 1:
            return self._one_class(variables, values)
        of_class, variables = np.divmod(variables, self.storage.width)
        members = (of_class == k for k in range(self.classes))
        parts = [self._one_class(variables[own], values[:, own]) for own in members]
        columns = np.unique(np.concatenate([part.columns for part in parts]))
        slopes = np.stack([part.over(columns) for part in parts], axis=2)
        intercepts = np.stack([part.intercepts for part in parts], axis=1)
        # Adding a constant to every class changes nothing, so what is unpenalized sums to zero.
        free = (self.penalty.factor[columns] == 0) & (not self.penalty.is_bounded)
        slopes[:, free] -= slopes[:, free].mean(axis=2, keepdims=True)
        return Coefficients(columns, slopes, intercepts - intercepts.mean(axis=1, keepdims=True))

    def _one_class(self, variables: Ints, values: Floats) -> Coefficients:
        storage, penalty = self.storage, self.penalty
        count = int(variables.searchsorted(self.design.p))
        columns = variables[:count]
        slopes = values[:, :count] / storage.scale[columns]
        for bound in (penalty.lower, penalty.upper) if penalty.is_bounded else ():
            reached = values[:, :count] == (bound * storage.scale)[columns]
            slopes = np.where(reached, bound[columns], slopes)  # exactly, despite the scaling
        intercepts = storage.base - slopes @ storage.centre[columns]
        if count < len(variables):
            intercepts += values[:, count]
        if self.whitening is not None:
            matrix = self.whitening.matrix[:, columns]
            columns = np.unique(matrix.indices).astype(np.intp)
            slopes = (matrix[columns] @ slopes.T).T
            intercepts -= slopes @ self.whitening.centre[columns]
        return Coefficients(columns, slopes, intercepts)


def _not_converged(where: str) -> NoReturn:
    raise RselectError(
        f"The solver did not converge {where}. The columns may be almost collinear, or an offset "
        "or some weights extreme. Try larger lambdas, or a larger lambda_min_ratio."
    )
