"""A model whose coefficients are shrunk, and so have no standard errors or p-values."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from rselect.design.design import Design
from rselect.display.summary import Block, Facts, Note, Summary, Table
from rselect.errors import RselectError
from rselect.results.call import Call
from rselect.results.coefficients import Coefficients
from rselect.results.fit import Fit
from rselect.results.fitting import fit_columns
from rselect.types import Floats

MOST_PRINTED = 40


class ShrunkenFit(Fit):
    """A penalized, LARS, PCR or PLS model.

    Attributes
    ----------
    lam : float or None
        The penalty at which it is the solution.

    Examples
    --------
    >>> import rselect as rs
    >>> list(rs.lasso("mpg ~ .", rs.datasets.load("mtcars")).at(lam=1).table)
    ['estimate', 'standardized']
    """

    def __init__(
        self,
        design: Design,
        call: Call,
        coefficients: Coefficients,
        deviance: float,
        df: float,
        *,
        title: str,
        deviation: Floats,
        lam: float | None = None,
        facts: Sequence[tuple[str, str]] = (),
    ) -> None:
        """``deviation`` is every column's 1/n standard deviation; ``facts`` join the summary."""
        super().__init__(design, call, coefficients, deviance, df)
        self.title, self.deviation, self.lam, self.facts = title, deviation, lam, facts

    @property
    def coef(self) -> Any:
        """Every column's coefficient on the data's scale, zeros too."""
        values, names = self.coefficients.dense(self.design)
        return self._labelled(values[0], names)

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each coefficient, and its effect per standard deviation of its column."""
        coef = self.coef
        deviation = np.append([np.nan] * self.design.intercept, self.deviation)
        columns = {"estimate": coef, "standardized": coef.mul(deviation, axis=0)}
        if coef.ndim == 2:
            columns = {name: values.stack() for name, values in columns.items()}
        return pd.DataFrame(columns)

    def summary(self) -> Summary:
        """The call, the penalty, the fit and the non-zero coefficients.

        Examples
        --------
        >>> import rselect as rs
        >>> fit = rs.lasso("mpg ~ .", rs.datasets.load("mtcars")).at(lam=1)
        >>> "Deviance explained" in str(fit.summary())
        True
        """
        facts = [*self.opening_facts(), *self.facts]
        if self.lam is not None:
            facts.append(("Lambda", f"{self.lam:.6g}"))
        facts += [
            ("Columns", f"{self.size:,} of {self.design.p:,} non-zero"),
            ("Df", f"{self.df:.6g}" + (", with the intercept" if self.design.intercept else "")),
            ("Deviance explained", f"{self.dev_ratio:.2%}"),
        ]
        first = int(self.design.intercept)
        columns, caption = self.columns, "Non-zero coefficients"
        if len(columns) > MOST_PRINTED:
            slopes = self.coefficients.slopes[0].reshape(len(columns), -1)
            effect = np.abs(slopes).max(axis=1) * self.deviation[columns]
            columns = np.sort(columns[np.argsort(-effect, kind="stable")[:MOST_PRINTED]])
            caption = f"The {MOST_PRINTED} largest standardized coefficients (all are in coef)"
        shown = self.coef if self.design.family.name == "multinomial" else self.table
        headings = {"estimate": "Estimate", "standardized": "Standardized"}
        blocks: list[Block] = [
            Facts(facts),
            Table(shown.iloc[[*range(first), *(columns + first)]], caption, headings),
        ]
        if self.size == 0:
            blocks.append(Note("No column is in the model."))
        return Summary(self.title, blocks)

    def _without_shrinkage(self) -> Fit:
        if self.design.family.name == "multinomial":
            raise RselectError(
                "refit() has no unpenalized multinomial model. Use a small lam, or glm() with "
                "family='binomial' for one class against the rest."
            )
        self.design.verify()
        fit = fit_columns(self.design, self.call, self.coefficients.take([0]).columns)
        fit.position = self.position
        fit.chosen_by = f"{self.chosen_by or self.call.name}; then refitted without shrinkage"
        return fit

    def _no_inference(self, *args: object, **kwargs: object) -> NoReturn:
        """Refused: shrunken coefficients have no classical tests. Call it on ``refit()``."""
        raise RselectError(
            "Shrunken coefficients have no classical tests or intervals. "
            "refit() gives the unpenalized fit on the same columns."
        )

    anova = drop1 = confint = _no_inference
