"""A least-squares fit."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rselect.design.design import Design
from rselect.display.numbers import format_p_value
from rselect.display.summary import Block, Table
from rselect.errors import warn
from rselect.inference import significance
from rselect.inference.least_squares import EXACT, is_wide, least_squares
from rselect.options import choice
from rselect.results import prediction
from rselect.results.call import Call
from rselect.results.unpenalized import UnpenalizedFit, checked_level
from rselect.types import Floats, Ints


class LinearFit(UnpenalizedFit):
    """A linear model. All but its residuals and leave-one-out error comes from a small triangle."""

    title = "Linear model"
    letter = "t"

    def __init__(self, design: Design, call: Call, columns: Ints) -> None:
        linear = least_squares(design, columns)
        super().__init__(design, call, linear.coefficients, linear.rss, linear)

    @property
    def sigma(self) -> float:
        """The residual standard error."""
        return float(np.sqrt(self.deviance / self.residual_df)) if self.residual_df else np.nan

    @property
    def covariance_root(self) -> Floats:
        """A matrix whose product with its transpose is the estimated coefficients' covariance."""
        return self.sigma * self.linear.whitener

    @property
    def leave_one_out(self) -> Callable[[], Floats]:
        """Computes the exact leave-one-out mean squared error, in an array of one."""
        return lambda: np.array([self._leave_one_out])

    @cached_property
    def _leave_one_out(self) -> float:
        self.design.verify()
        return self.linear.leave_one_out(self.design)

    def cautions(self) -> list[str]:
        """Reasons not to trust the estimates."""
        if self.deviance > EXACT * self.design.null_deviance:
            return []
        return ["The model fits every row exactly, so its tests mean nothing."]

    def _limits(self, level: float) -> Floats:
        return significance.t_interval(self._estimates, self._errors, self.residual_df, level)

    def _interval(self, new: Any, interval: str, level: float, offset: Any) -> pd.DataFrame:
        choice("interval", interval, ("confidence", "prediction"))
        design = self.design
        if new is None:
            design.verify()
            centre, index = self.training_link, design.rows.index
            x, weights = design.dense(self.columns), design.row_weights
        else:
            rows = prediction.new_rows(design, self.columns, new, offset)
            centre, index = self.coefficients.link(rows.x, rows.offset)[:, 0], rows.index
            x = rows.x if isinstance(rows.x, np.ndarray) else rows.x.toarray()
            weights = np.ones(1)
            if interval == "prediction" and design.weights is not None:
                warn("The fit has weights, and these intervals are for new rows of weight 1.")
        with np.errstate(divide="ignore", invalid="ignore"):
            variance = np.square(self.linear.whiten(x[:, self.linear.independent])).sum(axis=1)
            if interval == "prediction":
                variance += 1 / weights
        error = self.sigma * np.sqrt(variance)
        limits = significance.t_interval(centre, error, self.residual_df, checked_level(level))
        values = np.column_stack([centre, limits])
        return pd.DataFrame(values, index=index, columns=["fit", "lower", "upper"])

    def _residual_blocks(self) -> list[Block]:
        design = self.design
        if design.matrix is None and "training_link" not in vars(self):
            return []
        residuals = (design.y - self.training_link) * np.sqrt(design.row_weights)
        quartiles = np.quantile(residuals[design.row_weights > 0], [[0, 0.25, 0.5, 0.75, 1]])
        frame = pd.DataFrame(quartiles, columns=["Min", "1Q", "Median", "3Q", "Max"])
        caption = "Residuals" if design.weights is None else "Weighted residuals"
        return [Table(frame, caption, show_index=False)]

    def _measures(self) -> list[tuple[str, str]]:
        design, spare = self.design, self.residual_df
        lines = [("Residual standard error", f"{self.sigma:.4g} on {spare:,} degrees of freedom")]
        df = self.linear.rank - design.intercept
        if df and spare:
            gain = np.array([design.null_deviance - self.deviance])
            test = significance.nested_test(design, gain, df, self.deviance, self.linear.rank)
            statistic, p_value = test["statistic"][0], format_p_value(test["p_value"][0]).strip()
            lines += [
                ("Multiple R-squared", f"{self.dev_ratio:.4g}"),
                ("Adjusted R-squared", f"{self.criterion('adj_r2'):.4g}"),
                ("F-statistic", f"{statistic:.4g} on {df:,} and {spare:,} DF, p-value {p_value}"),
            ]
        return lines

    def __getstate__(self) -> dict[str, Any]:
        design = self.design
        if design.matrix is not None:
            self.leave_one_out()  # cached now, while the matrix is at hand
        state = super().__getstate__()
        if not is_wide(design):  # Cp asks for the full model's variance
            known = vars(design).keys() & {"triangle", "means"}
            vars(state["design"]).update({name: vars(design)[name] for name in known})
        state.pop("statsmodels", None)
        return state
