"""What every result has in common."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import pandas as pd

from rselect.display.summary import Summary
from rselect.options import public

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Result(ABC):
    """A table, a summary and plots."""

    @property
    @abstractmethod
    def table(self) -> pd.DataFrame:
        """The result's main numbers."""

    @abstractmethod
    def summary(self) -> Summary:
        """The result as it is printed: text in a terminal, HTML in a notebook.

        Examples
        --------
        >>> import rselect as rs
        >>> rs.lm("mpg ~ wt", rs.datasets.load("mtcars")).summary().title
        'Linear model'
        """

    @public
    def plot(
        self,
        kind: str | None = None,
        x: str | None = None,
        ax: "Axes | None" = None,
        *,
        new: Any = None,
    ) -> "Axes":
        """Draw the result.

        Parameters
        ----------
        kind : str, optional
            Which plot. Each result has a usual one; an unknown kind lists the others.
        x : str, optional
            What the horizontal axis shows, where there is a choice.
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default, in a new figure.
        new : data frame or (X, y), optional
            For ``kind="roc"``, test rows to use in place of the training rows.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> import rselect as rs
        >>> ax = rs.lasso("mpg ~ .", rs.datasets.load("mtcars")).plot()
        """
        from rselect.display.plots import plot

        return plot(self, kind, x, ax, new)


class ModelResult(Result):
    """A result that R can reproduce."""

    @public
    def r_code(self, file: str = "data.csv") -> str:
        """The R script that gives the same numbers from the same data.

        Parameters
        ----------
        file : str
            Where the script will find the data. Save it with ``data.to_csv(file, index=False)``.

        Returns
        -------
        str

        Examples
        --------
        >>> import rselect as rs
        >>> "glmnet(" in rs.lasso("mpg ~ .", rs.datasets.load("mtcars")).r_code()
        True
        """
        from rselect.display.r_code import r_code

        return r_code(self, file)
