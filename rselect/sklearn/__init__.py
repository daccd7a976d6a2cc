"""scikit-learn estimators over rselect's functions. ``import rselect`` does not import this."""

from collections.abc import Collection, Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.model_selection import PredefinedSplit, check_cv
from sklearn.utils.multiclass import check_classification_targets

import rselect as rs
from rselect.design.schema import Rows
from rselect.errors import RselectError, listing
from rselect.results.cross_validation import RULES
from rselect.results.fit import Fit
from rselect.sklearn.adapter import Adapter
from rselect.types import Floats, Ints

__all__ = ["PenalizedClassifier", "PenalizedRegressor", "StepwiseRegressor", "SubsetRegressor"]


def _splitter(cv: Any, rows: Rows) -> Any:
    """A splitter of the complete rows. Splits that are fixed in advance count all of X's rows."""
    if isinstance(cv, PredefinedSplit):
        cv = cv.split()
    if isinstance(cv, str) or (isinstance(cv, Collection) and all(map(np.isscalar, cv))):
        return cv  # "loo", or a label for each row
    if hasattr(cv, "split") or not isinstance(cv, Iterable):
        return check_cv(cv)
    kept = np.arange(rows.n_input) if rows.kept is None else rows.kept
    place = np.full(rows.n_input, -1)
    place[kept] = np.arange(len(kept))

    def complete(chosen: Any) -> Ints:
        try:
            places = place[chosen]
        except IndexError as error:
            raise RselectError(f"cv must hold positions of X's rows: {error}.") from None
        return places[places >= 0]

    return check_cv([(complete(train), complete(test)) for train, test in cv])


class _Regressor(RegressorMixin, Adapter):
    def predict(self, X: Any) -> Floats:
        """The expected response for each row."""
        return self._predict(X, "response")


