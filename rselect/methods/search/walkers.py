"""Walkers: a current model that can say what each single move would do to it, and make one."""

from dataclasses import dataclass

import numpy as np

from rselect._kernels.factorization import Factorization
from rselect.design.design import Design
from rselect.inference.least_squares import EXACT, Reduced, centred_rows, is_wide, press, reduce
from rselect.memory import require_memory
from rselect.methods.search.units import Units
from rselect.parallel import poll
from rselect.types import Bools, Floats, Ints


@dataclass
class Outlook:
    """The models that are one move away, if each of some units entered or left."""

    units: Ints
    #: A lower bound, unless ``exact``.
    deviance: Floats
    #: Coefficients, the intercept included.
    rank: Ints
    #: None if all are.
    exact: Bools | None = None
    #: Leave-one-out errors, from a walker that knows them.
    loo: Floats | None = None


class Walker:
    """A least-squares model. It never refits: each move updates one factorization."""

    def __init__(self, design: Design, units: Units, model: Bools) -> None:
        self.design, self.units, self.model = design, units, model.copy()
        self.factorization = self._factorization()
        self.factorization.enter(units.columns(model))
        #: Exact fits tie at this deviance, rather than differ by their rounding errors.
        self.floor = EXACT * design.null_deviance

    def _factorization(self) -> Factorization:
        problem = reduce(self.design)
        if is_wide(self.design):  # the rows are already our own copy
            return Factorization(problem.matrix, problem.tolerance, poll)
        return problem.factorization()

    @property
    def rank(self) -> int:
        """The current model's coefficients, the intercept included."""
        return self.factorization.rank + self.design.intercept

    @property
    def deviance(self) -> float:
        """The current model's deviance."""
        return max(self.factorization.rss, self.floor)

    @property
    def is_exact(self) -> bool:
        """Whether the model is least squares, and fits every row."""
        return self.design.family.name == "gaussian" and self.deviance <= self.floor

    @property
    def loo(self) -> float:
        """The current model's leave-one-out error, if the walker knows it."""
        return np.nan

    def look(self, units: Ints, directions: Floats | None = None) -> Outlook:
        """What moving each of these units would give."""
        change, rank_change = self.factorization.score(self.units.edges, units, directions)
        deviance = np.maximum(self.factorization.rss + change, self.floor)
        return Outlook(units, deviance, self.rank + rank_change)

    def settle(self, outlook: Outlook, which: int) -> bool:
        """Make one deviance of an outlook exact. Returns whether it was only a bound."""
        return False

    def move(self, unit: int) -> None:
        """Let a unit leave if it is in, and enter if it is not."""
        update = self.factorization.leave if self.model[unit] else self.factorization.enter
        update(self.units.span(unit))
        self.model[unit] ^= True


class LeverageWalker(Walker):
    """Also knows leave-one-out errors: the rows of Q ride along in the factorization."""

    def _factorization(self) -> Factorization:
        design = self.design
        require_memory(6 * design.n * design.p, "A search by leave-one-out error")
        basis, triangle = np.linalg.qr(centred_rows(design))
        weights = design.row_weights[design.row_weights > 0]
        self.intercept_leverage = weights * design.intercept / design.total_weight
        matrix = np.asfortranarray(np.hstack([triangle, basis.T]))
        return Factorization(matrix, Reduced.of(design, triangle).tolerance, poll)

    def _rows(self) -> tuple[Floats, Floats]:
        """Each row's residual and leverage."""
        matrix, k, p = self.factorization.matrix, self.factorization.rank, self.design.p
        leverage = self.intercept_leverage + np.square(matrix[:k, p + 1 :]).sum(axis=0)
        return matrix[k:, p] @ matrix[k:, p + 1 :], leverage

    @property
    def loo(self) -> float:
        """The current model's leave-one-out error."""
        return max(float(press(*self._rows())), self.floor) / self.design.total_weight

    def look(self, units: Ints, directions: Floats | None = None) -> Outlook:
        """What moving each of these units would give."""
        matrix, p = self.factorization.matrix, self.design.p
        directions = np.zeros((self.units.widths[units].sum(), len(matrix)))
        outlook = super().look(units, directions)
        change = outlook.rank - self.rank
        on_rows, along = directions @ matrix[:, p + 1 :], directions @ matrix[:, p]
        residuals, leverage = (np.tile(values, (len(units), 1)) for values in self._rows())
        first = np.abs(change).cumsum() - np.abs(change)
        for depth in range(np.abs(change).max(initial=0)):
            some = np.flatnonzero(np.abs(change) > depth)
            rows, sign = first[some] + depth, np.sign(change[some, None])
            residuals[some] -= sign * along[rows, None] * on_rows[rows]
            leverage[some] += sign * on_rows[rows] ** 2
        outlook.loo = np.maximum(press(residuals, leverage), self.floor) / self.design.total_weight
        return outlook
