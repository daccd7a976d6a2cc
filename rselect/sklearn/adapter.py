"""What every estimator shares: reading scikit-learn's (X, y), and answering from a Fit."""

from abc import ABC, abstractmethod
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from narwhals.dependencies import is_into_dataframe
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_X_y, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from rselect.design.arrays import per_row
from rselect.errors import RselectError
from rselect.formula import FormulaSchema
from rselect.formula.parser import parse_formula
from rselect.formula.syntax import quote_name
from rselect.results.fit import Fit
from rselect.types import Bools, Floats


def _holds_plain_numbers(x: Any) -> bool:
    """Whether a frame can be checked as one array, sparing scikit-learn a loop over columns."""
    return isinstance(x, pd.DataFrame) and all(isinstance(t, np.dtype) for t in set(x.dtypes))


def _holds_numbers(frame: Any) -> bool:
    """Whether every column holds numbers, or True and False."""
    if isinstance(frame, pd.DataFrame):
        return all(dtype.kind in "fiub" for dtype in set(frame.dtypes))
    return all(t.is_numeric() or t == nw.Boolean for t in nw.from_native(frame).schema.dtypes())


def _with_column(frame: Any, name: str, values: Any) -> Any:
    """The frame with this column added or replaced."""
    if isinstance(frame, pd.DataFrame):
        return frame.assign(**{name: values})
    wrapped = nw.from_native(frame, eager_only=True)
    column = nw.new_series(name, values, backend=wrapped.implementation)
    return wrapped.with_columns(column).to_native()


class Adapter(SelectorMixin, BaseEstimator, ABC):
    """Turns scikit-learn's (X, y) into a function's first two arguments, and keeps the Fit."""

    formula: str | None

    @abstractmethod
    def _fit(self, source: Any, data: Any, **shared: Any) -> Fit: ...

    def fit(self, X: Any, y: Any) -> Self:
        """Choose and fit a model."""
        return self._learn(X, y)

    def _learn(self, x: Any, y: Any, weights: Any = None) -> Self:
        if self._takes_as_is(x):
            validate_data(self, x, y, skip_check_array=True)
            check_consistent_length(x, y)
            y = column_or_1d(y, warn=True)
        elif _holds_plain_numbers(x):
            validate_data(self, x, y, skip_check_array=True)
            unnamed = not hasattr(self, "feature_names_in_")  # so a bare array, which a Fit borrows
            x = x.to_numpy(float, copy=unnamed)
            x, y = check_X_y(x, y, ensure_min_samples=2, estimator=self)
        else:
            checks = self._array_checks()
            if self.formula is None and isinstance(x, np.ndarray):
                checks["ensure_all_finite"] = False  # fitting checks an array's values itself
            x, y = validate_data(self, x, y, ensure_min_samples=2, **checks)
        weights = per_row(weights, "sample_weight", len(y))
        x, y = self._named(x), self._response(y, weights)
        self.fit_ = self._fit(*self._arguments(x, y), weights=weights)
        coefficients = self.fit_.coefficients
        self.coef_ = coefficients.over(np.arange(self.fit_.design.p))[0].T
        self.intercept_ = coefficients.intercepts[0]
        return self

    def _response(self, y: Any, weights: Floats | None) -> Any:
        return y.astype(float) if y.dtype.kind in "bO" else y

    def _takes_as_is(self, x: Any) -> bool:
        """Whether the formula machinery, which reads text and factors, should check X."""
        return is_into_dataframe(x) and (self.formula is not None or not _holds_numbers(x))

    def _array_checks(self) -> dict[str, Any]:
        finite = True if self.formula is None else "allow-nan"
        storage = "csc" if self.formula is None else False
        return {"accept_sparse": storage, "dtype": np.float64, "ensure_all_finite": finite}

    @property
    def _names(self) -> list[str]:
        default = (f"V{j + 1}" for j in range(self.n_features_in_))
        return list(getattr(self, "feature_names_in_", default))

    def _named(self, x: Any) -> Any:
        """X with its columns' names, where the summary or the formula needs them."""
        if isinstance(x, pd.DataFrame):
            return x.set_axis(self._names, axis=1)
        if is_into_dataframe(x):
            frame = nw.from_native(x, eager_only=True)
            return frame.rename(dict(zip(frame.columns, self._names, strict=True))).to_native()
        wanted = self.formula is not None or hasattr(self, "feature_names_in_")
        if wanted and isinstance(x, np.ndarray):
            return pd.DataFrame(x, columns=pd.Index(self._names), copy=False)
        return x

    def _arguments(self, x: Any, y: Any) -> tuple[Any, Any]:
        if self.formula is None:
            return x, y
        left = parse_formula(self.formula).left
        if left is not None and left.kind != "name":
            raise RselectError(
                f"The formula's left side, {left.text}, must be a name for y or be left out. To "
                "fit on another scale, use scikit-learn's TransformedTargetRegressor."
            )
        if left is not None:
            return self.formula, _with_column(x, left.value, y)
        name, taken = "y", self._names
        while name in taken:
            name += "_"
        return f"{quote_name(name)} {self.formula}", _with_column(x, name, y)

    def _predict(self, x: Any, kind: str) -> Floats:
        check_is_fitted(self)
        if self._takes_as_is(x):
            validate_data(self, x, reset=False, skip_check_array=True)
        elif _holds_plain_numbers(x):
            validate_data(self, x, reset=False, skip_check_array=True)
            x = check_array(x.to_numpy(float), input_name="X", estimator=self)
        else:
            x = validate_data(self, x, reset=False, **self._array_checks())
        if sparse.issparse(x) and isinstance(self.fit_.design.schema, FormulaSchema):
            x = x.toarray()  # fitted on a dense frame, so it reads new rows as one
        return self.fit_.predict(self._named(x), kind).to_numpy(copy=True)

    def _get_support_mask(self) -> Bools:
        """The input columns that any term of the chosen model uses."""
        check_is_fitted(self)
        schema = self.fit_.design.schema
        terms = schema.terms_of(self.fit_.columns).tolist()
        if not isinstance(schema, FormulaSchema):
            return np.isin(np.arange(self.n_features_in_), terms)
        expanded = schema.expanded
        nodes = [expanded.node(v) for term in terms for v in expanded.variables_of(term)]
        used = {name for node in [*nodes, *expanded.offsets] for name in node.names()}
        return np.array([name in used for name in self._names])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.formula is None
        tags.input_tags.allow_nan = self.formula is not None
        return tags