class _Penalized(Adapter):
    """The options and the choice of lambda that both penalized estimators share."""

    def __init__(
        self,
        formula: str | None = None,
        *,
        l1_ratio: float = 1.0,
        lam: float | None = None,
        by: str = "min",
        cv: Any = 10,
        seed: int = 1,
        metric: str | None = None,
        standardize: bool = True,
        keep: Any = (),
    ) -> None:
        self.formula, self.l1_ratio, self.lam = formula, l1_ratio, lam
        self.by, self.cv, self.seed, self.metric = by, cv, seed, metric
        self.standardize, self.keep = standardize, keep

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose lambda, unless it was given, and fit."""
        return self._learn(X, y, sample_weight)

    def _fit(self, source: Any, data: Any, **shared: Any) -> Fit:
        options = {"l1_ratio": self.l1_ratio, "standardize": self.standardize, "keep": self.keep}
        lambdas = None if self.lam is None else [self.lam]
        path = rs.elastic_net(source, data, lambdas=lambdas, **options, **shared)
        if self.lam is not None and len(path) == 1:  # several ratios still leave a choice
            fit = path[0]
        elif self.by in RULES:
            is_count = isinstance(self.cv, int | np.integer)
            folds = min(self.cv, path.nobs) if is_count else _splitter(self.cv, path.design.rows)
            fit = path.cv(folds, self.seed, self.metric).select(self.by)
        else:
            fit = path.select(self.by)
        self.lam_ = vars(fit)["lam"]
        return fit


class PenalizedRegressor(_Regressor, _Penalized):
    """The lasso, ridge or elastic net, with lambda chosen by cross-validation or a criterion.

    Parameters
    ----------
    formula : str, optional
        An R formula on X's columns (``V1``, ``V2``, ... for an array), such as ``"~ .^2"``.
    l1_ratio : float
        1 for the lasso, 0 for ridge.
    lam : float, optional
        The penalty, on glmnet's scale. If it is given, lambda is not chosen.
    by : str
        ``"min"`` or ``"1se"`` to cross-validate, or a criterion such as ``"bic"``.
    cv : int, "loo", a label for each row, splitter or list of (train, test)
        The folds. A number is capped at the number of rows.
    seed, metric
        As in ``Path.cv``.
    standardize, keep
        As in ``elastic_net``.

    Attributes
    ----------
    fit_ : Fit
        The chosen model, with its ``summary()``.
    coef_, intercept_
        A coefficient for each column of the model matrix, and the intercept.
    lam_ : float

    Examples
    --------
    >>> import rselect as rs
    >>> from rselect.sklearn import PenalizedRegressor
    >>> cars = rs.datasets.load("mtcars")
    >>> model = PenalizedRegressor(lam=1).fit(cars.drop(columns="mpg"), cars["mpg"])
    >>> model.get_feature_names_out().tolist()
    ['cyl', 'hp', 'wt']
    """


class PenalizedClassifier(ClassifierMixin, _Penalized):
    """Penalized logistic regression; multinomial for more than two classes.

    The parameters and attributes are ``PenalizedRegressor``'s, with ``classes_``.

    Examples
    --------
    >>> import rselect as rs
    >>> from rselect.sklearn import PenalizedClassifier
    >>> cars = rs.datasets.load("mtcars")
    >>> PenalizedClassifier("~ wt + hp", lam=0.05).fit(cars, cars["am"]).predict(cars[2:4])
    array([1, 0])
    """

    def _response(self, y: Any, weights: Floats | None) -> Any:
        missing = np.flatnonzero(pd.isna(y))
        if len(missing):
            raise RselectError(f"y has no class at position {missing[0]}. Drop such rows first.")
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        counted = codes if weights is None else codes[weights > 0]
        if len(np.unique(counted)) == 1:
            raise RselectError("y has only one class of non-zero weight: there is nothing to fit.")
        return codes

    def _fit(self, source: Any, data: Any, **shared: Any) -> Fit:
        family = "binomial" if len(self.classes_) == 2 else "multinomial"
        fit = super()._fit(source, data, family=family, **shared)
        lost = np.delete(self.classes_, np.array(fit.design.levels))
        if len(lost):
            raise RselectError(
                f"No complete row has the class {listing(lost.tolist())}. Fill in the missing "
                "values, or drop those rows."
            )
        return fit

    def _learn(self, x: Any, y: Any, weights: Any = None) -> Self:
        super()._learn(x, y, weights)
        self.coef_, self.intercept_ = np.atleast_2d(self.coef_), np.atleast_1d(self.intercept_)
        return self

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of the second class, or each class's linear predictor."""
        return self._predict(X, "link")

    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability, in the order of ``classes_``."""
        chance = self._predict(X, "response")
        return np.column_stack([1 - chance, chance]) if chance.ndim == 1 else chance

    def predict(self, X: Any) -> Any:
        """The most probable class."""
        link = self.decision_function(X)
        if np.isnan(link).any():
            raise RselectError("Rows with missing values have no class. Fill them in first.")
        return self.classes_[(link > 0).astype(int) if link.ndim == 1 else link.argmax(axis=1)]


class StepwiseRegressor(_Regressor):
    """Least squares on the terms that a stepwise search chooses.

    ``formula`` is as in ``PenalizedRegressor``; the other parameters are ``stepwise``'s.

    Examples
    --------
    >>> import rselect as rs
    >>> from rselect.sklearn import StepwiseRegressor
    >>> cars = rs.datasets.load("mtcars")
    >>> StepwiseRegressor().fit(cars.drop(columns="mpg"), cars["mpg"]).fit_.terms
    ['wt', 'qsec', 'am']
    """

    def __init__(
        self,
        formula: str | None = None,
        *,
        direction: str = "both",
        by: str = "aic",
        start: str | None = None,
        keep: Any = (),
        enter: float = 0.05,
        remove: float | None = None,
    ) -> None:
        self.formula, self.direction, self.by, self.start = formula, direction, by, start
        self.keep, self.enter, self.remove = keep, enter, remove

    def _fit(self, source: Any, data: Any, **shared: Any) -> Fit:
        options = {name: value for name, value in self.get_params().items() if name != "formula"}
        return rs.stepwise(source, data, **options)


class SubsetRegressor(_Regressor):
    """Least squares on the best subset of terms by a criterion.

    ``formula`` is as in ``PenalizedRegressor``, and ``by`` names the criterion; the other
    parameters are those of ``subsets``.

    Examples
    --------
    >>> import rselect as rs
    >>> from rselect.sklearn import SubsetRegressor
    >>> cars = rs.datasets.load("mtcars")
    >>> SubsetRegressor(max_size=2).fit(cars.drop(columns="mpg"), cars["mpg"]).fit_.terms
    ['cyl', 'wt']
    """

    def __init__(
        self,
        formula: str | None = None,
        *,
        by: str = "bic",
        method: str = "exhaustive",
        max_size: int | None = None,
        keep: Any = (),
    ) -> None:
        self.formula, self.by, self.method = formula, by, method
        self.max_size, self.keep = max_size, keep

    def _fit(self, source: Any, data: Any, **shared: Any) -> Fit:
        path = rs.subsets(source, data, method=self.method, max_size=self.max_size, keep=self.keep)
        return path.select(self.by)
