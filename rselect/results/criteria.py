"""The one table of criteria. Each is a function of a model's deviance and its d."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rselect.design.design import Design
from rselect.errors import RselectError
from rselect.families import Family
from rselect.inference.least_squares import residual_variance
from rselect.options import choice_in_any_case, number
from rselect.types import Floats


@dataclass(eq=False)
class Models:
    """What the criteria know of some models that were fitted on one design."""

    design: Design
    deviance: Floats
    #: Coefficients, the intercept included.
    d: Floats
    #: The error variance, if the user has given it.
    sigma2: float | None = None
    #: Computes each model's leave-one-out mean squared error, where that is known exactly.
    leave_one_out: Callable[[], Floats] | None = None

    @property
    def n(self) -> int:
        """Rows of non-zero weight."""
        return self.design.n

    @property
    def k(self) -> Floats:
        """Parameters: d, and a Gaussian variance if it is estimated."""
        return self.d + (self.design.family.name == "gaussian" and self.sigma2 is None)

    @property
    def misfit(self) -> Floats:
        """-2 times the log-likelihood."""
        if self.sigma2 is None:
            return -2 * self.design.family.log_likelihood(self.design, self.deviance)
        constant = self.n * np.log(2 * np.pi * self.sigma2) - self.design.log_weight_sum
        return self.deviance / self.sigma2 + constant

    @cached_property
    def s2(self) -> float:
        """The error variance for Cp: as given, or from the largest least-squares model."""
        return residual_variance(self.design) if self.sigma2 is None else self.sigma2

    def per_spare_row(self, amount: Floats, spent: Floats) -> Floats:
        """``amount / (n - spent)``, which is infinite once no rows are left."""
        spare = self.n - spent
        return np.where(spare > 0, amount / np.where(spare > 0, spare, 1), np.inf)


@dataclass(frozen=True)
class Criterion:
    """A row of the table."""

    label: str
    value: Callable[[Models], Floats]
    gaussian_only: bool = False
    larger_is_better: bool = False
    #: Whether a Gaussian model that fits every row exactly wins unless the variance is given.
    needs_variance: bool = False
    #: What each parameter costs, for the criteria that R's ``step`` can express.
    penalty: Callable[[Design], float] | None = None

    def __reduce__(self) -> tuple[Callable[[str], "Criterion"], tuple[str]]:
        return _with_label, (self.label,)  # its functions cannot be pickled


def _with_label(label: str) -> Criterion:
    return next(criterion for criterion in CRITERIA.values() if criterion.label == label)


def _information(label: str, penalty: Callable[[Design], float]) -> Criterion:
    return Criterion(
        label, lambda m: m.misfit + penalty(m.design) * m.k, needs_variance=True, penalty=penalty
    )


def _aicc(m: Models) -> Floats:
    return m.misfit + 2 * m.k + m.per_spare_row(2 * m.k * (m.k + 1), m.k + 1)


def _cp(m: Models) -> Floats:
    return m.deviance / m.s2 - m.n + 2 * m.d


def explained_share(unexplained: Floats) -> Floats:
    """One less the unexplained share: exactly 0 for the null model, despite rounding."""
    return np.where(np.abs(1 - unexplained) < 1e-12, 0.0, 1 - unexplained)


def _adjusted_r2(m: Models) -> Floats:
    unexplained = m.deviance / m.design.null_deviance
    return explained_share(m.per_spare_row(unexplained * (m.n - m.design.intercept), m.d))


def _gcv(m: Models) -> Floats:
    return m.per_spare_row(m.per_spare_row(m.n * m.deviance, m.d), m.d)


def _leave_one_out(m: Models) -> Floats:
    if m.leave_one_out is None:
        raise RselectError(
            "'loo' has a closed form only for least squares and ridge. Use cv(folds='loo')."
        )
    return m.leave_one_out()


def _leaps_bic(m: Models) -> Floats:
    with np.errstate(divide="ignore"):
        return m.n * np.log(m.deviance / m.design.null_deviance) + m.d * np.log(m.n)


CRITERIA = {
    "aic": _information("AIC", lambda design: 2.0),
    "aicc": Criterion("AICc", _aicc, needs_variance=True),
    "kic": _information("KIC", lambda design: 3.0),
    "bic": _information("BIC", lambda design: np.log(design.n)),
    "ric": _information("RIC", lambda design: 2 * np.log(max(design.p, 1))),
    "cp": Criterion("Cp", _cp, gaussian_only=True, needs_variance=True),
    "adj_r2": Criterion(
        "adjusted R-squared", _adjusted_r2, gaussian_only=True, larger_is_better=True
    ),
    "gcv": Criterion("GCV", _gcv, gaussian_only=True),
    "loo": Criterion("leave-one-out error", _leave_one_out, gaussian_only=True),
    "leaps_bic": Criterion("leaps's BIC", _leaps_bic, gaussian_only=True, needs_variance=True),
}


def criteria_for(family: Family) -> dict[str, Criterion]:
    """The criteria that suit a family."""
    gaussian = family.name == "gaussian"
    return {name: row for name, row in CRITERIA.items() if gaussian or not row.gaussian_only}


def find_criterion(name: str, design: Design, option: str = "The criterion") -> Criterion:
    """The criterion of this name, if it suits the design's family."""
    criterion = CRITERIA[choice_in_any_case(option, name, CRITERIA)]
    if criterion.gaussian_only and design.family.name != "gaussian":
        raise RselectError(
            f"{name!r} is defined only for a Gaussian response. Use 'aic', 'bic' or cv()."
        )
    return criterion


def checked_variance(sigma2: float | None, design: Design) -> float | None:
    """The user's ``sigma2=``, if it makes sense."""
    if sigma2 is None:
        return None
    if design.family.name != "gaussian":
        raise RselectError(f"sigma2 is a Gaussian variance; a {design.family.name} fit has none.")
    if number("sigma2", sigma2, low=0) == 0:
        raise RselectError("sigma2 must be greater than 0.")
    return float(sigma2)


def best_row(values: Floats, d: Floats, larger_is_better: bool = False) -> int:
    """The row with the best value. Ties, to rounding, go to the fewest coefficients."""
    loss = np.nan_to_num(-values if larger_is_better else values, nan=np.inf)
    least = loss.min()
    tied = np.flatnonzero(loss <= least + 1e-13 * min(abs(least), 1e300))
    return int(tied[d[tied].argmin()])
