"""Path: a sequence of candidate models."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rselect.design.design import Design
from rselect.display.summary import Facts, Summary, Table
from rselect.errors import RselectError
from rselect.options import public, whole
from rselect.results import prediction
from rselect.results.call import opening_facts
from rselect.results.candidates import Candidates
from rselect.results.criteria import (
    best_row,
    checked_variance,
    explained_share,
    find_criterion,
)
from rselect.results.cross_validation import CrossValidation
from rselect.results.fit import Fit
from rselect.results.folds import make_folds
from rselect.results.result import ModelResult
from rselect.types import Floats

MOST_PRINTED = 20
HEADINGS = {"lam": "Lambda", "size": "Size", "df": "Df", "dev_ratio": "Explained", "step": "Step"}


class Path(ModelResult):
    """A sequence of candidate models, from the simplest to the most complex.

    Choose one by a criterion with ``select``, by cross-validation with ``cv``, or by its
    position with ``at`` or ``path[row]``.

    Examples
    --------
    >>> import rselect as rs
    >>> path = rs.lasso("mpg ~ .", rs.datasets.load("mtcars"))
    >>> path.coef.shape
    (78, 11)
    >>> path.select("bic").terms
    ['cyl', 'hp', 'wt']
    """

    def __init__(self, candidates: Candidates) -> None:
        self.candidates = candidates

    @property
    def design(self) -> Design:
        """What the candidates were fitted on."""
        return self.candidates.design

    @property
    def nobs(self) -> int:
        """The number of rows used."""
        return self.design.n

    @property
    def coef(self) -> pd.DataFrame:
        """A row per candidate and a column per coefficient (and class); 0 where absent."""
        values, names = self.candidates.coefficients.dense(self.design)
        return self._frame(values, pd.RangeIndex(len(values)), names)

    @property
    def lambdas(self) -> Floats:
        """Each candidate's penalty, decreasing."""
        columns = self.candidates.leading_columns()
        if "lam" not in columns:
            raise RselectError(f"A {self.candidates.call.name} path has no lambdas. See its table.")
        return np.array(columns["lam"])

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per candidate, with its ``size``, ``df``, ``deviance`` and ``dev_ratio``."""
        candidates = self._guarded()
        columns = {
            **candidates.leading_columns(),
            "size": candidates.size,
            "df": candidates.df,
            "deviance": candidates.deviance,
            "dev_ratio": explained_share(candidates.deviance / self.design.null_deviance),
            **candidates.trailing_columns(),
        }
        return pd.DataFrame(columns)

    @public
    def at(
        self,
        *,
        lam: float | None = None,
        step: float | None = None,
        size: int | None = None,
        fraction: float | None = None,
        norm: float | None = None,
        df: float | None = None,
        gamma: float | None = None,
        l1_ratio: float | None = None,
    ) -> Fit:
        """The model at one position, solved exactly, on or off the grid.

        Parameters
        ----------
        lam : float
            The penalty.
        step : float
            The row of the path.
        size : int
            The number of columns, or of components.
        fraction, norm : float
            A bound on the L1 norm of the scaled coefficients (L2, for ridge): as a fraction of
            the norm without a penalty, or as it is.
        df : float
            The (effective) number of coefficients, with the intercept.
        gamma, l1_ratio : float
            Beside one of the above: which blend of a relaxed path, or which of several ratios.

        Returns
        -------
        Fit

        Examples
        --------
        >>> import rselect as rs
        >>> path = rs.ridge("mpg ~ .", rs.datasets.load("mtcars"))
        >>> round(path.at(df=4).df, 6)
        4.0
        """
        given = {
            "lam": lam,
            "step": step,
            "size": size,
            "fraction": fraction,
            "norm": norm,
            "df": df,
        }
        given = {name: value for name, value in given.items() if value is not None}
        self.design.verify()
        candidates = self.candidates.branch(gamma, l1_ratio)
        if len(given) != 1 or not given.keys() <= set(candidates.positions):
            known = ", ".join(f"{name}=" for name in candidates.positions)
            raise RselectError(f"at() on a {candidates.call.name} path takes one of {known}.")
        [(name, value)] = given.items()
        return candidates.at(name, value)

    @public
    def criterion(self, name: str, sigma2: float | None = None) -> pd.Series:
        """Each candidate's value of a criterion.

        Parameters
        ----------
        name : str
            ``"aic"``, ``"aicc"``, ``"kic"``, ``"bic"`` or ``"ric"``; for a Gaussian response also
            ``"cp"``, ``"adj_r2"``, ``"gcv"``, ``"loo"`` or ``"leaps_bic"``.
        sigma2 : float, optional
            The error variance. It is needed where the path can fit every row exactly.

        Returns
        -------
        Series
            On the index of ``table``.

        Examples
        --------
        >>> import rselect as rs
        >>> path = rs.lasso("mpg ~ .", rs.datasets.load("mtcars"))
        >>> print(path.criterion("aic").round(2)[0])
        208.76
        """
        criterion = find_criterion(name, self.design)
        values = self._guarded().criterion(criterion, checked_variance(sigma2, self.design))
        return pd.Series(values, name=name)

    @public
    def select(self, name: str, sigma2: float | None = None) -> Fit:
        """The best candidate by a criterion; a tie goes to the simpler one.

        Parameters
        ----------
        name, sigma2
            As in ``criterion``.

        Returns
        -------
        Fit

        Examples
        --------
        >>> import rselect as rs
        >>> rs.subsets("mpg ~ .", rs.datasets.load("mtcars")).select("bic").terms
        ['wt', 'qsec', 'am']
        """
        values = self.criterion(name, sigma2).to_numpy()
        criterion = find_criterion(name, self.design)
        row = best_row(values, self.candidates.df, criterion.larger_is_better)
        fit = self.candidates.fit(row)
        fit.chosen_by = f"{criterion.label} = {values[row]:.6g}, of {len(self):,} candidates"
        return fit

    @public
    @prediction.by_partition
    def predict(
        self, new: Any, kind: str = "response", *, threshold: float = 0.5, offset: Any = None
    ) -> pd.DataFrame:
        """Predict new data with every candidate.

        Parameters
        ----------
        new, kind, threshold, offset
            As in ``Fit.predict``.

        Returns
        -------
        DataFrame
            A column per candidate, on the data's index.

        Examples
        --------
        >>> import rselect as rs
        >>> cars = rs.datasets.load("mtcars")
        >>> rs.lasso("mpg ~ .", cars, lambdas=[2, 1]).predict(cars).shape
        (32, 2)
        """
        link, index = prediction.new_link(self.design, self.candidates.coefficients, new, offset)
        values = prediction.on_scale(self.design, link, kind, threshold)
        return self._frame(values, index, pd.RangeIndex(len(self)))

    @public
    @prediction.by_partition
    def evaluate(
        self, new: Any, y: Any = None, *, threshold: float = 0.5, offset: Any = None
    ) -> pd.DataFrame:
        """Score every candidate on test data.

        Parameters
        ----------
        new, y, threshold, offset
            As in ``Fit.evaluate``.

        Returns
        -------
        DataFrame
            A row per candidate, and a column per score.

        Examples
        --------
        >>> import rselect as rs
        >>> cars = rs.datasets.load("mtcars")
        >>> list(rs.lasso("mpg ~ .", cars[:24]).evaluate(cars[24:]))
        ['mse', 'mae', 'deviance']
        """
        coefficients = self.candidates.coefficients
        made = prediction.test_predictions(self.design, coefficients, new, y, offset, threshold)
        return prediction.scores(made)

    @public
    def cv(
        self,
        folds: Any = 10,
        seed: int = 1,
        metric: str | None = None,
        repeats: int = 1,
        groups: Any = None,
        stratify: bool = False,
    ) -> CrossValidation:
        """Estimate each candidate's error on new data, repeating the whole method in each fold.

        Parameters
        ----------
        folds : int, "loo", array or splitter
            A number of folds, leave-one-out, a label for each row, or a scikit-learn splitter.
        seed : int
            Folds are those that R draws after ``set.seed(seed)``.
        metric : str, optional
            A name from ``evaluate``; by default ``"deviance"``.
        repeats : int
            How many times to draw the folds.
        groups : array, optional
            A label for each row. Rows of one group stay in one fold.
        stratify : bool
            Whether each fold gets its share of every class.

        Returns
        -------
        CrossValidation

        Examples
        --------
        >>> import rselect as rs
        >>> cv = rs.lasso("mpg ~ .", rs.datasets.load("mtcars")).cv(folds=5, seed=1)
        >>> cv.lambda_1se >= cv.lambda_min
        True
        """
        self.design.verify()
        lars_style = self.candidates.lars_folds
        plan = make_folds(self.design, folds, seed, repeats, groups, stratify, lars_style)
        return CrossValidation(self, plan, metric)

    def summary(self) -> Summary:
        """The call, the objective and the path's table, thinned if it is long.

        Examples
        --------
        >>> import rselect as rs
        >>> "Objective" in str(rs.lasso("mpg ~ .", rs.datasets.load("mtcars")).summary())
        True
        """
        candidates = self._guarded()
        facts = Facts(opening_facts(self.design, candidates.call) + candidates.facts())
        blocks = candidates.blocks()
        if blocks is None:
            rows = np.unique(np.linspace(0, len(self) - 1, MOST_PRINTED).round().astype(int))
            thinned = f"{len(rows)} of {len(self):,} candidates (all are in table)"
            caption = thinned if len(rows) < len(self) else ""
            deviance = "RSS" if self.design.family.name == "gaussian" else "Deviance"
            headings = {**HEADINGS, "deviance": deviance}
            blocks = [Table(self.table.iloc[rows], caption, headings)]
        return Summary(f"{candidates.title} path", [facts, *blocks])

    def _guarded(self) -> Candidates:
        """The candidates, which will notice an edit to a borrowed X if they read it."""
        self.design.verify_on_reading()
        return self.candidates

    def _frame(self, values: np.ndarray, index: pd.Index, columns: pd.Index) -> pd.DataFrame:
        if values.ndim == 3:
            columns = pd.MultiIndex.from_product([columns, self.design.levels or ()])
            values = values.reshape(len(index), len(columns))
        return pd.DataFrame(values, index=index, columns=columns, copy=False)

    def __len__(self) -> int:
        return len(self.candidates.deviance)

    def __getitem__(self, row: int) -> Fit:
        if isinstance(row, int | np.integer) and not -len(self) <= row < len(self):
            raise IndexError(f"The path has {len(self)} rows, so there is no row {row}.")
        return self._guarded().fit(whole("The row", row, -len(self)) % len(self))

    def __repr__(self) -> str:
        return (
            f"<Path: {self.candidates.title}, {len(self):,} candidates, "
            f"{self.design.p:,} columns, {self.nobs:,} rows>"
        )
