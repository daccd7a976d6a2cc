"""Every plot, and the only code that calls matplotlib. No global setting is changed.

A plot is a function of ``(result, x, ax)``. Each kind of result lists its own, the usual first.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from matplotlib.axes import Axes

from rselect.display.plots import fits, paths, procedures, searches
from rselect.errors import RselectError
from rselect.options import choice
from rselect.procedures.bias_variance import BiasVariance
from rselect.procedures.comparison import Comparison
from rselect.procedures.stability import Stability
from rselect.results.criteria import criteria_for
from rselect.results.cross_validation import CrossValidation
from rselect.results.fit import Fit
from rselect.results.path import Path
from rselect.results.result import Result
from rselect.results.unpenalized import UnpenalizedFit

Plots = dict[str, Callable[..., object]]


def plot(result: Result, kind: str | None, x: str | None, ax: Axes | None, new: Any = None) -> Axes:
    """Draw a result, as ``Result.plot`` describes."""
    plots = _plots_of(result)
    kind = next(iter(plots)) if kind is None else choice("kind", kind, plots)
    draw = plots[kind]
    if new is not None:
        if kind != "roc":
            raise RselectError("new= is for the plot of kind 'roc'.")
        draw = partial(draw, new=new)
    if ax is not None:
        if not isinstance(ax, Axes):
            raise RselectError(f"ax must be one matplotlib Axes, not a {type(ax).__name__}.")
        draw(result, x, ax)
        return ax
    from matplotlib import pyplot

    figure, ax = pyplot.subplots(layout="constrained")
    try:
        draw(result, x, ax)
    except BaseException:
        pyplot.close(figure)  # or a notebook would show it, empty
        raise
    return ax


def _plots_of(result: Result) -> Plots:
    if isinstance(result, Fit):
        return _fit_plots(result)
    if isinstance(result, Path):
        return _path_plots(result)
    if isinstance(result, CrossValidation):
        return {"cv": paths.cv_curve, "coefficients": paths.cv_coefficients}
    if isinstance(result, Comparison):
        return {"scores": procedures.scores, "differences": procedures.differences}
    if isinstance(result, Stability):
        return {"frequency": procedures.frequencies}
    assert isinstance(result, BiasVariance)
    if len(result.table) == len(result.curves):
        return {"parts": procedures.parts}
    return {"curves": procedures.curves, "parts": procedures.parts}


def _fit_plots(fit: Fit) -> Plots:
    plots: Plots = {"steps": searches.steps} if hasattr(fit, "steps") else {}
    if fit.design.family.name != "multinomial":
        plots |= {"residuals": fits.residuals, "qq": fits.qq, "scale_location": fits.scale_location}
    if isinstance(fit, UnpenalizedFit):
        plots["leverage"] = fits.leverage
    if fit.design.family.name == "binomial":
        plots["roc"] = fits.roc
    return plots | {"coefficients": fits.coefficients}


def _path_plots(path: Path) -> Plots:
    scores = [*criteria_for(path.design.family), "deviance", "dev_ratio"]
    plots: Plots = {"coefficients": paths.coefficients}
    plots |= {name: partial(paths.score, name) for name in scores}
    if path.candidates.call.name != "subsets":
        return plots
    usual = searches.usual_score(path)
    return {usual: plots[usual], "subsets": searches.grid, **plots}
