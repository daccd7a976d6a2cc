"""Gaussian ridge regression. One eigendecomposition gives every lambda, its df and its ``loo``.

With Z the penalized columns (scaled, and with the unpenalized ones regressed out) and
Z'Z = V D V', the coefficients are V (D + lambda)^-1 V'Z'y. Wide data decomposes ZZ' instead.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rselect._kernels.penalized import path_length
from rselect.design.design import Design
from rselect.inference.least_squares import press
from rselect.memory import require_memory
from rselect.methods.penalized.penalty import Grid, Penalty
from rselect.methods.penalized.problem import Solutions
from rselect.methods.penalized.storage import uses_tall_moments
from rselect.methods.scaling import COLLINEAR, CONSTANT, Scaling, root_weights
from rselect.parallel import interruptible, slices
from rselect.results.coefficients import Coefficients
from rselect.types import Floats

#: Cross-products are trusted while the penalized system's condition number is below this.
TRUSTED_CONDITION = 1e7


def has_closed_form(design: Design, penalty: Penalty) -> bool:
    """Whether this is plain least-squares ridge, on data that can be decomposed."""
    plain = penalty.l1_ratio == 0 and not penalty.is_bounded and penalty.groups is None
    decomposable = uses_tall_moments(design) or not design.is_sparse
    return plain and design.family.name == "gaussian" and decomposable


@dataclass(frozen=True)
class Spectrum:
    """Z's squared singular values, and what is needed of its singular vectors."""

    variances: Floats
    #: The coefficients are ``basis @ (loads / (variances + lambda))``, after ``Z'`` if ``dual``.
    basis: Floats
    loads: Floats
    #: The part of the target's sum of squares along each direction, and the part along none.
    explained: Floats
    rest: float
    dual: bool = False


