"""What least-squares and maximum-likelihood fits share: coefficients with classical tests."""

from abc import abstractmethod
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd

from rselect.design.design import Design
from rselect.design.schema import INTERCEPT
from rselect.display.summary import Block, Facts, Note, Summary, Table
from rselect.errors import RselectError, listing
from rselect.inference import significance
from rselect.inference.least_squares import LeastSquares
from rselect.options import number, public
from rselect.results import term_tests
from rselect.results.call import Call
from rselect.results.coefficients import Coefficients
from rselect.results.fit import Fit
from rselect.types import Floats, Ints

MOST_PRINTED = 200


class Selection(Protocol):
    """How a search arrived at a fit."""

    def blocks(self) -> list[Block]:
        """Its part of the summary."""


class UnpenalizedFit(Fit):
    """A linear or generalized linear model.

    Attributes
    ----------
    steps : DataFrame
        After ``stepwise``: the start, then a row for each move.
    tests : DataFrame
        After ``significant``: each term's test in the full model.

    Examples
    --------
    >>> import rselect as rs
    >>> list(rs.lm("mpg ~ wt", rs.datasets.load("mtcars")).table)
    ['estimate', 'std_error', 'statistic', 'p_value']
    """

    selection: Selection | None = None
    #: Whether the data chose its columns.
    selected = True
    #: The name of a coefficient's test statistic.
    letter: str

    def __init__(
        self,
        design: Design,
        call: Call,
        coefficients: Coefficients,
        deviance: float,
        linear: LeastSquares,
    ) -> None:
        super().__init__(design, call, coefficients, deviance, linear.rank)
        self.linear = linear

    @property
    def steps(self) -> pd.DataFrame:
        """After ``stepwise``: the start, then a row for each move."""
        return self._from_selection("steps", "stepwise")

    @property
    def tests(self) -> pd.DataFrame:
        """After ``significant``: each term's test in the full model."""
        return self._from_selection("tests", "significant")

    def _from_selection(self, name: str, function: str) -> pd.DataFrame:
        if not hasattr(self.selection, name):
            raise AttributeError(f"Only a fit made by {function}() has {name}.")
        return getattr(self.selection, name)

    @property
    def estimated_columns(self) -> Ints:
        """Those of ``columns`` that are not aliased."""
        return self.columns[self.linear.independent]

    @property
    def residual_df(self) -> int:
        """The rows used, less the coefficients estimated."""
        return self.design.n - self.linear.rank

    @property
    def coef(self) -> pd.Series:
        """The model's own coefficients. An aliased one is NaN."""
        return pd.Series(self._spread(self._estimates), index=self._names, copy=False)

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each coefficient's ``estimate``, ``std_error``, ``statistic`` and ``p_value``."""
        df = self.residual_df if self.letter == "t" else None
        statistic, p_value = significance.wald_test(self._estimates, self._errors, df)
        values = np.column_stack([self._estimates, self._errors, statistic, p_value])
        columns = ["estimate", "std_error", "statistic", "p_value"]
        return pd.DataFrame(self._spread(values), index=self._names, columns=columns)

    @property
    def covariance(self) -> pd.DataFrame:
        """The coefficients' estimated covariance, as R's ``vcov``."""
        values = self._spread(self._spread(self.covariance_root @ self.covariance_root.T).T)
        return pd.DataFrame(values, index=self._names, columns=self._names)

    @cached_property
    def statsmodels(self) -> Any:
        """The same model as statsmodels results, without aliased columns or zero-weight rows.

        They keep statsmodels' conventions: ``aic`` does not count a Gaussian variance, and
        ``predict`` needs a matrix and any offset.
        """
        self.design.verify()
        return significance.statsmodels_results(
            self.design, self.estimated_columns, self._estimates
        )

    @public
    def anova(self) -> pd.DataFrame:
        """Test each term as it is added to those before it, as R's ``anova`` does.

        Returns
        -------
        DataFrame
            A row per term with its ``df``, its fall in ``deviance`` (the sum of squares, if
            Gaussian), the F or likelihood-ratio ``statistic`` and the ``p_value``.

        Examples
        --------
        >>> import rselect as rs
        >>> fit = rs.lm("mpg ~ wt + hp", rs.datasets.load("mtcars"))
        >>> fit.anova()["statistic"].round(2).tolist()
        [126.04, 12.38, nan]
        """
        return term_tests.anova(self)

    @public
    def drop1(self) -> pd.DataFrame:
        """Test each term that no interaction needs by dropping it alone, as R's ``drop1`` does.

        Returns
        -------
        DataFrame
            After the row ``<none>``, a row per term with its ``df``, the ``deviance`` and
            ``extract_aic`` without it, the ``statistic`` and the ``p_value``.

        Examples
        --------
        >>> import rselect as rs
        >>> fit = rs.lm("mpg ~ wt + hp", rs.datasets.load("mtcars"))
        >>> fit.drop1()["statistic"].round(2).tolist()
        [nan, 37.56, 12.38]
        """
        return term_tests.drop1(self)

    @public
    def confint(self, level: float = 0.95) -> pd.DataFrame:
        """The coefficients' confidence intervals; by profile likelihood in a GLM.

        Parameters
        ----------
        level : float
            Each interval's coverage.

        Returns
        -------
        DataFrame
            A row per coefficient, with its ``lower`` and ``upper`` limits.

        Examples
        --------
        >>> import rselect as rs
        >>> rs.lm("mpg ~ wt", rs.datasets.load("mtcars")).confint().loc["wt"].round(2).tolist()
        [-6.49, -4.2]
        """
        limits = self._spread(self._limits(checked_level(level)))
        return pd.DataFrame(limits, index=self._names, columns=["lower", "upper"])

    def summary(self) -> Summary:
        """The call, any search, the coefficients and the measures of fit.

        Examples
        --------
        >>> import rselect as rs
        >>> "R-squared" in str(rs.lm("mpg ~ wt", rs.datasets.load("mtcars")).summary())
        True
        """
        facts = self.opening_facts()
        if self.selected:
            facts.append(("Model", listing(self.terms, 40) or "no terms"))
        blocks: list[Block] = [Facts(facts)]
        if self.selection is not None:
            blocks += self.selection.blocks()
        blocks += self._residual_blocks()
        headings = {"estimate": "Estimate", "std_error": "Std. Error"}
        headings |= {"statistic": f"{self.letter} value", "p_value": f"Pr(>|{self.letter}|)"}
        caption, aliased = "Coefficients", len(self.columns) - len(self.linear.independent)
        if aliased:
            caption += f" ({aliased:,} not defined because of singularities)"
        table = Table(
            self.table, caption, headings, "p_value", True, MOST_PRINTED, {"statistic": 3}
        )
        blocks.append(table if len(self.table) else Note("No coefficients."))
        criteria = [(name.upper(), f"{self.criterion(name):.2f}") for name in ("aic", "bic")]
        blocks.append(Facts([*self._measures(), *criteria]))
        blocks += map(Note, self.cautions())
        if self.selected:
            blocks.append(Note("These p-values ignore the selection, so they are too small."))
        return Summary(self.title, blocks)

    def cautions(self) -> list[str]:
        """Reasons not to trust the estimates."""
        return []

    @property
    @abstractmethod
    def covariance_root(self) -> Floats:
        """A matrix whose product with its transpose is the estimated coefficients' covariance."""

    @abstractmethod
    def _limits(self, level: float) -> Floats: ...

    @abstractmethod
    def _measures(self) -> list[tuple[str, str]]: ...

    def _without_shrinkage(self) -> Fit:
        return self

    def _residual_blocks(self) -> list[Block]:
        return []

    @property
    def _estimates(self) -> Floats:
        """The intercept, if any, and the slopes that are not aliased."""
        intercept = self.coefficients.intercepts[: int(self.design.intercept)]
        return np.concatenate([intercept, self.coefficients.slopes[0, self.linear.independent]])

    @cached_property
    def _errors(self) -> Floats:
        return np.linalg.norm(self.covariance_root, axis=1)

    @property
    def _names(self) -> pd.Index:
        names = self.design.schema.names
        return pd.Index([INTERCEPT] * self.design.intercept + [names[j] for j in self.columns])

    def _spread(self, values: Floats) -> Floats:
        """Rows for the estimated coefficients, with NaN put in for the aliased ones."""
        first = int(self.design.intercept)
        spread = np.full((first + len(self.columns), *values.shape[1:]), np.nan)
        spread[:first], spread[first + self.linear.independent] = values[:first], values[first:]
        return spread


def checked_level(level: float) -> float:
    """A coverage strictly between 0 and 1."""
    if number("level", level, 0, 1) in (0, 1):
        raise RselectError(f"level must be between 0 and 1, such as 0.95, not {level}.")
    return float(level)
