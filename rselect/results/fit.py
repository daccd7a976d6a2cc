"""Fit: one model."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rselect.design.design import Design
from rselect.errors import RselectError
from rselect.options import public
from rselect.results import prediction
from rselect.results.call import Call, opening_facts
from rselect.results.coefficients import Coefficients
from rselect.results.criteria import Models, checked_variance, explained_share, find_criterion
from rselect.results.metrics import confusion_counts
from rselect.results.result import ModelResult
from rselect.types import Floats, Ints


class Fit(ModelResult):
    """One fitted model.

    Attributes
    ----------
    deviance : float
        The residual sum of squares, if the response is Gaussian.
    df : float
        The number of coefficients, with the intercept; for ridge, the effective number.

    Examples
    --------
    >>> import rselect as rs
    >>> cars = rs.datasets.load("mtcars")
    >>> fit = rs.lasso("mpg ~ .", cars).at(lam=1)
    >>> fit.terms
    ['cyl', 'hp', 'wt']
    >>> fit.predict(cars.head(2)).round(1).tolist()
    [22.2, 21.5]
    """

    #: What kind of model this is, for its summary.
    title: str
    #: How it was chosen from a path or by a search, such as "BIC"; None if it was not.
    chosen_by: str | None = None
    #: The keyword and value for which ``Path.at`` gives this model, if it came from a path.
    position: tuple[str, float] | None = None

    def __init__(
        self, design: Design, call: Call, coefficients: Coefficients, deviance: float, df: float
    ) -> None:
        self.design, self.call, self.coefficients = design, call, coefficients
        self.deviance, self.df = float(deviance), df

    @property
    @abstractmethod
    def coef(self) -> Any:
        """The coefficients on the data's scale: a Series, with a column per class if several."""

    @property
    def columns(self) -> Ints:
        """The positions of the model's own columns in the design."""
        return self.coefficients.columns

    @property
    def estimated_columns(self) -> Ints:
        """Those of ``columns`` that have a coefficient, even if it happens to be 0."""
        return self.columns

    @property
    def size(self) -> int:
        """The number of predictor columns with a non-zero coefficient."""
        return int(self.coefficients.sizes[0])

    @property
    def terms(self) -> list[str]:
        """The labels of the terms in the model, in the full formula's order."""
        schema = self.design.schema
        return [schema.terms[term] for term in schema.terms_of(self.columns)]

    @property
    def formula(self) -> str:
        """A formula of the model's terms that can be fitted again."""
        schema = self.design.schema
        return schema.formula(schema.terms_of(self.columns).tolist())

    @property
    def nobs(self) -> int:
        """The number of rows used."""
        return self.design.n

    @property
    def dev_ratio(self) -> float:
        """The share of the null deviance that the model explains: R-squared, if Gaussian."""
        return float(explained_share(np.array(self.deviance) / self.design.null_deviance))

    @cached_property
    def training_link(self) -> Floats:
        """The linear predictor on the training rows, as an array."""
        self.design.verify()
        return self.coefficients.training_link(self.design)[:, 0]

    @property
    def fitted(self) -> Any:
        """The expected response on the rows used, on the data's index."""
        return self.predict()

    @property
    def residuals(self) -> Any:
        """As R's ``residuals``: observed less fitted, or deviance residuals in a GLM."""
        design, link = self.design, self.training_link
        residuals = design.y - design.family.mean(link)
        if design.family.name in ("binomial", "poisson"):
            deviance = design.row_weights * design.family.unit_deviance(design.y, link)
            residuals = np.sign(residuals) * np.sqrt(np.maximum(deviance, 0))
        return self._labelled(residuals, design.rows.index)

    @public
    @prediction.by_partition
    def predict(
        self,
        new: Any = None,
        kind: str = "response",
        *,
        interval: str | None = None,
        level: float = 0.95,
        threshold: float = 0.5,
        offset: Any = None,
    ) -> Any:
        """Predict each row of new data.

        Parameters
        ----------
        new : data frame or matrix, optional
            It needs only the columns that the model uses. By default, the training rows.
        kind : {"response", "link", "class"}
            The expected response (a probability, for classes), the linear predictor or a class.
        interval : {"confidence", "prediction"}, optional
            For least squares, also give the limits of this interval.
        level : float
            The interval's coverage.
        threshold : float
            The probability above which the class is the event.
        offset : array, optional
            Needed if the model was fitted with ``offset=``.

        Returns
        -------
        Series or DataFrame
            On the data's index, with NaN where an input is missing.

        Examples
        --------
        >>> import rselect as rs
        >>> fit = rs.lm("mpg ~ wt", rs.datasets.load("mtcars"))
        >>> fit.predict({"wt": [2, 3]}).round(2).tolist()
        [26.6, 21.25]
        """
        if interval is not None:
            return self._interval(new, interval, level, offset)
        if new is None:
            link, index = self.training_link.copy(), self.design.rows.index
        else:
            links, index = prediction.new_link(self.design, self.coefficients, new, offset)
            link = links[:, 0]
        return self._labelled(prediction.on_scale(self.design, link, kind, threshold), index)

    @public
    @prediction.by_partition
    def evaluate(
        self, new: Any, y: Any = None, *, threshold: float = 0.5, offset: Any = None
    ) -> pd.Series:
        """Score the model on test data, leaving out incomplete rows.

        Parameters
        ----------
        new : data frame or matrix
        y : array, optional
            The test response, if the model was fitted on ``(X, y)``.
        threshold, offset
            As in ``predict``.

        Returns
        -------
        Series
            ``mse``, ``mae`` and ``deviance``; for two classes also ``misclassification``,
            ``auc``, ``sensitivity`` and ``specificity``.

        Examples
        --------
        >>> import rselect as rs
        >>> cars = rs.datasets.load("mtcars")
        >>> print(round(rs.lm("mpg ~ wt", cars).evaluate(cars)["mse"], 3))
        8.698
        """
        made = prediction.test_predictions(
            self.design, self.coefficients, new, y, offset, threshold
        )
        return prediction.scores(made).iloc[0].rename(None)

    @public
    def confusion(
        self, new: Any, y: Any = None, *, threshold: float = 0.5, offset: Any = None
    ) -> pd.DataFrame:
        """Count test rows by predicted class (rows) and actual class (columns).

        Parameters
        ----------
        new, y, threshold, offset
            As in ``evaluate``.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> import rselect as rs
        >>> cars = rs.datasets.load("mtcars")
        >>> rs.glm("am ~ wt", cars, family="binomial").confusion(cars).to_numpy().tolist()
        [[18, 2], [1, 11]]
        """
        levels = self.design.levels
        if levels is None:
            raise RselectError("confusion() needs a binomial or multinomial model.")
        made = prediction.test_predictions(
            self.design, self.coefficients, new, y, offset, threshold
        )
        counts = confusion_counts(made)
        if np.allclose(counts, counts.round()):
            counts = counts.round().astype(int)
        names = pd.Index(levels)
        return pd.DataFrame(counts, index=names.rename("predicted"), columns=names.rename("actual"))

    @public
    def criterion(self, name: str, sigma2: float | None = None) -> float:
        """The model's value of a criterion, such as ``"aic"``, ``"bic"`` or ``"cp"``.

        Parameters
        ----------
        name : str
            As in ``Path.criterion``.
        sigma2 : float, optional
            The error variance, if it is known.

        Returns
        -------
        float

        Examples
        --------
        >>> import rselect as rs
        >>> round(rs.lm("mpg ~ wt", rs.datasets.load("mtcars")).criterion("aic"), 2)
        166.03
        """
        criterion = find_criterion(name, self.design)
        self.design.verify_on_reading()
        models = Models(
            self.design,
            np.array([self.deviance]),
            np.array([self.df], dtype=float),
            checked_variance(sigma2, self.design),
            self.leave_one_out,
        )
        return float(criterion.value(models)[0])

    def refit(self) -> "Fit":
        """The unpenalized fit on the columns that this model selected.

        Returns
        -------
        Fit
            This fit itself, if it has no shrinkage.

        Examples
        --------
        >>> import rselect as rs
        >>> rs.lasso("mpg ~ .", rs.datasets.load("mtcars")).at(lam=1).refit().coef.round(2).tolist()
        [38.75, -0.94, -0.02, -3.17]
        """
        return self._without_shrinkage()

    @property
    def leave_one_out(self) -> Callable[[], Floats] | None:
        """Computes the exact leave-one-out error, in an array of one, if it has a formula."""
        return None

    def opening_facts(self) -> list[tuple[str, str]]:
        """The lines with which its summary starts."""
        facts = opening_facts(self.design, self.call)
        return facts if self.chosen_by is None else [*facts, ("Chosen by", self.chosen_by)]

    @abstractmethod
    def _without_shrinkage(self) -> "Fit": ...

    def _interval(self, new: Any, interval: str, level: float, offset: Any) -> pd.DataFrame:
        raise RselectError("interval= is for least-squares fits. See lm(), or this fit's refit().")

    def _labelled(self, values: np.ndarray, index: pd.Index) -> Any:
        if values.ndim == 1:
            return pd.Series(values, index=index, copy=False)
        return pd.DataFrame(values, index=index, columns=pd.Index(self.design.levels or ()))

    def __repr__(self) -> str:
        return (
            f"<Fit: {self.title}, {self.size:,} of {self.design.p:,} columns, "
            f"{self.nobs:,} rows, {self.dev_ratio:.1%} of deviance explained>"
        )

    def __getstate__(self) -> dict[str, Any]:
        if self.design.matrix is not None:
            self.training_link  # noqa: B018  (cached now, while the matrix is at hand)
        return {**self.__dict__, "design": self.design.without_matrix()}