class RidgeProblem:
    """Stands in for ``Problem`` where there is a closed form."""

    def __init__(self, design: Design, penalty: Penalty) -> None:
        self.design, self.penalty, self.tall = design, penalty, uses_tall_moments(design)
        self.scaling = scaling = Scaling.of(design)
        self.deviation = scaling.deviation
        self.scale = scaling.deviation if penalty.standardize else np.ones(design.p)
        usable = scaling.deviation > CONSTANT * np.abs(scaling.mean)
        usable &= penalty.lower < penalty.upper
        self.columns = np.flatnonzero(usable & (penalty.factor > 0))
        self.kept = np.flatnonzero(usable & (penalty.factor == 0))
        #: Dividing the columns by this makes the penalty a plain sum of squares.
        self.divisor = np.where(
            penalty.factor > 0, self.scale * np.sqrt(penalty.factor), scaling.deviation
        )
        if self.tall:
            self._from_products()
        else:
            self._from_rows()
        self.l1_strength, l2_strength = penalty.strengths(design, self.null_deviance)
        self.per_lambda = l2_strength * design.total_weight
        self._quick = self._decompose()

    def _from_products(self) -> None:
        order = np.concatenate([self.kept, self.columns, [self.design.p]])
        divisor, k = np.append(self.divisor, 1.0)[order], len(self.kept)
        products = self.design.moments.products(self.design.intercept)
        self.null_deviance = float(products[-1, -1])
        if k or len(order) < len(products):
            products = products[np.ix_(order, order)]
        products = products / divisor
        products /= divisor[:, None]
        self._regress_on_kept(products[:k, :k], products[:k, k:])
        products = products[k:, k:] - products[k:, :k] @ self.on_kept if k else products
        self.gram, self.cross, self.total = products[:-1, :-1], products[-1, :-1], products[-1, -1]

    def _from_rows(self) -> None:
        target = self.scaling.target(self.design)
        self.null_deviance = float(target @ target)
        kept, self.z = self._kept_rows(), self._scaled(self.columns)
        self._regress_on_kept(kept.T @ kept, np.column_stack([kept.T @ self.z, kept.T @ target]))
        if len(self.kept):
            self.z -= kept @ self.on_kept[:, :-1]
        self.target = target - kept @ self.on_kept[:, -1]
        self.cross, self.total = self.target @ self.z, self.target @ self.target

    def _regress_on_kept(self, products: Floats, cross: Floats) -> None:
        self.kept_inverse, self.kept_rank = products, 0
        if len(products):
            self.kept_inverse = np.linalg.pinv(products, COLLINEAR**2, hermitian=True).astype(float)
            self.kept_rank = round(np.trace(self.kept_inverse @ products))
        self.on_kept = self.kept_inverse @ cross

    def _scaled(self, columns: np.ndarray) -> Floats:
        return self.scaling.columns(self.design, columns, self.divisor)

    def _kept_rows(self) -> Floats:
        return self._scaled(self.kept)

    @property
    def _most_directions(self) -> int:
        return max(self.design.n - self.design.intercept - self.kept_rank, 0)

    def _decompose(self) -> Spectrum:
        """From the cross-products of Z's shorter side."""
        from scipy.linalg import eigh

        gram = self.gram if self.tall else self.z @ self.z.T
        require_memory(3 * gram.size, "Ridge regression's eigendecomposition")
        variances, vectors = interruptible(
            lambda: eigh(gram, driver="evd", check_finite=False), 10.0 * len(gram) ** 3
        )
        variances = np.maximum(variances, 0.0)
        if self.tall:
            loads = self.cross @ vectors
            real = variances > COLLINEAR**2 * variances.max(initial=0.0)
            explained = np.divide(loads**2, variances, np.zeros(len(loads)), where=real)
            return Spectrum(variances, vectors, loads, explained, self._rest(explained))
        first = len(variances) - min(self._most_directions, len(self.columns))
        variances, vectors = variances[first:], vectors[:, first:]
        loads = self.target @ vectors
        return Spectrum(variances, vectors, loads, loads**2, self._rest(loads**2), dual=True)

    @cached_property
    def _careful(self) -> Spectrum:
        """From the singular value decomposition of Z itself, or of its triangular factor."""
        from scipy.linalg import svd

        if self.tall:
            factor = self.design.triangle
            kept = factor[:, self.kept] / self.divisor[self.kept]
            z = factor[:, self.columns] / self.divisor[self.columns] - kept @ self.on_kept[:, :-1]
            target = factor[:, -1] - kept @ self.on_kept[:, -1]
        else:
            z, target = self.z, self.target
        left, values, right = interruptible(
            lambda: svd(z, full_matrices=False, check_finite=False), 20.0 * z.size * min(z.shape)
        )
        # A direction is real if it is more than the rounding error of the columns that make it.
        real = values > 1e-11 * (np.abs(right) @ np.linalg.norm(z, axis=0))
        real[self._most_directions :] = False
        left, values, right = left[:, real], values[real], right[real]
        along = target @ left
        rest = np.square(target - left @ along).sum()
        return Spectrum(values**2, right.T, values * along, along**2, rest)

    def _rest(self, explained: Floats) -> float:
        saturated = len(explained) >= self._most_directions
        return 0.0 if saturated else max(self.total - explained.sum(), 0.0)

    def _spectrum(self, lambdas: Floats) -> tuple[Spectrum, Floats]:
        """A spectrum accurate enough for these lambdas, and its variances plus each of them."""
        spectrum, added = self._quick, self.per_lambda * lambdas[:, None]
        variances = spectrum.variances
        if len(variances) and variances[-1] >= TRUSTED_CONDITION * (variances[0] + added.min()):
            spectrum = self._careful
        return spectrum, spectrum.variances + added

    def path(self, grid: Grid) -> Solutions:
        """The solutions along a grid."""
        slopes = np.abs(self.cross) / np.sqrt(self.penalty.factor[self.columns])
        largest = 1e3 * slopes.max(initial=0.0) / self.design.total_weight / self.l1_strength
        if self.total <= COLLINEAR**2 * self.null_deviance:
            largest = 0.0
        lambdas, ending = grid.lambdas(largest), grid.ending(self.design)
        spectrum, eased = self._spectrum(lambdas)
        shrunk = self.per_lambda * lambdas[:, None] / eased
        deviance = spectrum.rest + shrunk**2 @ spectrum.explained
        if ending is not None:
            count = path_length(1 - deviance / self.null_deviance, ending)
            lambdas, eased, deviance = lambdas[:count], eased[:count], deviance[:count]

        require_memory(2 * len(lambdas) * self.design.p, "The path's coefficients")
        scaled = (spectrum.loads / eased) @ spectrum.basis.T
        scaled = scaled @ self.z if spectrum.dual else scaled
        columns = self.columns
        if len(self.kept):
            kept = self.on_kept[:, -1] - scaled @ self.on_kept[:, :-1].T
            columns = np.concatenate([columns, self.kept])
            columns, scaled = np.sort(columns), np.hstack([scaled, kept])[:, np.argsort(columns)]
        scaled /= self.divisor[columns]
        return Solutions(lambdas, self.scaling.coefficients(columns, scaled), deviance, largest)

    def at(self, lam: float, near: Solutions) -> Solutions:
        """The solution at one lambda."""
        return self.path(Grid(np.array([lam])))

    def df(self, lambdas: Floats) -> Floats:
        """The trace of the hat matrix."""
        spectrum, eased = self._spectrum(lambdas)
        return (spectrum.variances / eased).sum(axis=1) + self.kept_rank + self.design.intercept

    def leave_one_out(self, lambdas: Floats, coefficients: Coefficients) -> Floats:
        """The mean squared error when each row is left out, with the penalty matrix held fixed."""
        design, (spectrum, eased) = self.design, self._spectrum(lambdas)
        kept, root = self._kept_rows(), root_weights(design)
        if spectrum.dual:
            scores = spectrum.basis * np.sqrt(spectrum.variances)
        else:
            scores = (self._scaled(self.columns) - kept @ self.on_kept[:, :-1]) @ spectrum.basis
        np.square(scores, out=scores)
        fixed = np.einsum("ij,ij->i", kept @ self.kept_inverse, kept)
        fixed += design.intercept * root**2 / design.total_weight
        used, errors = design.row_weights > 0, []
        for some in slices(len(lambdas), len(lambdas) * design.n / 4e6):
            link = coefficients.take(np.arange(len(lambdas))[some]).training_link(design)
            residuals = root * (design.y[:, None] - link)[used].T
            errors.append(press(residuals, fixed + (1 / eased[some]) @ scores.T))
        return np.concatenate(errors) / design.total_weight
