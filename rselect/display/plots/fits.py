"""Plots of one model: R's four diagnostics, the ROC curve and the coefficients."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy import special

from rselect.design.spread import column_spread
from rselect.display.plots.style import (
    BLUE,
    GREY,
    LITERAL,
    MOST_VECTORS,
    RED,
    label_axes,
    legend,
    line_style,
    name_rows,
    refuse_x,
    short,
)
from rselect.errors import RselectError
from rselect.results.fit import Fit
from rselect.results.metrics import METRICS, Predictions
from rselect.results.prediction import test_predictions
from rselect.results.shrunken import ShrunkenFit
from rselect.results.unpenalized import UnpenalizedFit
from rselect.types import Floats

MOST_COEFFICIENTS = 25
#: How many of the most extreme rows are named, as in R.
NAMED_ROWS = 3


class Diagnostics:
    """A fit's rows of non-zero weight, as R's ``plot.lm`` measures them."""

    def __init__(self, fit: Fit) -> None:
        design = fit.design
        self.fit, self.used = fit, design.row_weights > 0
        self.gaussian = design.family.name == "gaussian"
        self.names = design.rows.index[self.used]
        self.link = fit.training_link[self.used]
        self.link_label = "Fitted value" if self.gaussian else "Linear predictor"
        self.residuals = fit.residuals.to_numpy()[self.used]
        self.weights, self.y = design.row_weights[self.used], design.y[self.used]

    @property
    def variance(self) -> Floats:
        """The family's variance function at each fitted value."""
        family = self.fit.design.family
        mean = family.mean(self.link)
        variance = {"binomial": mean * (1 - mean), "poisson": mean}.get(family.name, 1 + 0 * mean)
        return np.maximum(variance, np.finfo(float).eps)

    @property
    def leverage(self) -> Floats:
        """The hat matrix's diagonal; for a shrunken fit, which has none, its mean."""
        fit = self.fit
        if not isinstance(fit, UnpenalizedFit):
            return np.full(fit.nobs, fit.df / fit.nobs)
        x = fit.design.dense(fit.estimated_columns)[self.used]
        weights = self.weights * self.variance
        if fit.design.intercept:
            x = np.column_stack([np.ones(len(x)), x - np.average(x, 0, weights)])
        return np.square(np.linalg.qr(x * np.sqrt(weights)[:, None])[0]).sum(axis=1)

    def standardized(self, pearson: bool = False) -> Floats:
        """R's ``rstandard``; NaN for a row that the model must fit exactly."""
        fit, spare = self.fit, 1 - self.leverage
        residuals = self.residuals
        if pearson or self.gaussian:
            errors = self.y - fit.design.family.mean(self.link)
            residuals = errors * np.sqrt(self.weights / self.variance)
        if self.gaussian:
            if fit.df >= fit.nobs or fit.deviance == 0:
                raise RselectError("The model fits every row exactly, so it has no residual scale.")
            spare = spare * fit.deviance / (fit.nobs - fit.df)
        return residuals / np.sqrt(np.where(spare > 1e-10 * spare.max(), spare, np.nan))

    def scatter(self, ax: Axes, x: Floats, y: Floats, extreme: Floats, smooth: bool = True) -> None:
        """The points, the names of the most extreme, and a lowess curve."""
        many = len(x) > MOST_VECTORS
        look: dict[str, Any] = {"markersize": 1.5 if many else 4, "alpha": 0.3 if many else 0.6}
        ax.plot(x, y, "o", color=BLUE, markeredgewidth=0, rasterized=many, **look)
        known = np.flatnonzero(~np.isnan(y))
        named = known[np.argsort(-np.abs(extreme[known]), kind="stable")[:NAMED_ROWS]]
        for rank, row in enumerate(named[np.argsort(-y[named])]):
            on_left = x[row] > (np.nanmin(x) + np.nanmax(x)) / 2
            ax.annotate(
                short(self.names[row], 20),
                (x[row], y[row]),
                (-5 if on_left else 5, 7 - 7 * rank),
                textcoords="offset points",
                ha="right" if on_left else "left",
                va="center",
                fontsize="x-small",
                **LITERAL,
            )
        if smooth and len(np.unique(x[known])) > 5:
            from statsmodels.nonparametric.smoothers_lowess import lowess

            some = known[:: 1 + len(known) // 20_000]
            steps = 3 if self.gaussian else 0  # robust steps would discard the rarer class
            with np.errstate(divide="ignore", invalid="ignore"):
                curve = lowess(y[some], x[some], it=steps, delta=0.01 * np.ptp(x[some]))
            ax.plot(*curve.T, color=RED, linewidth=1.2)


def residuals(fit: Fit, x: str | None, ax: Axes) -> None:
    """Residuals against fitted values, or against the column ``x``."""
    rows = Diagnostics(fit)
    along, label = rows.link, rows.link_label
    if x is not None:
        columns = fit.design.schema.find_columns(x, "x")
        if len(columns) > 1:
            raise RselectError(f"x must name one column, but {x} has {len(columns)}.")
        fit.design.verify()
        along, label = fit.design.dense(columns)[rows.used, 0], short(x, 60)
    ax.axhline(0, color=GREY, linestyle=":", linewidth=1)
    rows.scatter(ax, along, rows.residuals, rows.residuals)
    label_axes(ax, label, "Residual" if rows.gaussian else "Deviance residual")


def qq(fit: Fit, x: str | None, ax: Axes) -> None:
    """Standardized residuals against normal quantiles, with the line through the quartiles."""
    refuse_x(x)
    rows = Diagnostics(fit)
    values = rows.standardized()
    n = np.count_nonzero(~np.isnan(values))
    offset = 3 / 8 if n <= 10 else 1 / 2
    quantiles = special.ndtri((values.argsort().argsort() + 1 - offset) / (n + 1 - 2 * offset))
    rows.scatter(ax, quantiles, values, values, smooth=False)
    low, high = zip(special.ndtri([0.25, 0.75]), np.nanquantile(values, [0.25, 0.75]), strict=True)
    ax.axline(low, high, color=GREY, linestyle=":", linewidth=1)
    label_axes(ax, "Normal quantile", "Standardized residual")


def scale_location(fit: Fit, x: str | None, ax: Axes) -> None:
    """The size of the standardized residuals against fitted values."""
    refuse_x(x)
    rows = Diagnostics(fit)
    values = np.sqrt(np.abs(rows.standardized(pearson=True)))
    rows.scatter(ax, rows.link, values, values)
    label_axes(ax, rows.link_label, "√|Standardized residual|")


def leverage(fit: Fit, x: str | None, ax: Axes) -> None:
    """Standardized residuals against leverage, with contours of Cook's distance."""
    refuse_x(x)
    rows = Diagnostics(fit)
    hat, values = np.minimum(rows.leverage, 1 - 1e-12), rows.standardized(pearson=True)
    ax.axhline(0, color=GREY, linestyle=":", linewidth=1)
    rows.scatter(ax, hat, values, values**2 * hat / (1 - hat))
    ax.set(xlim=(0, ax.get_xlim()[1]), ylim=ax.get_ylim())
    grid = np.linspace(0, min(ax.get_xlim()[1], 1), 200)[1:]
    for distance, dashes in ((0.5, "--"), (1, "-.")):
        edge = np.sqrt(distance * fit.df * (1 - grid) / grid)
        label = f"Cook's distance {distance}"
        ax.plot(grid, edge, dashes, grid, -edge, dashes, color=GREY, lw=1)[0].set_label(label)
    legend(ax)
    label_axes(ax, "Leverage", "Standardized residual")


def roc(fit: Fit, x: str | None, ax: Axes, new: Any = None) -> None:
    """The ROC curve on the training rows, or on ``new``. A second on the same axes is added."""
    refuse_x(x)
    design = fit.design
    if new is None:
        link = fit.training_link[:, None]
        made = Predictions(design.family, design.y[:, None], link, design.row_weights)
    else:
        new, y = new if isinstance(new, tuple) else (new, None)
        made = test_predictions(design, fit.coefficients, new, y, None, 0.5)
    auc = METRICS["auc"].score(made)[0]
    if np.isnan(auc):
        raise RselectError("An ROC curve needs rows of both classes.")
    rank = np.unique(-made.link[:, 0], return_inverse=True)[1]
    shares = (1 - made.y[:, 0], made.y[:, 0])
    false, true = (np.append(0, np.bincount(rank, made.weights * s).cumsum()) for s in shares)
    earlier = ax.get_legend_handles_labels()[0]
    if not earlier:
        ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    rows = "training" if new is None else "new"
    label = f"{fit.call.name}, size {fit.size:,}: AUC {auc:.3f} on {rows} rows"
    ax.plot(false / false[-1], true / true[-1], label=label, **line_style(len(earlier)))
    ax.set_aspect("equal")
    legend(ax, loc="lower right")
    label_axes(ax, "1 \N{MINUS SIGN} specificity", "Sensitivity")


def coefficients(fit: Fit, x: str | None, ax: Axes) -> None:
    """The effect of one standard deviation of each column, with a Wald interval if it has one."""
    refuse_x(x)
    design, columns = fit.design, fit.estimated_columns
    names = [design.schema.names[column] for column in columns]
    if isinstance(fit, ShrunkenFit):
        deviation = fit.deviation[columns]
    else:
        design.verify()
        deviation = column_spread(design.x, design.weights)[1][columns]
    slopes = fit.coefficients.slopes[0, np.searchsorted(fit.columns, columns)]
    effects = np.atleast_2d(slopes.T * deviation)  # a row per class
    shown = np.sort(np.argsort(-np.abs(effects).max(axis=0), kind="stable")[:MOST_COEFFICIENTS])
    places, label = np.arange(len(shown)), "Change per standard deviation of the column"
    ax.axvline(0, color=GREY, linewidth=0.6)
    if isinstance(fit, UnpenalizedFit):
        errors = fit.table["std_error"].groupby(level=0).max()[names] * deviation
        ax.errorbar(
            effects[0, shown], places, xerr=2 * errors.to_numpy()[shown], fmt="none", c=BLUE
        )
        label += ", ± 2 SE"
    dots = [
        ax.plot(values[shown], places, "osD^v"[k % 5], color=line_style(k)["color"])[0]
        for k, values in enumerate(effects)
    ]
    if len(dots) > 1:
        legend(ax, dots, design.levels or ())
    name_rows(ax, [names[j] for j in shown])
    title = "" if names else "No column is in the model"
    if len(shown) < len(names):
        title = f"The {len(shown)} largest of {len(names):,}"
    label_axes(ax, label, title=title)
