"""A walker for binomial and Poisson models, which refits only the moves that might win.

One Newton step towards a neighbouring model moves the linear predictor by some d, and gives a
feasible point of that model's dual problem. With v each row's weighted variance, weak duality
bounds the neighbour's deviance from below:

    adding columns:    deviance - sum(v d^2 / (1 - |d|)),  if every |d| < 1
    dropping columns:  deviance + 2 t W - t^2 W / (1 - t max|d|),  for any t < 1 / max|d|

where W = sum(v d^2) is the Wald statistic. The denominators hold because the variance at the mean
m + V(m) d is at least V(m) (1 - |d|) in both families.

Source: Boyd and Vandenberghe (2004), Convex Optimization, chapter 5, for the duality.
"""

import numpy as np

from rselect.design.design import Design
from rselect.inference.glm import GlmSolution, fit_glm
from rselect.methods.search.units import Units
from rselect.methods.search.walkers import Outlook, Walker
from rselect.types import Bools, Floats, Ints

#: Steps are found for at most this many cells at a time.
BATCH = 1 << 20

#: A separated model with this share of the null deviance is perfect: adding to it gains nothing.
PERFECT = 1e-8


class GlmWalker(Walker):
    """Ranks come from the least-squares factorization, and deviances from Newton's method."""

    def __init__(self, design: Design, units: Units, model: Bools) -> None:
        super().__init__(design, units, model)
        self.solution = fit_glm(design, units.columns(model)).checked()
        self.neighbours: dict[int, GlmSolution] = {}

    @property
    def deviance(self) -> float:
        """The current model's deviance."""
        return self.solution.deviance

    def look(self, units: Ints, directions: Floats | None = None) -> Outlook:
        """Bounds on what moving each of these units would give."""
        rank = super().look(units).rank
        exact = rank == self.rank
        if self.solution.separated and self.deviance < PERFECT * self.design.null_deviance:
            exact |= ~self.model[units]
        bounds = lower_bounds(self.design, self.units, self.model, self.solution, units)
        return Outlook(units, np.where(exact, self.deviance, bounds), rank, exact)

    def settle(self, outlook: Outlook, which: int) -> bool:
        """Make one deviance of an outlook exact. Returns whether it was only a bound."""
        assert outlook.exact is not None
        if outlook.exact[which]:
            return False
        outlook.deviance[which] = self._neighbour(outlook.units[which]).deviance
        outlook.exact[which] = True
        return True

    def move(self, unit: int) -> None:
        """Let a unit leave if it is in, and enter if it is not."""
        self.solution, self.neighbours = self._neighbour(unit), {}
        super().move(unit)

    def _neighbour(self, unit: int) -> GlmSolution:
        if unit not in self.neighbours:
            if len(self.neighbours) > 2:  # each holds its rows, so forget the worst
                del self.neighbours[max(self.neighbours, key=lambda u: self.neighbours[u].deviance)]
            model = self.model.copy()
            model[unit] ^= True
            start = self.solution.coefficients
            self.neighbours[unit] = fit_glm(self.design, self.units.columns(model), start).checked()
        return self.neighbours[unit]


def walker_for(design: Design, units: Units, model: Bools) -> Walker:
    """The walker that suits the design's family."""
    return (Walker if design.family.name == "gaussian" else GlmWalker)(design, units, model)


def lower_bounds(
    design: Design, units: Units, model: Bools, solution: GlmSolution, moves: Ints
) -> Floats:
    """For each unit of ``moves``, a deviance that the model cannot beat by moving it."""
    leaving = model[moves]
    bounds = np.where(leaving, solution.deviance, 0.0)
    if solution.separated:
        return bounds
    steps = _NewtonSteps(design, solution)
    if not steps.reliable:
        return bounds
    widths = units.widths[moves]
    aliased = len(solution.independent) < len(solution.coefficients.columns)
    for width in np.unique(widths):
        for leaves in (False,) if aliased else (False, True):
            alike = np.flatnonzero((widths == width) & (leaving == leaves))
            size = max(BATCH // (design.n * width), 1)
            for start in range(0, len(alike), size):
                some = alike[start : start + size]
                columns = units.edges[moves[some], None] + np.arange(width)
                change = steps.least_rise(columns) if leaves else -steps.most_fall(columns)
                bounds[some] = solution.deviance + change
    return np.maximum(bounds - 1e-9 * solution.deviance, 0.0)


class _NewtonSteps:
    """The bounds above, for terms of one width. ``columns`` has a row for each term."""

    def __init__(self, design: Design, solution: GlmSolution) -> None:
        self.design, self.solution = design, solution
        likelihood = solution.likelihood
        mean = likelihood.family.mean(solution.optimum.link)
        self.basis, self.curvature = likelihood.basis, likelihood.curvature(mean)
        self.residuals = likelihood.weights * (likelihood.y - mean)
        values, vectors = np.linalg.eigh(likelihood.hessian(self.curvature))
        #: Whether the Hessian is far enough from singular for the steps to be accurate.
        self.reliable = bool((values > 1e-9 * values.max(initial=0)).all())
        self.inverse = vectors / values @ vectors.T if self.reliable else vectors

    def least_rise(self, columns: Ints) -> Floats:
        own = self.solution.coefficients
        places = np.searchsorted(own.columns, columns)
        slopes = own.slopes[0, places]
        rows = self.solution.linear.whitener[places + self.design.intercept]
        spread = rows @ self.inverse
        pull = np.linalg.solve(spread @ rows.transpose(0, 2, 1), slopes[..., None])[..., 0]
        moves = np.einsum("tw,twk->tk", pull, spread) @ self.basis.T
        reach = np.maximum(moves.max(axis=1), -moves.min(axis=1))
        share = 1 / (1 + 1.5 * reach)
        return (pull * slopes).sum(axis=1) * (2 * share - share**2 / (1 - share * reach))

    def most_fall(self, columns: Ints) -> Floats:
        x = self.design.dense(columns.ravel())
        if len(x) > len(self.basis):
            x = x[self.design.row_weights > 0]
        x = x.T - (x.T * self.curvature) @ self.basis @ self.inverse @ self.basis.T
        x = x.reshape(*columns.shape, -1)
        information = (x * self.curvature) @ x.transpose(0, 2, 1)
        score = (x @ self.residuals)[..., None]
        # A tiny ridge keeps an aliased column from making this singular.
        diagonal = np.arange(columns.shape[1])
        information[:, diagonal, diagonal] *= 1 + 1e-13
        information[:, diagonal, diagonal] += 1e-300
        moves = np.abs(np.linalg.solve(information, score).transpose(0, 2, 1) @ x)[:, 0]
        fall = (moves**2 / np.maximum(1 - moves, 1e-9)) @ self.curvature
        return np.where(moves.max(axis=1) < 1 - 1e-9, fall, np.inf)
