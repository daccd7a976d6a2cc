"""Comparison: several procedures' scores, and their paired differences."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rselect.display.summary import Facts, Note, Summary, Table
from rselect.results.fit import Fit
from rselect.results.metrics import METRICS
from rselect.results.resampling import Scores, average_rounds
from rselect.results.result import Result
from rselect.types import Floats


@dataclass(eq=False, repr=False)
class Comparison(Result):
    """The outcome of ``compare``.

    Attributes
    ----------
    fits : dict
        Each procedure's Fit on all of the data.
    metric : str
        The name of the score.

    Examples
    --------
    >>> import rselect as rs
    >>> result = rs.compare({"all": lambda d: rs.lm("mpg ~ .", d)}, rs.datasets.load("mtcars"))
    >>> list(result.table)
    ['mean', 'se', 'difference', 'difference_se', 'size']
    """

    fits: dict[Any, Fit]
    metric: str
    #: The scores of each repeat, fold by fold.
    rounds: list[list[Scores]]
    sizes: Floats
    facts: list[tuple[str, str]]
    #: Set when the scores are of all test rows and then of bootstrap samples of them.
    bootstrapped: bool = False

    @property
    def label(self) -> str:
        """The score in words."""
        return METRICS[self.metric].label

    @property
    def best(self) -> Any:
        """The name of the procedure with the best score."""
        return list(self.fits)[self._best_row()]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per procedure: its score, its paired difference from the best, and its size.

        ``size`` is the number of columns used, averaged over the folds.
        """
        mean, se = self._estimate()
        difference, difference_se = self._estimate(less=self._best_row())
        columns = {"mean": mean, "se": se, "difference": difference, "difference_se": difference_se}
        index = pd.Index(list(self.fits), name="procedure", tupleize_cols=False)
        return pd.DataFrame({**columns, "size": self.sizes}, index=index)

    def summary(self) -> Summary:
        """How the procedures were scored, and the table.

        Examples
        --------
        >>> import rselect as rs
        >>> result = rs.compare({"all": lambda d: rs.lm("mpg ~ .", d)}, rs.datasets.load("mtcars"))
        >>> "10 folds" in str(result.summary())
        True
        """
        headings = ["Measure", "SE", "From best", "Paired SE", "Size"]
        named = dict(zip(self.table.columns, headings, strict=True))
        table, least_error = Table(self.table, headings=named), self.table["se"].min()
        if 1e-6 < least_error < 1e6:  # the scores and their differences share its three digits
            decimals = max(2 - int(np.floor(np.log10(least_error))), 0)
            table = replace(table, decimals=dict.fromkeys(named, decimals) | {"size": 1})
        facts = Facts([*self.facts, ("Measure", self.label), ("Best", str(self.best))])
        note = Note("All were scored on the same rows, so judge a difference by its paired SE.")
        return Summary("Comparison of procedures", [facts, table, note])

    def _estimate(self, less: int | None = None) -> tuple[Floats, Floats]:
        """Each procedure's score, or its excess over one procedure's, with a standard error."""
        rounds = self.rounds
        if less is not None:
            rounds = [
                [replace(s, values=s.values - s.values[:, [less]]) for s in r] for r in rounds
            ]
        if not self.bootstrapped:
            return average_rounds(rounds)
        values = np.concatenate([scores.values for scores in rounds[0]])
        return values[0], np.nanstd(values[1:], axis=0, ddof=1)

    def _best_row(self) -> int:
        sign = -1 if METRICS[self.metric].larger_is_better else 1
        return int(np.nan_to_num(sign * self._estimate()[0], nan=np.inf).argmin())

    def __repr__(self) -> str:
        score = self.table["mean"].iloc[self._best_row()]
        return (
            f"<Comparison: {len(self.fits)} procedures, best {self.best!r} "
            f"with {self.label} {score:.4g}>"
        )
