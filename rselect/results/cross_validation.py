"""CrossValidation: each candidate's estimated error, and the two rules for choosing by it."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rselect.display.summary import Facts, Summary, Table
from rselect.errors import RselectError
from rselect.options import choice, public
from rselect.results.call import opening_facts
from rselect.results.fit import Fit
from rselect.results.folds import Folds
from rselect.results.metrics import METRICS, find_metric
from rselect.results.resampling import cross_validate
from rselect.results.result import ModelResult
from rselect.types import Ints

if TYPE_CHECKING:
    from rselect.results.path import Path

RULES = {"min": "best score", "1se": "one-standard-error rule"}


class CrossValidation(ModelResult):
    """The outcome of ``Path.cv``.

    Attributes
    ----------
    path : Path
        The path on all rows.
    metric : str
        The name of the score.

    Examples
    --------
    >>> import rselect as rs
    >>> cv = rs.lasso("mpg ~ .", rs.datasets.load("mtcars")).cv(folds=5, seed=1)
    >>> list(cv.table)
    ['lam', 'mean', 'se', 'size']
    >>> cv.select("1se").lam == cv.lambda_1se
    True
    """

    def __init__(self, path: "Path", plan: Folds, metric: str | None) -> None:
        self.path, self.plan = path, plan
        self.metric, scorer = find_metric(metric, path.design.family)
        self.mean, self.se = cross_validate(path.candidates, plan, scorer)

    @property
    def folds(self) -> Ints:
        """Each used row's fold, from 1. With repeats, a row of such labels for each."""
        return self.plan.labels

    @property
    def label(self) -> str:
        """The score in words."""
        gaussian_deviance = (self.path.design.family.name, self.metric) == ("gaussian", "deviance")
        return METRICS["mse" if gaussian_deviance else self.metric].label

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per candidate: its position, ``mean`` score, standard error and ``size``."""
        grid = dict(self.path.candidates.cv_grid())
        size = grid.pop("size")
        if not grid:
            return pd.DataFrame({"size": size, "mean": self.mean, "se": self.se})
        return pd.DataFrame({**grid, "mean": self.mean, "se": self.se, "size": size})

    def chosen_row(self, rule: str) -> int:
        """The row of ``table`` that a rule chooses.

        Parameters
        ----------
        rule : {"1se", "min"}
            As in ``select``.

        Returns
        -------
        int

        Examples
        --------
        >>> import rselect as rs
        >>> cv = rs.lasso("mpg ~ .", rs.datasets.load("mtcars")).cv()
        >>> print(cv.chosen_row("min") == cv.table["mean"].idxmin())
        True
        """
        choice("rule", rule, RULES)
        order = self.path.candidates.cv_order()
        sign = -1 if METRICS[self.metric].larger_is_better else 1
        loss = np.nan_to_num(sign * self.mean[order], nan=np.inf)
        least = loss.min() + 1e-13 * abs(loss.min())  # ties, to rounding, go to the simpler model
        best = order[np.argmax(loss <= least)]
        return int(best if rule == "min" else order[np.argmax(loss <= least + self.se[best])])

    @public
    def select(self, rule: str = "1se") -> Fit:
        """The model, fitted on all rows, that a rule chooses.

        Parameters
        ----------
        rule : {"1se", "min"}
            The simplest model within one standard error of the best score, or the best itself.

        Returns
        -------
        Fit

        Examples
        --------
        >>> import rselect as rs
        >>> cv = rs.lasso("mpg ~ .", rs.datasets.load("mtcars")).cv()
        >>> cv.select("1se").size <= cv.select("min").size
        True
        """
        self.path.design.verify_on_reading()
        fit = self.path.candidates.cv_fit(self.chosen_row(rule))
        fit.chosen_by = f"cross-validated {self.label} ({self.plan.description}), {RULES[rule]}"
        return fit

    @property
    def lambda_min(self) -> float:
        """The lambda with the best score."""
        return self._lambda("min")

    @property
    def lambda_1se(self) -> float:
        """The largest lambda that scores within one standard error of the best."""
        return self._lambda("1se")

    def _lambda(self, rule: str) -> float:
        grid = self.path.candidates.cv_grid()
        if "lam" not in grid:
            raise RselectError(f"This path is not cross-validated by lambda. Use select({rule!r}).")
        return float(grid["lam"][self.chosen_row(rule)])

    def summary(self) -> Summary:
        """The folds, the metric and what both rules choose.

        Examples
        --------
        >>> import rselect as rs
        >>> "1se" in str(rs.lasso("mpg ~ .", rs.datasets.load("mtcars")).cv().summary())
        True
        """
        candidates = self.path.candidates
        facts = [
            *opening_facts(candidates.design, candidates.call),
            *candidates.facts(),
            ("Folds", self.plan.description),
            ("Measure", self.label),
        ]
        rows = [self.chosen_row(rule) for rule in RULES]
        chosen = self.table.iloc[rows].set_axis(list(RULES))
        headings = {"lam": "Lambda", "mean": "Measure", "se": "SE"}
        headings = {name: headings.get(name, name.capitalize()) for name in chosen.columns}
        blocks = (Facts(facts), Table(chosen, headings=headings))
        return Summary(f"{candidates.title}, cross-validated", blocks)

    def __repr__(self) -> str:
        best = self.mean[self.chosen_row("min")]
        return (
            f"<CrossValidation: {self.path.candidates.title}, {self.plan.description}, "
            f"best {self.label} {best:.4g}>"
        )
